package machines

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// GuestLabel holds the cluster's name on a guest: a container, such as a Forward's, that is not a node but is removed
// together with the cluster's network.
const GuestLabel = "minikube.pulumi.com/guest-of"

// RegistryLabel holds a Registry's ID on its container.
const RegistryLabel = "minikube.pulumi.com/registry"

func (c *containers) Address(ctx context.Context) (Address, error) {
	forwarded, err := container.AskLibrary(ctx, func() bool { return driver.NeedsPortForward(c.client.Program) })

	// A container keeps its address only on a network of its own. If the container is gone, that network may be too.
	movable := forwarded || c.Config.Network == "bridge" || c.found[c.Name] == nil

	addressOf := func(nodePort int) (string, string) {
		host, port := nodeAddress(c.Profile, nodePort)
		if !forwarded {
			return host, port
		}
		if first := c.found[c.Name]; first != nil {
			port = cmp.Or(first.HostPort(port), port)
		}
		return oci.DaemonHost(c.client.Program), port
	}
	return Address{Forwarded: forwarded, Movable: movable, Of: addressOf}, err
}

func (c *containers) Network(ctx context.Context) (*container.Network, error) {
	first := c.found[c.Name]
	if first == nil {
		return nil, nil
	}

	// The user may have connected the node to further networks, so the one that the profile names is preferred.
	name := cmp.Or(c.Config.Network, c.Name)
	connected := slices.Sorted(maps.Keys(first.NetworkSettings.Networks))
	if len(connected) == 0 {
		return nil, nil
	}
	if !slices.Contains(connected, name) {
		name = connected[0]
	}

	network, err := c.client.Networks().Inspect(ctx, name)
	if err != nil {
		return nil, err
	}
	if !network.Subnet.IsValid() {
		return nil, nil
	}
	return network, nil
}
