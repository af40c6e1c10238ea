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

// remakeNode makes a node's container as minikube would for a new node, but on the volume that is
// there. minikube's start would remove that volume first.
func remakeNode(api libmachine.API, profile config.ClusterConfig, n config.Node, label string) error {
	host, err := api.Load(config.MachineName(profile, n))
	if err != nil {
		return err
	}
	configured, err := registry.Driver(profile.Driver).Config(profile, n)
	if err != nil {
		return err
	}
	made := configured.(*kic.Driver)
	made.NodeConfig.ExtraArgs = append(made.NodeConfig.ExtraArgs, "--label", label)
	// A network that is gone too gets its old range, if that is free.
	if address, err := netip.ParseAddr(profile.Nodes[0].IP); err == nil && profile.Subnet == "" {
		made.NodeConfig.Subnet = netip.PrefixFrom(address, 24).Masked().Addr().String()
	}
	if err := makeContainer(made); err != nil {
		return err
	}
	host.Driver = made
	if err := api.Save(host); err != nil {
		return err
	}
	address, err := made.GetIP()
	if err != nil || address == n.IP {
		return err
	}
	out.WarningT("The node's address {{.old}} is no longer free, so it now has {{.new}}", out.V{"old": n.IP, "new": address})
	saved, err := loadProfile(profile.Name)
	if err != nil {
		return err
	}
	// minikube notes an address only when it starts the container itself.
	saved.Config.Nodes[slices.IndexFunc(saved.Config.Nodes, func(other config.Node) bool { return other.Name == n.Name })].IP = address
	return saved.SaveConfig()
}

//go:embed authorize.sh
var authorizeScript string

func makeContainer(d *kic.Driver) error {
	node := d.NodeConfig
	key, err := os.Open(d.GetSSHKeyPath() + ".pub")
	if err != nil {
		return err
	}
	defer key.Close()
	network := cmp.Or(node.Network, node.ClusterName)
	gateway, err := oci.CreateNetwork(node.OCIBinary, network, node.Subnet, node.StaticIP)
	if err != nil && node.StaticIP != "" {
		return err
	} else if err != nil {
		out.WarningT("The node joins the default network, since its own can't be made: {{.error}}", out.V{"error": err})
		gateway = nil
	}
	if err := oci.CreateContainerNode(linked.ContainerParams(node, network, gateway)); err != nil {
		return err
	}
	client := container.Client{Program: node.OCIBinary, Rootless: forcedRootless()}
	return client.Feed(context.Background(), node.MachineName, key, container.Bash(authorizeScript, linked.NodeUserHome+"/.ssh/authorized_keys")...)
}

// renewRuntime gives the machines the profile's runtime settings. minikube sets a runtime up at every
// start, but from what it stored when it made the machine.
func renewRuntime(api libmachine.API, profile config.ClusterConfig) error {
	for _, n := range profile.Nodes {
		host, err := api.Load(config.MachineName(profile, n))
		if err != nil {
			return err
		}
		host.HostOptions.EngineOptions = linked.RuntimeOptions(profile)
		if err := api.Save(host); err != nil {
			return err
		}
	}
	return nil
}
