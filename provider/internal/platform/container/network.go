package container

import (
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
)

// Network is one of the engine's networks.
type Network struct {
	ID, Name string
	// Subnet is the network's first IPv4 range. It is the zero Prefix if the network has none.
	Subnet  netip.Prefix
	Gateway netip.Addr
	// PlainGateway is false if minikube can't read the gateway from Docker's description. That is so when Docker names
	// no gateway, names it with a mask, or lists more than one subnet.
	PlainGateway bool
	// Internal is set for a network whose containers can't reach anything outside it.
	Internal bool
	// Members are the network's containers, running or not, by name.
	Members map[string]*Container
}

// NodeAddress returns the address of a cluster's node. That is staticIP, if given. Otherwise it is the address that
// minikube would choose: the gateway plus the node's index, which is 1 for the first node.
func (n *Network) NodeAddress(index int, staticIP string) netip.Addr {
	if address, err := netip.ParseAddr(staticIP); err == nil {
		return address
	}
	address := n.Gateway
	for range index {
		address = address.Next()
	}
	return address
}

// AddressOf returns a member's address on the network, or the zero Addr if it has none.
func (n *Network) AddressOf(member *Container) netip.Addr {
	return member.NetworkSettings.Networks[n.Name].Address()
}

// HolderOf returns the name of a container that has the address, or that will ask for it at its next start. It returns
// "" if there is none.
func (n *Network) HolderOf(address netip.Addr) string {
	for _, name := range slices.Sorted(maps.Keys(n.Members)) {
		if n.AddressOf(n.Members[name]) == address {
			return name
		}
	}
	return ""
}

// SpareNodeAddress returns an address for a node whose usual one is taken, or the zero Addr if there is none. It
// searches downwards from the middle of the network. The engine gives other containers the lowest free addresses, and
// load balancers take theirs from the upper half.
func (n *Network) SpareNodeAddress(isReserved func(netip.Addr) bool) netip.Addr {
	lowerHalf := netip.PrefixFrom(n.Subnet.Addr(), n.Subnet.Bits()+1)
	address := netipx.PrefixLastIP(lowerHalf)
	for ; n.Subnet.Addr().Less(address); address = address.Prev() {
		if address != n.Gateway && n.HolderOf(address) == "" && !isReserved(address) {
			return address
		}
	}
	return netip.Addr{}
}

// IsDefault reports whether this is the engine's default network, on which a container can't ask for an address.
func (n *Network) IsDefault() bool { return n.Name == "bridge" || n.Name == "podman" }

// HasOtherNodes reports whether the network has a container of minikube's for which isOurs is false.
func (n *Network) HasOtherNodes(isOurs func(name string) bool) bool {
	for name, member := range n.Members {
		if member.MadeByMinikube() && !isOurs(name) {
			return true
		}
	}
	return false
}

// inspectedNetwork is an entry in the output of `network inspect`.
type inspectedNetwork struct {
	ID, Name string
	Internal bool
	// Docker lists the subnets in IPAM, and Podman in Subnets.
	IPAM    struct{ Config []inspectedSubnet }
	Subnets []inspectedSubnet
}

type inspectedSubnet struct{ Subnet, Gateway string }

// network converts the engine's description to a Network without Members.
func (i inspectedNetwork) network() *Network {
	network := &Network{ID: i.ID, Name: i.Name, Internal: i.Internal}

	fromPodman := len(i.Subnets) > 0
	hasOnePlainGateway := len(i.IPAM.Config) == 1 && net.ParseIP(i.IPAM.Config[0].Gateway) != nil
	network.PlainGateway = fromPodman || hasOnePlainGateway

	for _, listed := range slices.Concat(i.IPAM.Config, i.Subnets) {
		// A network that someone else made may hold any text here, so a subnet that does not parse is skipped.
		subnet, _ := netip.ParsePrefix(listed.Subnet)
		if subnet.Addr().Is4() {
			network.Subnet = subnet.Masked()
			network.Gateway = parseGateway(listed.Gateway, network.Subnet)
			break
		}
	}
	return network
}

// parseGateway returns the gateway that the engine names, or else the first address of the subnet.
func parseGateway(text string, subnet netip.Prefix) netip.Addr {
	// Docker 27 gives some gateways a mask (moby#49520).
	address, _, _ := strings.Cut(text, "/")
	gateway, err := netip.ParseAddr(address)
	if err != nil {
		return subnet.Addr().Next()
	}
	return gateway
}
