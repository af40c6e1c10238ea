package worker

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"go4.org/netipx"
	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// homeAddresses are the addresses that the minikube home knows of, as they matter to one node.
type homeAddresses struct {
	// firstNode is the address of the cluster's first node, and own is that of the node itself. Each is the zero Addr
	// until that node has run.
	firstNode, own netip.Addr
	// reserved are the addresses of other nodes and of load balancers, even if no container has them now.
	reserved []netipx.IPRange
}

func (a homeAddresses) isReserved(address netip.Addr) bool {
	return slices.ContainsFunc(a.reserved, func(r netipx.IPRange) bool { return r.Contains(address) })
}

// addressesInHome reads the profiles of all the home's clusters.
func addressesInHome(cluster, machine string) homeAddresses {
	var known homeAddresses
	for _, profile := range (home.Home{Dir: localpath.MiniPath()}).Profiles() {
		known.reserved = append(known.reserved, profile.BalancerRange())
		for _, n := range profile.Nodes {
			address, _ := netip.ParseAddr(n.IP)
			// The first node is named after its cluster.
			if profile.Machine(n) == cluster {
				known.firstNode = address
			}
			if profile.Machine(n) == machine {
				known.own = address
			} else {
				known.reserved = append(known.reserved, netipx.IPRangeFrom(address, address))
			}
		}
	}
	return known
}

// joinNetwork gives a node its place on a network that exists already, where minikube would fail. minikube numbers the
// nodes from the gateway, even if other containers have those addresses. And if it can't read the gateway, it leaves
// the node on the engine's default network.
func joinNetwork(ctx context.Context, client container.Client, node *kic.Config, known homeAddresses) error {
	name := cmp.Or(node.Network, node.ClusterName)
	network, err := client.Networks().Find(ctx, name)
	if err != nil {
		return err
	}
	if network == nil {
		return nil // minikube creates the network, and can then read its gateway.
	}
	if network.IsDefault() || !network.Subnet.IsValid() {
		return nil
	}

	address := chooseAddress(network, node, known)
	if network.PlainGateway {
		node.StaticIP = address.String()
		return nil
	}

	// If minikube has already left the first node on the default network, the other nodes must join it there.
	if known.firstNode.IsValid() && !network.Subnet.Contains(known.firstNode) {
		return nil
	}
	node.ExtraArgs = append(node.ExtraArgs, "--network", name, "--ip", address.String())
	// minikube adds no network arguments of its own for a node that it believes to be on the default network.
	node.Network = client.Networks().Default()
	return nil
}

// chooseAddress returns the declared address, the one that the node has had, minikube's choice, or a spare one.
func chooseAddress(network *container.Network, node *kic.Config, known homeAddresses) netip.Addr {
	preferred := network.NodeAddress(driver.IndexFromMachineName(node.MachineName), node.StaticIP)
	if node.StaticIP != "" {
		return preferred
	}
	if network.Subnet.Contains(known.own) {
		return known.own
	}

	holder := network.HolderOf(preferred)
	isFree := holder == "" || machines.NodeOf(holder) == node.MachineName
	if isFree && !known.isReserved(preferred) {
		return preferred
	}
	return cmp.Or(network.SpareNodeAddress(known.isReserved), preferred)
}
