package container

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Networks are the engine's.
type Networks struct{ Client }

// Networks returns them.
func (c Client) Networks() Networks { return Networks{c} }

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
	// PlainGateway is false where minikube can't read the gateway: Docker names none, names it with a mask,
	// or has a further subnet.
	PlainGateway bool
	// Internal is set for a network with no way out.
	Internal bool
	// Members are its containers, running or not, by name.
	Members map[string]*Container
}

// describe leaves their members out.
func (c Networks) describe(ctx context.Context, names ...string) (networks []*Network, err error) {
	output, err := c.query(ctx, append([]string{"network", "inspect"}, names...)...)
	if err != nil {
		return nil, err
	}
	type subnet struct {
		Subnet, Gateway string
	}
	var answers []struct {
		ID, Name string
		Internal bool
		// The first is Docker's form, and the second Podman's.
		IPAM    struct{ Config []subnet }
		Subnets []subnet
	}
	if err := json.Unmarshal([]byte(output), &answers); err != nil || len(answers) != len(names) {
		return nil, cmp.Or(err, fmt.Errorf("%s described %d of the networks %v", c.Program, len(answers), names))
	}
	for _, answer := range answers {
		network := &Network{ID: answer.ID, Name: answer.Name, Internal: answer.Internal}
		network.PlainGateway = len(answer.Subnets) > 0 ||
			len(answer.IPAM.Config) == 1 && net.ParseIP(answer.IPAM.Config[0].Gateway) != nil
		for _, one := range slices.Concat(answer.IPAM.Config, answer.Subnets) {
			// Others' networks may hold anything, and Docker 27 gives some gateways a mask (moby#49520).
			subnet, _ := netip.ParsePrefix(one.Subnet)
			address, _, _ := strings.Cut(one.Gateway, "/")
			if gateway, _ := netip.ParseAddr(address); subnet.Addr().Is4() && !network.Subnet.IsValid() {
				network.Subnet, network.Gateway = subnet.Masked(), cmp.Or(gateway, subnet.Masked().Addr().Next())
			}
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// Subnets returns the range of each of the engine's networks that has one, by name.
func (c Networks) Subnets(ctx context.Context) (map[string]netip.Prefix, error) {
	var networks []*Network
	err := untilSteady(func() error {
		names, err := c.Names(ctx)
		if len(names) > 0 {
			networks, err = c.describe(ctx, names...)
		}
		return err
	})
	subnets := map[string]netip.Prefix{}
	for _, network := range networks {
		if network.Subnet.IsValid() {
			subnets[network.Name] = network.Subnet
		}
	}
	return subnets, err
}

// Inspect looks at a network that exists.
func (c Networks) Inspect(ctx context.Context, name string) (*Network, error) {
	networks, err := c.describe(ctx, name)
	if err != nil {
		return nil, err
	}
	network := networks[0]
	network.Members, err = find(ctx, c.Client, "network="+name)
	maps.DeleteFunc(network.Members, func(_ string, one *Container) bool { return !one.IsOn(name) })
	return network, err
}

// Find is Inspect for a network that may not exist. It then returns nil.
func (c Networks) Find(ctx context.Context, name string) (network *Network, err error) {
	err = untilSteady(func() error {
		network = nil
		names, err := c.Names(ctx)
		if err != nil || !slices.Contains(names, name) {
			return err
		}
		network, err = c.Inspect(ctx, name)
		return err
	})
	return network, err
}

// NodeAddress returns staticIP if that is given. Otherwise it follows minikube, which numbers a cluster's
// nodes from the gateway on. The first has the index 1.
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

// AddressOf returns a member's address. It may not be valid.
func (n *Network) AddressOf(member *Container) netip.Addr {
	return member.NetworkSettings.Networks[n.Name].Address()
}

// IsDefault reports whether it is the engine's own network, where no container can ask for an address.
func (n *Network) IsDefault() bool { return n.Name == "bridge" || n.Name == "podman" }

// RemoveUnused removes those of minikube's networks that only the containers, now gone, had kept from being removed.
func (c Networks) RemoveUnused(ctx context.Context, gone map[string]*Container) error {
	if len(gone) == 0 {
		return nil
	}
	networks, err := c.OfMinikube(ctx)
	for _, network := range networks {
		left := slices.ContainsFunc(slices.Collect(maps.Values(gone)), func(one *Container) bool { return one.IsOn(network) })
		if !left {
			continue
		}
		users, err := c.Users(ctx, network)
		if err == nil && len(users) == 0 {
			_, err = c.query(ctx, "network", "rm", network)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// IsOn reports whether the container is connected to a network.
func (c *Container) IsOn(network string) bool {
	_, connected := c.NetworkSettings.Networks[network]
	return connected
}

// Default names the engine's own. Rootless Podman would otherwise give a container one that can't have others beside it.
func (c Networks) Default() string {
	if c.Program == oci.Podman {
		return "podman"
	}
	return "bridge"
}

// HasOtherNodes reports whether minikube has a container on it that is not one of ours.
func (n *Network) HasOtherNodes(ours func(name string) bool) bool {
	for name, member := range n.Members {
		if member.MadeByMinikube() && !ours(name) {
			return true
		}
	}
	return false
}

// Connect adds a container to a network. The engine chooses an address that is not valid.
func (c Networks) Connect(ctx context.Context, network, name string, address netip.Addr) error {
	args := []string{"network", "connect"}
	if address.IsValid() {
		args = append(args, "--ip", address.String())
	}
	_, err := c.query(ctx, append(args, network, name)...)
	return err
}

// Disconnect takes a container off a network.
func (c Networks) Disconnect(ctx context.Context, network, name string) error {
	_, err := c.query(ctx, "network", "disconnect", "--force", network, name)
	return err
}

// Names returns all the engine's.
func (c Networks) Names(ctx context.Context) ([]string, error) {
	return chosen(ctx, c.Client, "network", ".+", false)
}

// OfMinikube returns the networks that minikube made.
func (c Networks) OfMinikube(ctx context.Context) ([]string, error) {
	return chosen(ctx, c.Client, "network", ".+", true)
}

// Users returns the names of a network's containers, running or not.
func (c Networks) Users(ctx context.Context, network string) ([]string, error) {
	return c.list(ctx, "ps", "--all", "--filter", "network="+network, "--format", "{{.Names}}")
}
