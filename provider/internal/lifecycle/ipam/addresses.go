// Package ipam divides the addresses of a cluster's network among its nodes, its load balancer and its guests. A guest
// is a container on that network that is not a node, such as a forward or a registry.
//
// minikube numbers nodes from the bottom of a network, and the engine gives other containers the lowest address that
// is free. So the load balancer takes its addresses from the top, and guests take theirs from below the top quarter.
package ipam

import (
	"context"
	"encoding/binary"
	"net/netip"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Lock keeps other operations from choosing addresses. Hold it from reading the addresses in use until the choice is
// recorded.
func Lock(ctx context.Context, log *oplog.Log) (release func(), err error) {
	waiting := func() { log.Progress("Waiting for another operation to choose its addresses") }
	return home.Lock(ctx, "_addresses", waiting)
}

// offset returns the IPv4 address that lies a number of addresses after another.
func offset(address netip.Addr, by int) netip.Addr {
	number := binary.BigEndian.Uint32(address.AsSlice())
	var result [4]byte
	binary.BigEndian.PutUint32(result[:], number+uint32(by))
	return netip.AddrFrom4(result)
}

// single returns the range that has only that address.
func single(address netip.Addr) netipx.IPRange { return netipx.IPRangeFrom(address, address) }

// hosts returns the addresses that a host can have: all but the network's own and its broadcast address.
func hosts(subnet netip.Prefix) netipx.IPRange {
	return netipx.IPRangeFrom(subnet.Addr().Next(), netipx.PrefixLastIP(subnet).Prev())
}

// sizeOf returns the number of addresses in an IPv4 network. One that is larger than a /8 counts as a /8.
func sizeOf(subnet netip.Prefix) int { return 1 << (32 - max(subnet.Bits(), 8)) }
