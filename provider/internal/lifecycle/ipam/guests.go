package ipam

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// AsGuest chooses an address on the cluster's network that no node or Service will need, and calls join to connect a
// container at that address. On the engine's default network, join gets the zero address, and the engine chooses.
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
	if network == nil || network.IsDefault() {
		return join(ctx, netip.Addr{})
	}

	taken, _ := reservationsOf(c, network)
	taken = append(taken, reservation{IPRange: c.BalancerRange()})
	address, err := guestAddress(network.Subnet, taken)
	if err != nil {
		return err
	}
	return join(ctx, address)
}

// guestAddress returns a free address for a guest. It searches downwards from just below the network's top quarter,
// and wraps around to the top.
func guestAddress(subnet netip.Prefix, taken reservations) (netip.Addr, error) {
	size := sizeOf(subnet)
	start := size*3/4 - 3
	for tried := range size {
		address := offset(subnet.Addr(), (start-tried+size)%size)
		if hosts(subnet).Contains(address) && taken.overlapping(single(address)) == nil {
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the cluster's network %s has no free address", subnet)
}
