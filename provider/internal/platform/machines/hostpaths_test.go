package machines

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

func TestWhichTransferLosesWhichPath(t *testing.T) {
	for used, want := range map[kube.HostPath][]Transfer{
		{Path: "/tmp/data"}:                        nil,
		{Path: "/run/data"}:                        nil, // a pod that inspects the node
		{Path: "/run/data", Volume: true}:          {InNewContainer, InSnapshot},
		{Path: "/runner", Volume: true}:            nil,
		{Path: "/var/lib/kubelet/a", Volume: true}: {InSnapshot},
		{Path: "/dev/sdb", Volume: true}:           nil,
		{Path: "/etc"}:                             {InSnapshot},
		{Path: "/etc", Agent: true}:                nil,
	} {
		for _, transfer := range []Transfer{InStop, InNewContainer, InSnapshot} {
			require.Equal(t, slices.Contains(want, transfer), transfer.Loses(used), "%+v in %d", used, transfer)
		}
	}
}
