package worker

import (
	"cmp"
	"context"
	_ "embed"
	"net/netip"
	"os"
	"slices"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/registry"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// recreateNode creates a node's container as minikube would for a new node, but on the volume that the node has.
// minikube's own start would remove that volume first.
func recreateNode(api libmachine.API, profile config.ClusterConfig, n config.Node, label string) error {
	host, err := api.Load(config.MachineName(profile, n))
	if err != nil {
		return err
	}
	driver, err := containerDriver(profile, n, label)
	if err != nil {
		return err
	}
	if err := createContainer(driver); err != nil {
		return err
	}
	host.Driver = driver
	if err := api.Save(host); err != nil {
		return err
	}

	address, err := driver.GetIP()
	if err != nil {
		return err
	}
	if address == n.IP {
		return nil
	}
	out.WarningT("The node's address {{.old}} is no longer free, so it now has {{.new}}",
		out.V{"old": n.IP, "new": address})
	return saveNodeAddress(profile.Name, n.Name, address)
}

// containerDriver returns minikube's driver for the node, with the settings of its new container.
func containerDriver(profile config.ClusterConfig, n config.Node, label string) (*kic.Driver, error) {
	configured, err := registry.Driver(profile.Driver).Config(profile, n)
	if err != nil {
		return nil, err
	}
	driver := configured.(*kic.Driver)
	driver.NodeConfig.ExtraArgs = append(driver.NodeConfig.ExtraArgs, "--label", label)

	// If the cluster's network is gone too, the new one should get the old range, provided that it is free.
	firstAddress, err := netip.ParseAddr(profile.Nodes[0].IP)
	if err == nil && profile.Subnet == "" {
		driver.NodeConfig.Subnet = netip.PrefixFrom(firstAddress, 24).Masked().Addr().String()
	}
	return driver, nil
}

//go:embed authorize.sh
var authorizeScript string

// createContainer creates the cluster's network if it is missing, and then the node's container. It gives the container
// the machine's existing SSH key.
func createContainer(driver *kic.Driver) error {
	node := driver.NodeConfig
	publicKey, err := os.Open(driver.GetSSHKeyPath() + ".pub")
	if err != nil {
		return err
	}
	defer publicKey.Close()

	network := cmp.Or(node.Network, node.ClusterName)
	gateway, err := oci.CreateNetwork(node.OCIBinary, network, node.Subnet, node.StaticIP)
	if err != nil {
		if node.StaticIP != "" {
			return err
		}
		out.WarningT("The node joins the default network, since its own can't be made: {{.error}}", out.V{"error": err})
		gateway = nil
	}

	if err := oci.CreateContainerNode(linked.ContainerParams(node, network, gateway)); err != nil {
		return err
	}
	authorize := container.Bash(authorizeScript, linked.NodeUserHome+"/.ssh/authorized_keys")
	return engineClient(node.OCIBinary).Feed(context.Background(), node.MachineName, publicKey, authorize...)
}

// saveNodeAddress writes a node's address into the profile. minikube does that only when it has started the container
// itself.
func saveNodeAddress(profile, nodeName, address string) error {
	saved, err := loadProfile(profile)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(saved.Nodes, func(n config.Node) bool { return n.Name == nodeName })
	saved.Nodes[i].IP = address
	return saved.SaveConfig()
}
