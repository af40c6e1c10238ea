package container

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
)

// Endpoint is a container's place on a network.
type Endpoint struct {
	IPAddress  string
	IPAMConfig struct{ IPv4Address string }
}

// Address returns the one that the container has or, when it is stopped, will ask for. It may not be valid.
func (e Endpoint) Address() netip.Addr {
	address, _ := netip.ParseAddr(cmp.Or(e.IPAddress, e.IPAMConfig.IPv4Address))
	return address
}

// Network is what the engine says of one.
type Network struct {
	ID, Name string
	// Subnet is not valid for a network without IPv4 addresses.
	Subnet  netip.Prefix
	Gateway netip.Addr
	// Members are its containers, running or not, by name.
	Members map[string]*Container
}

// Network looks at a network that exists.
func (c Client) Network(ctx context.Context, name string) (*Network, error) {
	output, err := c.query(ctx, "network", "inspect", name)
	if err != nil {
		return nil, err
	}
	type subnet struct {
		Subnet  netip.Prefix
		Gateway netip.Addr
	}
	var answers [1]struct {
		ID string
		// The first is Docker's form, and the second Podman's.
		IPAM    struct{ Config []subnet }
		Subnets []subnet
	}
	if err := json.Unmarshal([]byte(output), &answers); err != nil {
		return nil, err
	}
	network := &Network{ID: answers[0].ID, Name: name}
	for _, one := range slices.Concat(answers[0].IPAM.Config, answers[0].Subnets) {
		if one.Subnet.Addr().Is4() && !network.Subnet.IsValid() {
			network.Subnet, network.Gateway = one.Subnet.Masked(), cmp.Or(one.Gateway, one.Subnet.Masked().Addr().Next())
		}
	}
	network.Members, err = c.find(ctx, "network="+name)
	maps.DeleteFunc(network.Members, func(_ string, one *Container) bool { _, joined := one.NetworkSettings.Networks[name]; return !joined })
	return network, err
}

// AddressOf returns a member's address. It may not be valid.
func (n *Network) AddressOf(member *Container) netip.Addr {
	return member.NetworkSettings.Networks[n.Name].Address()
}

// IsDefault reports whether it is the engine's own network, where no container can ask for an address.
func (n *Network) IsDefault() bool { return n.Name == "bridge" || n.Name == "podman" }
