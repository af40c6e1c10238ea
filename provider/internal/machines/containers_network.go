package machines

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
)

// GuestLabel holds the cluster's name, on a container that is no node but goes with the cluster's network.
const GuestLabel = "minikube.pulumi.com/guest-of"

// RegistryLabel holds the identity of a Registry, on its container.
const RegistryLabel = "minikube.pulumi.com/registry"

func (c *containers) Engine() *container.Client { return &c.client }

func (c *containers) Network(ctx context.Context) (*container.Network, error) {
	first := c.found[c.Name]
	if first == nil {
		return nil, nil
	}
	// The user may have connected the node to others.
	joined := slices.Sorted(maps.Keys(first.NetworkSettings.Networks))
	name := cmp.Or(c.Config.Network, c.Name)
	if len(joined) == 0 {
		return nil, nil
	} else if !slices.Contains(joined, name) {
		name = joined[0]
	}
	network, err := c.client.Network(ctx, name)
	if err != nil || !network.Subnet.IsValid() {
		return nil, err
	}
	return network, nil
}

// dismissGuests frees the cluster's networks for their removal. Registries only leave them, unless
// another cluster's node is there too.
func (c *containers) dismissGuests(ctx context.Context) error {
	err := c.removeAll(ctx, func(ctx context.Context) (container.Removal, error) {
		guests, err := c.client.Labelled(ctx, GuestLabel, c.Name)
		return container.Removal{Containers: slices.Collect(maps.Keys(guests))}, err
	})
	// Without the profile, a registry may be all that is left on the network.
	if err != nil || c.Config != nil && !c.HasNodeConfig() {
		return err
	}
	wired, _ := c.NodeConfig() // without it, their label tells
	existing, err := c.client.Networks(ctx)
	for _, name := range slices.DeleteFunc(existing, func(name string) bool { return !slices.Contains(c.networks(), name) }) {
		network, err := c.client.Network(ctx, name)
		if err != nil {
			return err
		}
		if network.IsDefault() || network.HasOtherNodes(func(name string) bool { return c.Owns(NodeOf(name)) }) {
			continue
		}
		for guest, member := range network.Members {
			if member.Config.Labels[RegistryLabel] != "" || slices.Contains(slices.Concat(wired.RegistryNames(), wired.Unwired), guest) {
				if err := c.client.Disconnect(ctx, name, guest); err != nil {
					return err
				}
			}
		}
	}
	return err
}
