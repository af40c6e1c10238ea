package ipam

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// CheckNetwork fails when the network that a new cluster would join exists, and can't take its nodes.
func CheckNetwork(ctx context.Context, c *observe.Cluster, values options.Values) error {
	return checkNetwork(ctx, c, values, true)
}

// PreviewNetwork makes the checks of CheckNetwork, but accepts an address that another cluster's node has. During a
// preview that node may be the predecessor's, which makes way later.
func PreviewNetwork(ctx context.Context, c *observe.Cluster, values options.Values) error {
	return checkNetwork(ctx, c, values, false)
}

func checkNetwork(ctx context.Context, c *observe.Cluster, values options.Values, otherNodesCount bool) error {
	engine := c.Machines.Engine()
	if engine == nil {
		return nil
	}
	subnet := SubnetOf(c, values)
	network, err := engine.Networks().Find(ctx, subnet.network)
	if err != nil {
		return err
	}

	switch {
	case network == nil:
		return nil // minikube makes it
	case network.IsDefault() && subnet.IsValid():
		return fmt.Errorf("%s: has no effect on the network %q, where %s chooses the addresses; "+
			"remove it, or remove network", subnet.input, network.Name, engine.Program)
	case network.IsDefault():
		return nil
	case !network.Subnet.IsValid():
		return unsuitableNetworkError(network, "has no IPv4 addresses")
	case network.Internal:
		return unsuitableNetworkError(network, "is internal, so a node on it can't publish its ports")
	}

	for index := 1; index <= values.NodeCount(); index++ {
		address := network.NodeAddress(index, subnet.staticIP)
		if !hosts(network.Subnet).Contains(address) {
			return unsuitableNetworkError(network, fmt.Sprintf("has no room for a node at %s", address))
		}
		name, holder := holderOf(network, address)
		if holder == nil {
			continue
		}
		// A node that has no staticIp makes way, and takes a spare address.
		nothingIsReserved := func(netip.Addr) bool { return false }
		if subnet.staticIP == "" && network.SpareNodeAddress(nothingIsReserved).IsValid() {
			continue
		}
		if otherNodesCount || !holder.MadeByMinikube() {
			return addressTakenError(engine, network, address, name, "a new node")
		}
	}
	return nil
}

func unsuitableNetworkError(network *container.Network, why string) error {
	return fmt.Errorf("%s: the network %q %s; name one that was made with `docker network create --subnet RANGE`, "+
		"or a new name, for which minikube makes one", options.Network, network.Name, why)
}

// CheckAddresses fails when a container has taken the address of one of the nodes while that node was down.
// The engine would only say that some address is in use.
func CheckAddresses(ctx context.Context, c *observe.Cluster, nodes []config.Node) error {
	isUp := func(n config.Node) bool { return c.StateOf(n) == job.Running || c.StateOf(n) == job.Frozen }
	down := slices.DeleteFunc(slices.Clone(nodes), isUp)
	engine := c.Machines.Engine()
	if engine == nil || len(down) == 0 {
		return nil
	}

	network, err := engine.Networks().Find(ctx, cmp.Or(c.Network, c.Name))
	if err != nil {
		return err
	}
	if network == nil || network.IsDefault() {
		return nil
	}

	for _, n := range down {
		machine := c.Machine(n)
		address, err := netip.ParseAddr(n.IP)
		if err != nil {
			continue // The node has never run, and gets a free address.
		}
		if name, holder := holderOf(network, address); holder != nil && name != machine {
			return addressTakenError(engine, network, address, name, "the node "+machine)
		}
	}
	return nil
}

// holderOf returns the container that has the address now, and its name. A stopped container has no address.
func holderOf(network *container.Network, address netip.Addr) (string, *container.Container) {
	for _, name := range slices.Sorted(maps.Keys(network.Members)) {
		member := network.Members[name]
		if member.State.Running && network.AddressOf(member) == address {
			return name, member
		}
	}
	return "", nil
}

func addressTakenError(
	engine *container.Client, network *container.Network, address netip.Addr, holder, node string,
) error {
	return fmt.Errorf("the container %s has the address %s on the network %q, which %s needs. "+
		"Run `%s stop %[1]s`, and start it again once the cluster runs. If its address is fixed, give it another",
		holder, address, network.Name, node, engine.Program)
}
