package machines

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// GuestLabel holds the cluster's name on a guest: a container, such as a Forward's, that is not a node but is removed
// together with the cluster's network.
const GuestLabel = "minikube.pulumi.com/guest-of"

// RegistryLabel holds a Registry's ID on its container.
const RegistryLabel = "minikube.pulumi.com/registry"

// Address also opens the tunnels to the running nodes, if this process needs them.
func (c *containers) Address(ctx context.Context) (Address, error) {
	forwarded, err := c.client.ForwardsPorts(ctx)
	if err != nil {
		return Address{}, err
	}
	portIsTaken, err := c.apiPortIsTaken(ctx)
	if err != nil {
		return Address{}, err
	}
	if !forwarded {
		// A container keeps its address only on a network of its own. That network may have gone with it.
		movable := c.Config.Network == "bridge" || c.found[c.Name] == nil
		addressOf := func(nodePort int) (string, string) { return nodeAddress(c.Profile, nodePort) }
		return Address{Movable: movable, PortIsTaken: portIsTaken, Of: addressOf}, nil
	}

	for _, n := range c.Nodes {
		if err := c.client.OpenTunnel(ctx, c.Machine(n), "", c.fixedAPIPort()); err != nil {
			return Address{}, err
		}
	}
	movable := c.fixedAPIPort() == 0 || portIsTaken
	return Address{Forwarded: true, Movable: movable, PortIsTaken: portIsTaken, Of: c.publishedAddress}, nil
}

// publishedAddress returns where a port of the first node is published. A port that the engine chooses is not known
// while the node is stopped, and the node's own port then stands in for it.
func (c *containers) publishedAddress(nodePort int) (host, port string) {
	host = oci.DaemonHost(c.client.Program)
	if fixed := c.fixedAPIPort(); fixed != 0 && nodePort == c.Nodes[0].Port {
		return host, strconv.Itoa(fixed)
	}

	port = strconv.Itoa(nodePort)
	if first := c.found[c.Name]; first != nil {
		port = cmp.Or(first.HostPort(port), port)
	}
	return host, port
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
