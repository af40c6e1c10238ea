package worker

import (
	"context"
	"net/netip"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// joinNetwork puts a node on a network whose gateway minikube can't read. minikube would leave it on the engine's
// default network. firstAddress is the one that the cluster's first node has had, or "".
func joinNetwork(ctx context.Context, client container.Client, node *kic.Config, firstAddress string) error {
	name := node.ClusterName
	if node.Network != "" {
		name = node.Network
	}
	network, err := client.Networks().Find(ctx, name)
	if err != nil {
		return err
	}
	if network == nil || network.PlainGateway || network.IsDefault() || !network.Subnet.IsValid() {
		return nil
	}
	// The nodes of a cluster that minikube has left on the default network must stay together.
	if first, err := netip.ParseAddr(firstAddress); err == nil && !network.Subnet.Contains(first) {
		return nil
	}

	address := network.NodeAddress(driver.IndexFromMachineName(node.MachineName), node.StaticIP)
	node.ExtraArgs = append(node.ExtraArgs, "--network", name, "--ip", address.String())
	// For the default network, minikube adds no arguments of its own.
	node.Network = client.Networks().Default()
	return nil
}

// firstAddressOf returns "" for a cluster whose first node has yet to run.
func firstAddressOf(profile string) string {
	saved, err := loadProfile(profile)
	if err != nil || len(saved.Nodes) == 0 {
		return ""
	}
	return saved.Nodes[0].IP
}
