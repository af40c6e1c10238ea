// Package ipam shares a cluster's network out among its nodes, its load balancer and other containers.
package ipam

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"go4.org/netipx"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// minikube numbers nodes from the bottom of a network, and the engine gives other containers the lowest
// address that is free. So the load balancer takes from the top, and guests from below its quarter.

const balancerAddresses = 32

// Lock is held from a look at the addresses in use until a choice is written down.
func Lock(ctx context.Context, log *oplog.Log) (release func(), err error) {
	return home.Lock(ctx, "_addresses", func() { log.Progress("Waiting for another operation to choose its addresses") })
}

func offset(address netip.Addr, by int) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, binary.BigEndian.Uint32(address.AsSlice())+uint32(by))))
}

// claim is a range of addresses that is spoken for.
type claim struct {
	netipx.IPRange
	holder string
	// movable is set for a guest, which takes another address at its next update.
	movable bool
}

type claims []claim

func (all claims) on(addresses netipx.IPRange) *claim {
	if i := slices.IndexFunc(all, func(one claim) bool { return one.Overlaps(addresses) }); i >= 0 {
		return &all[i]
	}
	return nil
}

func single(address netip.Addr) netipx.IPRange { return netipx.IPRangeFrom(address, address) }

// claimsOf lists what is spoken for, apart from the cluster's own load balancer. network may be nil.
// stranger names a node on it whose profile, and so whose range, can't be seen from this home.
func claimsOf(c *observe.Cluster, network *container.Network) (all claims, stranger string) {
	known := map[string]bool{}
	for _, p := range c.Site.Home.Profiles() {
		for _, n := range p.Nodes {
			known[p.Machine(n)] = true
		}
		if p.Name != c.Name && (p.Record.ID == "" || p.Record.ID != c.Record.Predecessor) {
			all = append(all, claim{IPRange: p.BalancerRange(), holder: "the load balancer of the cluster " + p.Name})
		}
	}
	for _, n := range c.Nodes {
		address, _ := netip.ParseAddr(n.IP)
		all = append(all, claim{IPRange: single(address), holder: "the node " + c.Machine(n)})
	}
	shared, _ := netip.ParseAddr(c.KubernetesConfig.APIServerHAVIP)
	all = append(all, claim{IPRange: single(shared), holder: "the API server"})
	if network == nil {
		return all, ""
	}
	all = append(all, claim{IPRange: single(network.Gateway), holder: "the network's gateway"})
	for _, name := range slices.Sorted(maps.Keys(network.Members)) {
		member := network.Members[name]
		movable := member.Config.Labels[machines.GuestLabel] != "" || member.Config.Labels[machines.RegistryLabel] != ""
		all = append(all, claim{single(network.AddressOf(member)), "the container " + name, movable})
		if member.MadeByMinikube() && !known[machines.NodeOf(name)] {
			stranger = name
		}
	}
	return all, stranger
}

// hosts returns a network's addresses without its own and its broadcast.
func hosts(subnet netip.Prefix) netipx.IPRange {
	return netipx.IPRangeFrom(subnet.Addr().Next(), netipx.PrefixLastIP(subnet).Prev())
}

func sizeOf(subnet netip.Prefix) int { return 1 << (32 - max(subnet.Bits(), 8)) }

// BalancerRange returns the addresses that the load balancer should have. Those it has stay where they can.
func BalancerRange(ctx context.Context, c *observe.Cluster, declared options.Value) (addresses netipx.IPRange, err error) {
	network, err := c.Machines.Network(ctx)
	if err != nil {
		return addresses, err
	}
	taken, stranger := claimsOf(c, network)
	var present netipx.IPRange
	if record := c.Record.Balancer; record != nil && record.Declared == "" {
		present = record.Range
	} else if record == nil && taken.on(c.BalancerRange()) == nil {
		present = c.BalancerRange() // as configured with the CLI
	}
	switch {
	case declared != nil:
		addresses, err = fitRange(declared.Range(), network, taken)
	case network == nil:
		err = options.NeedsRange(c.Driver)
	case present.IsValid() && options.CheckRangeIn(present, network.Subnet) == nil:
		addresses = present
	case stranger != "":
		err = fmt.Errorf("is required, because the network %s also has the node %s from another minikube home; "+
			"give addresses in %s that its cluster does not use", network.Name, stranger, network.Subnet)
	default:
		addresses, err = freeRange(network.Subnet, taken)
	}
	if err != nil {
		return addresses, fmt.Errorf("%s: %w", options.LoadBalancerRange, err)
	}
	return addresses, nil
}

func fitRange(addresses netipx.IPRange, network *container.Network, taken claims) (netipx.IPRange, error) {
	if network != nil {
		if err := options.CheckRangeIn(addresses, network.Subnet); err != nil {
			return addresses, err
		}
		usable := hosts(network.Subnet)
		addresses = netipx.IPRangeFrom(
			slices.MaxFunc([]netip.Addr{addresses.From(), usable.From()}, netip.Addr.Compare),
			slices.MinFunc([]netip.Addr{addresses.To(), usable.To()}, netip.Addr.Compare))
	}
	if !addresses.IsValid() {
		return addresses, errors.New("has no address that a host can have; choose others")
	}
	if held := slices.DeleteFunc(taken, func(one claim) bool { return one.movable }).on(addresses); held != nil {
		return addresses, fmt.Errorf("%s overlaps %s, at %s; choose other addresses", addresses, held.holder, held.From())
	}
	return addresses, nil
}

// freeRange returns the highest free block in a network's upper half. The last host's address is left for HA.
func freeRange(subnet netip.Prefix, taken claims) (netipx.IPRange, error) {
	size := sizeOf(subnet)
	block := min(balancerAddresses, size/4)
	for first := size - 2 - block; block > 0 && first >= size/2; first-- {
		addresses := netipx.IPRangeFrom(offset(subnet.Addr(), first), offset(subnet.Addr(), first+block-1))
		if taken.on(addresses) == nil {
			return addresses, nil
		}
	}
	return netipx.IPRange{}, fmt.Errorf("is required, because the upper half of the network %s has no room; give addresses that are free", subnet)
}

// guestAddress returns a free address for a container that is no node.
func guestAddress(subnet netip.Prefix, taken claims) (netip.Addr, error) {
	size := sizeOf(subnet)
	for tried := range size {
		address := offset(subnet.Addr(), (size*3/4-3-tried+size)%size)
		if hosts(subnet).Contains(address) && taken.on(single(address)) == nil {
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the cluster's network %s has no free address", subnet)
}

// CheckNode fails when a further container node would get one of the load balancer's addresses.
func CheckNode(c *observe.Cluster, n config.Node) error {
	first, err := netip.ParseAddr(c.Nodes[0].IP)
	if err != nil || !first.Is4() || c.Machines.Volumes() == nil {
		return nil //nolint:nilerr // its address then follows no rule
	}
	if address := offset(first, driver.IndexFromMachineName(c.Machine(n))-1); c.BalancerRange().Contains(address) {
		return fmt.Errorf("the next node would have the address %s, which is the load balancer's; move loadBalancerRange up first", address)
	}
	return nil
}

// AsGuest has a container join the cluster's network at an address that no node or Service will need.
// On the engine's default network the address is not valid, and the engine chooses.
func AsGuest(ctx context.Context, c *observe.Cluster, join func(context.Context, netip.Addr) error) error {
	release, err := Lock(ctx, c.Log)
	if err != nil {
		return err
	}
	defer release()
	network, err := c.Machines.Network(ctx)
	if err != nil {
		return err
	}
	var address netip.Addr
	if network != nil && !network.IsDefault() {
		taken, _ := claimsOf(c, network)
		if address, err = guestAddress(network.Subnet, append(taken, claim{IPRange: c.BalancerRange()})); err != nil {
			return err
		}
	}
	return join(ctx, address)
}
