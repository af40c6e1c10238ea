package nodefiles

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// findRegistry fails unless the engine has a registry of that name that the runtime can use.
func findRegistry(
	ctx context.Context, engine container.Client, name, runtime string, hasMirrorFlag bool,
) (*registry.Registry, error) {
	found, err := registry.Find(ctx, engine, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %q %w", options.Registries, name, err)
	}
	if found == nil {
		return nil, fmt.Errorf("%s: %q does not exist in %s; give the name output of a Registry",
			options.Registries, name, engine.Program)
	}
	if err := checkMirror(runtime, found.Remote, hasMirrorFlag); err != nil {
		return nil, fmt.Errorf("%s: %q %w", options.Registries, name, err)
	}
	return found, nil
}

// accessTo returns how the nodes on a network reach a registry.
func accessTo(found *registry.Registry, network string) home.RegistryAccess {
	return home.RegistryAccess{
		Name:     found.Name,
		Network:  network,
		Address:  found.Container.NetworkSettings.Networks[network].Address(),
		HostPort: found.Port,
		Remote:   found.Remote,
	}
}

// connectRegistries connects the listed registries to the cluster's network, and disconnects those that are no longer
// listed. It writes their addresses into nodeConfig, and goes on past a registry that fails to connect.
func connectRegistries(ctx context.Context, c *observe.Cluster, nodeConfig *home.NodeConfig) error {
	if len(nodeConfig.Registries) == 0 && len(nodeConfig.RemovedRegistries) == 0 {
		return nil
	}
	network, err := c.Machines.Network(ctx)
	if err != nil {
		return err
	}
	if network == nil {
		return fmt.Errorf("%s: %w", options.Registries, rules.NeedsContainers(c.Driver))
	}

	if err := disconnectRegistries(ctx, c, network, nodeConfig.RemovedRegistries); err != nil {
		return err
	}
	nodeConfig.RemovedRegistries = nil

	var failures []error
	for i, listed := range nodeConfig.Registries {
		access, err := connectRegistry(ctx, c, network.Name, listed.Name)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		nodeConfig.Registries[i] = access
	}
	return errors.Join(failures...)
}

// disconnectRegistries takes registries off the cluster's network, unless others may be using them there.
func disconnectRegistries(ctx context.Context, c *observe.Cluster, network *container.Network, names []string) error {
	isOwnNode := func(name string) bool { return c.Owns(machines.NodeOf(name)) }
	if network.IsDefault() || network.HasOtherNodes(isOwnNode) {
		return nil
	}
	for _, name := range names {
		if network.Members[name] == nil {
			continue
		}
		if err := c.Machines.Engine().Networks().Disconnect(ctx, network.Name, name); err != nil {
			return err
		}
	}
	return nil
}

// connectRegistry makes sure that a registry is on the network, at an address outside the load balancer's range.
func connectRegistry(ctx context.Context, c *observe.Cluster, network, name string) (home.RegistryAccess, error) {
	engine := *c.Machines.Engine()
	mirrorFlag := len(c.RegistryMirror) > 0
	found, err := findRegistry(ctx, engine, name, c.Runtime(), mirrorFlag)
	if err != nil {
		return home.RegistryAccess{}, err
	}

	if found.Container.IsOn(network) {
		access := accessTo(found, network)
		if !c.BalancerRange().Contains(access.Address) {
			return access, nil
		}
		if err := engine.Networks().Disconnect(ctx, network, found.Name); err != nil {
			return home.RegistryAccess{}, err
		}
	}
	err = ipam.AsGuest(ctx, c, func(ctx context.Context, address netip.Addr) error {
		return engine.Networks().Connect(ctx, network, found.Name, address)
	})
	if err != nil {
		return home.RegistryAccess{}, err
	}

	connected, err := findRegistry(ctx, engine, name, c.Runtime(), mirrorFlag)
	if err != nil {
		return home.RegistryAccess{}, err
	}
	return accessTo(connected, network), nil
}

// registryDrift says which registry is no longer where the nodes expect it, or returns "".
func registryDrift(ctx context.Context, c *observe.Cluster, nodeConfig *home.NodeConfig) string {
	for _, saved := range nodeConfig.Registries {
		found, err := registry.Find(ctx, *c.Machines.Engine(), saved.Name)
		if err != nil || found == nil {
			return fmt.Sprintf("its registry %s is gone", saved.Name)
		}
		asSaved := found.Container.IsOn(saved.Network) && accessTo(found, saved.Network) == saved
		if !asSaved || c.BalancerRange().Contains(saved.Address) {
			return fmt.Sprintf("its registry %s has changed", saved.Name)
		}
	}
	return ""
}
