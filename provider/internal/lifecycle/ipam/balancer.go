package ipam

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// balancerAddresses is how many addresses a load balancer gets when we choose them.
const balancerAddresses = 32

// BalancerRange returns the addresses that the load balancer should have. declared is the input loadBalancerRange.
// Without that input, the load balancer keeps its present addresses if it can.
func BalancerRange(ctx context.Context, c *observe.Cluster, declared options.Value) (netipx.IPRange, error) {
	network, err := c.Machines.Network(ctx)
	if err != nil {
		return netipx.IPRange{}, err
	}
	addresses, err := chooseRange(c, network, declared)
	if err != nil {
		return addresses, fmt.Errorf("%s: %w", options.LoadBalancerRange, err)
	}
	return addresses, nil
}

// chooseRange does the work of BalancerRange. The caller puts the input's name before each error.
// network may be nil.
func chooseRange(c *observe.Cluster, network *container.Network, declared options.Value) (netipx.IPRange, error) {
	taken, foreignNode := reservationsOf(c, network)
	if declared != nil {
		return fitRange(declared.Range(), network, taken)
	}
	if network == nil {
		return netipx.IPRange{}, options.NeedsRange(c.Driver)
	}

	present := rangeToKeep(c, taken)
	if present.IsValid() && options.CheckRangeIn(present, network.Subnet) == nil {
		return present, nil
	}
	if foreignNode != "" {
		return netipx.IPRange{}, fmt.Errorf("is required, because the network %s also has the node %s "+
			"from another minikube home; give addresses in %s that its cluster does not use",
			network.Name, foreignNode, network.Subnet)
	}
	return freeRange(network.Subnet, taken)
}

// rangeToKeep returns the range that we chose earlier, or a free one that was configured with the minikube CLI. If
// there is neither, the result is not valid.
func rangeToKeep(c *observe.Cluster, taken reservations) netipx.IPRange {
	record := c.Record.Balancer
	if record != nil && record.Declared == "" {
		return record.Range
	}
	if record == nil && taken.overlapping(c.BalancerRange()) == nil {
		return c.BalancerRange()
	}
	return netipx.IPRange{}
}

// fitRange cuts a declared range down to the addresses that a host can have, and fails if one of those is taken.
func fitRange(addresses netipx.IPRange, network *container.Network, taken reservations) (netipx.IPRange, error) {
	if network != nil {
		if err := options.CheckRangeIn(addresses, network.Subnet); err != nil {
			return addresses, err
		}
		usable := hosts(network.Subnet)
		from := slices.MaxFunc([]netip.Addr{addresses.From(), usable.From()}, netip.Addr.Compare)
		to := slices.MinFunc([]netip.Addr{addresses.To(), usable.To()}, netip.Addr.Compare)
		addresses = netipx.IPRangeFrom(from, to)
	}

	if !addresses.IsValid() {
		return addresses, errors.New("has no usable host address; choose others")
	}
	if held := taken.fixed().overlapping(addresses); held != nil {
		return addresses, fmt.Errorf("%s overlaps %s, at %s; choose other addresses",
			addresses, held.holder, held.From())
	}
	return addresses, nil
}

// freeRange returns the highest free block in a network's upper half. It leaves out the last host address, which an HA
// cluster takes for its API server.
func freeRange(subnet netip.Prefix, taken reservations) (netipx.IPRange, error) {
	size := sizeOf(subnet)
	block := min(balancerAddresses, size/4)
	for first := size - 2 - block; block > 0 && first >= size/2; first-- {
		addresses := netipx.IPRangeFrom(offset(subnet.Addr(), first), offset(subnet.Addr(), first+block-1))
		if taken.overlapping(addresses) == nil {
			return addresses, nil
		}
	}
	return netipx.IPRange{}, fmt.Errorf("is required, because the upper half of the network %s has no room; "+
		"give addresses that are free", subnet)
}
