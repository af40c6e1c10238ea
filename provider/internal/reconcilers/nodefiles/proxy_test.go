//go:build linux

package nodefiles

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

func TestTheRuntimeGetsTheHostsProxy(t *testing.T) {
	t.Setenv("HTTP_PROXY", "127.0.0.1:3128")
	t.Setenv("HTTPS_PROXY", "http://me:a%40b@proxy.test:3128")
	t.Setenv("NO_PROXY", ".corp.test")
	require.Nil(t, hostProxy("docker"), "minikube itself gives Docker the proxy")

	nodeConfig := home.NodeConfig{
		Proxy:      hostProxy("containerd"),
		Registries: []home.RegistryAccess{{Name: "own", Address: netip.MustParseAddr("192.168.49.250")}},
	}
	const dropIn = "/etc/systemd/system/containerd.service.d/pulumi-minikube-proxy.conf"
	unit := bundleOf(t, "containerd", nodeConfig).files[dropIn]
	require.Equal(t, `[Service]
Environment="HTTP_PROXY="
Environment="HTTPS_PROXY=http://me:a%%40b@proxy.test:3128"
Environment="NO_PROXY=.corp.test,.minikube.internal,192.168.49.250"
`, string(unit.Content))
	require.EqualValues(t, 0o600, unit.Mode)

	t.Setenv("HTTPS_PROXY", "http://localhost:3128")
	require.Nil(t, hostProxy("containerd"))
}
