package ipam

import (
	"maps"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// reservation is a range of addresses that something has, or will need.
type reservation struct {
	netipx.IPRange
	// holder names that thing in messages.
	holder string
	// movable is set for a guest, which takes another address at its next update.
	movable bool
}

type reservations []reservation

// overlapping returns the first reservation that has any of the addresses, or nil.
func (all reservations) overlapping(addresses netipx.IPRange) *reservation {
	for i := range all {
		if all[i].Overlaps(addresses) {
			return &all[i]
		}
	}
	return nil
}

// fixed returns the reservations that can't move.
func (all reservations) fixed() reservations {
	return slices.DeleteFunc(slices.Clone(all), func(one reservation) bool { return one.movable })
}

// reservationsOf lists the addresses that are taken, apart from those of the cluster's own load balancer. network may
// be nil. foreignNode names a node on the network that belongs to another minikube home, or is "". The range of that
// node's load balancer can't be seen from this home.
func reservationsOf(c *observe.Cluster, network *container.Network) (all reservations, foreignNode string) {
	nodesOfHome := map[string]bool{}
	for _, p := range c.Site.Home.Profiles() {
		for _, n := range p.Nodes {
			nodesOfHome[p.Machine(n)] = true
		}
		isPredecessor := p.Record.ID != "" && p.Record.ID == c.Record.Predecessor
		if p.Name != c.Name && !isPredecessor {
			holder := "the load balancer of the cluster " + p.Name
			all = append(all, reservation{IPRange: p.BalancerRange(), holder: holder})
		}
	}

	// An address that is not set gives an invalid range, which overlaps nothing.
	for _, n := range c.Nodes {
		address, _ := netip.ParseAddr(n.IP)
		all = append(all, reservation{IPRange: single(address), holder: "the node " + c.Machine(n)})
	}
	virtualIP, _ := netip.ParseAddr(c.KubernetesConfig.APIServerHAVIP)
	all = append(all, reservation{IPRange: single(virtualIP), holder: "the API server"})
	if network == nil {
		return all, ""
	}

	all = append(all, reservation{IPRange: single(network.Gateway), holder: "the network's gateway"})
	for _, name := range slices.Sorted(maps.Keys(network.Members)) {
		member := network.Members[name]
		labels := member.Config.Labels
		all = append(all, reservation{
			IPRange: single(network.AddressOf(member)),
			holder:  "the container " + name,
			movable: labels[machines.GuestLabel] != "" || labels[machines.RegistryLabel] != "",
		})
		if member.MadeByMinikube() && !nodesOfHome[machines.NodeOf(name)] {
			foreignNode = name
		}
	}
	return all, foreignNode
}
