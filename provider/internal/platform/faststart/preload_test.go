package faststart

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

func TestAPreloadIsNeverAdoptedOverAFolderOfTheHost(t *testing.T) {
	for nodePath, safe := range map[string]bool{
		"/src":                  true,
		"/variants":             true,
		"/var":                  false,
		"/var/lib/containerd/x": false,
		"//var/./lib/":          false,
	} {
		p := preload{machine: "dev", node: kic.Config{ClusterName: "dev", ContainerRuntime: "containerd"}}
		require.Equal(t, safe, p.canUnpackDuringBoot([]options.HostMount{{NodePath: nodePath}}), nodePath)
		p.node.Mounts = []oci.Mount{{ContainerPath: nodePath}}
		require.Equal(t, safe, p.canUnpackDuringBoot(nil), nodePath)
	}
}
