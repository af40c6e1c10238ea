package worker

import (
	"cmp"
	"context"
	"net/netip"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// joinNetwork puts a node on its cluster's network, if that is one whose gateway minikube can't read. minikube would
// leave such a node on the engine's default network. firstAddress is the address of the cluster's first node, or "".
func joinNetwork(ctx context.Context, client container.Client, node *kic.Config, firstAddress string) error {
	name := cmp.Or(node.Network, node.ClusterName)
	network, err := client.Networks().Find(ctx, name)
	if err != nil {
		return err
	}
	if network == nil {
		return nil // minikube creates the network, and can then read its gateway.
	}
	minikubeCanJoin := network.PlainGateway || network.IsDefault()
	if minikubeCanJoin || !network.Subnet.IsValid() {
		return nil
	}

	// If minikube has already left the first node on the default network, the other nodes must join it there.
	first, err := netip.ParseAddr(firstAddress)
	if err == nil && !network.Subnet.Contains(first) {
		return nil
	}

	address := network.NodeAddress(driver.IndexFromMachineName(node.MachineName), node.StaticIP)
	node.ExtraArgs = append(node.ExtraArgs, "--network", name, "--ip", address.String())
	// minikube adds no network arguments of its own for a node that it believes to be on the default network.
	node.Network = client.Networks().Default()
	return nil
}

// firstAddressOf returns the address of the cluster's first node, or "" if that node has not run yet.
func firstAddressOf(profile string) string {
	saved, err := loadProfile(profile)
	if err != nil || len(saved.Nodes) == 0 {
		return ""
	}
	return saved.Nodes[0].IP
}
