package container

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Networks manages the engine's networks.
type Networks struct{ Client }

// Networks returns the part of the client that manages networks.
func (c Client) Networks() Networks { return Networks{c} }

// Default returns the name of the engine's default network. Callers must ask for it by name, or rootless Podman would
// give the container a network mode in which it can't join further networks.
func (c Networks) Default() string {
	if c.Program == oci.Podman {
		return "podman"
	}
	return "bridge"
}

// Names returns the names of all the engine's networks.
func (c Networks) Names(ctx context.Context) ([]string, error) {
	return c.listNames(ctx, "network", ".+", byAnyone)
}

// OfMinikube returns the names of the networks that minikube made.
func (c Networks) OfMinikube(ctx context.Context) ([]string, error) {
	return c.listNames(ctx, "network", ".+", byMinikube)
}

// Users returns the names of a network's containers, running or not.
func (c Networks) Users(ctx context.Context, network string) ([]string, error) {
	return c.queryWords(ctx, "ps", "--all", "--filter", "network="+network, "--format", "{{.Names}}")
}

// describe returns the named networks without their Members.
func (c Networks) describe(ctx context.Context, names ...string) ([]*Network, error) {
	output, err := c.query(ctx, append([]string{"network", "inspect"}, names...)...)
	if err != nil {
		return nil, err
	}
	var answers []inspectedNetwork
	if err := json.Unmarshal([]byte(output), &answers); err != nil {
		return nil, err
	}
	if len(answers) != len(names) {
		return nil, fmt.Errorf("%s described %d of the networks %v", c.Program, len(answers), names)
	}

	var networks []*Network
	for _, answer := range answers {
		networks = append(networks, answer.network())
	}
	return networks, nil
}

// Subnets returns the IPv4 range of each network that has one, by the network's name.
func (c Networks) Subnets(ctx context.Context) (map[string]netip.Prefix, error) {
	var networks []*Network
	err := retryListing(func() error {
		names, err := c.Names(ctx)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			return nil
		}
		networks, err = c.describe(ctx, names...)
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

// Inspect returns a network with its members. It fails if the network does not exist.
func (c Networks) Inspect(ctx context.Context, name string) (*Network, error) {
	networks, err := c.describe(ctx, name)
	if err != nil {
		return nil, err
	}

	network := networks[0]
	network.Members, err = c.findContainers(ctx, "network="+name)
	maps.DeleteFunc(network.Members, func(_ string, member *Container) bool { return !member.IsOn(name) })
	return network, err
}

// Find returns a network with its members, or nil if the network does not exist.
func (c Networks) Find(ctx context.Context, name string) (*Network, error) {
	var network *Network
	err := retryListing(func() error {
		network = nil
		names, err := c.Names(ctx)
		if err != nil {
			return err
		}
		if !slices.Contains(names, name) {
			return nil
		}
		network, err = c.Inspect(ctx, name)
		return err
	})
	return network, err
}

// Connect adds a container to a network. If address is the zero Addr, the engine chooses one.
func (c Networks) Connect(ctx context.Context, network, name string, address netip.Addr) error {
	args := []string{"network", "connect"}
	if address.IsValid() {
		args = append(args, "--ip", address.String())
	}
	args = append(args, network, name)
	_, err := c.query(ctx, args...)
	return err
}

// Disconnect takes a container off a network.
func (c Networks) Disconnect(ctx context.Context, network, name string) error {
	_, err := c.query(ctx, "network", "disconnect", "--force", network, name)
	return err
}

// RemoveUnused cleans up after containers that were just removed. It removes each of minikube's networks that one of
// them was on, and that now has no container.
func (c Networks) RemoveUnused(ctx context.Context, removed map[string]*Container) error {
	if len(removed) == 0 {
		return nil
	}
	networks, err := c.OfMinikube(ctx)
	if err != nil {
		return err
	}

	for _, network := range networks {
		if !anyIsOn(removed, network) {
			continue
		}
		users, err := c.Users(ctx, network)
		if err != nil {
			return err
		}
		if len(users) > 0 {
			continue
		}
		if _, err := c.query(ctx, "network", "rm", network); err != nil {
			return err
		}
	}
	return nil
}

func anyIsOn(containers map[string]*Container, network string) bool {
	for _, one := range containers {
		if one.IsOn(network) {
			return true
		}
	}
	return false
}
