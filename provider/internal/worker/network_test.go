package worker

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/drivers/kic"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"go4.org/netipx"
)

// dockerWithNetwork has the one network "shop", with those subnets and no containers.
func dockerWithNetwork(subnets string) container.Client {
	docker := func(_ context.Context, line []string, _ io.Reader, out, _ io.Writer) error {
		answers := map[string]string{
			"network ls":      "shop",
			"network inspect": fmt.Sprintf(`[{"Name": "shop", "IPAM": {"Config": [%s]}}]`, subnets),
		}
		_, err := io.WriteString(out, answers[line[1]+" "+line[2]])
		return err
	}
	return container.Client{Program: "docker", Runner: docker}
}

func TestANodeJoinsANetworkWhoseGatewayMinikubeCannotRead(t *testing.T) {
	const bare, plain = `{"Subnet": "10.5.0.0/24"}`, `{"Subnet": "10.5.0.0/24", "Gateway": "10.5.0.1"}`
	const masked = `{"Subnet": "10.5.0.0/24", "Gateway": "10.5.0.9/24"}`
	for name, c := range map[string]struct {
		subnets, machine, staticIP, firstAddress string
		// want is "" where the network is left to minikube.
		want string
	}{
		"no gateway":            {subnets: bare, machine: "a", want: "10.5.0.2"},
		"a further node":        {subnets: bare, machine: "a-m03", firstAddress: "10.5.0.2", want: "10.5.0.4"},
		"a static address":      {subnets: bare, machine: "a", staticIP: "10.5.0.77", want: "10.5.0.77"},
		"a gateway with a mask": {subnets: masked, machine: "a", want: "10.5.0.10"},
		"IPv6 too":              {subnets: `{"Subnet": "fd00::/64"}, ` + plain, machine: "a", want: "10.5.0.2"},
		"a plain gateway":       {subnets: plain, machine: "a"},
		"a cluster elsewhere":   {subnets: bare, machine: "a-m02", firstAddress: "172.17.0.2"},
	} {
		node := &kic.Config{ClusterName: "a", MachineName: c.machine, Network: "shop", StaticIP: c.staticIP}
		var known homeAddresses
		known.firstNode, _ = netip.ParseAddr(c.firstAddress)
		require.NoError(t, joinNetwork(t.Context(), dockerWithNetwork(c.subnets), node, known), name)
		if c.want == "" {
			require.Empty(t, node.ExtraArgs, name)
			require.Equal(t, "shop", node.Network, name)
		} else {
			require.Equal(t, "--network shop --ip "+c.want, strings.Join(node.ExtraArgs, " "), name)
			require.Equal(t, "bridge", node.Network, name)
		}
	}
}

func TestANodeMakesWayOnASharedNetwork(t *testing.T) {
	address := netip.MustParseAddr
	network := &container.Network{
		Name: "shop", Subnet: netip.MustParsePrefix("10.5.0.0/24"), Gateway: address("10.5.0.1"),
	}
	node := &kic.Config{ClusterName: "a", MachineName: "a"}
	require.Equal(t, address("10.5.0.2"), chooseAddress(network, node, homeAddresses{}))

	// A stopped cluster has the usual address, and its load balancer the first spare ones.
	known := homeAddresses{reserved: []netipx.IPRange{
		netipx.MustParseIPRange("10.5.0.2-10.5.0.2"), netipx.MustParseIPRange("10.5.0.120-10.5.0.130"),
	}}
	require.Equal(t, address("10.5.0.119"), chooseAddress(network, node, known))

	known.own = address("10.5.0.99")
	require.Equal(t, known.own, chooseAddress(network, node, known), "a new container keeps the node's address")
}
