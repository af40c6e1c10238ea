package machines

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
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
	network, err := c.client.Networks().Inspect(ctx, name)
	if err != nil || !network.Subnet.IsValid() {
		return nil, err
	}
	return network, nil
}
