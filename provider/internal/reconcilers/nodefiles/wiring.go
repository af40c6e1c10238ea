package nodefiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// findRegistry fails unless the engine has a registry of that name that the runtime can use.
func findRegistry(ctx context.Context, engine container.Client, name, runtime string, hasMirrors bool) (*registry.Registry, error) {
	found, err := registry.Find(ctx, engine, name)
	if err == nil && found == nil {
		err = fmt.Errorf("does not exist in %s; give the name output of a Registry", engine.Program)
	} else if err == nil {
		err = checkMirror(runtime, found.Remote, hasMirrors)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %q %w", options.Registries, name, err)
	}
	return found, nil
}

// checkRegistries comes before a cluster is built or changed, so that a wrong name costs nothing.
func checkRegistries(ctx context.Context, s *spec.Cluster, c *observe.Cluster) error {
	for _, name := range s.Values[options.Registries] {
		if c.Machines.Engine() == nil {
			return fmt.Errorf("%s: %w", options.Registries, rules.NeedsContainers(cmp.Or(c.Driver, "chosen")))
		}
		if _, err := findRegistry(ctx, *c.Machines.Engine(), name, s.Runtime, hasMirrors(c.Site.Library, &s.Parsed)); err != nil {
			return err
		}
	}
	return nil
}

// hasMirrors reports whether the inputs give the node's Docker a mirror through its flags.
func hasMirrors(library *options.Library, parsed *options.Parsed) bool {
	return library.Known(parsed, options.RegistryMirror) != nil ||
		slices.ContainsFunc(parsed.Values[options.DockerOpt], func(flag string) bool { return strings.HasPrefix(flag, "registry-mirror") })
}

// CheckRegistries refuses, at preview, a registry that the cluster can't use. planned gives the remote of one
// that this run declares.
func CheckRegistries(ctx context.Context, site *observe.Site, parsed *options.Parsed, planned func(name string) (string, bool)) (problems []options.Problem) {
	runtime, mirrored := parsed.Runtime, hasMirrors(site.Library, parsed)
	engine, driver := registry.Engine(site, "").Program, site.Library.Known(parsed, options.Driver).String()
	for _, name := range parsed.Values[options.Registries] {
		remote, declared := planned(name)
		if !declared {
			if found, _ := registry.Find(ctx, registry.Engine(site, ""), name); found != nil { // it may yet be made
				remote = found.Remote
			}
		}
		err := checkMirror(runtime, remote, mirrored)
		if declared && driver != engine && (driver == oci.Docker || driver == oci.Podman) {
			err = fmt.Errorf("runs on %s, and the cluster on %s; set MINIKUBE_DRIVER=%[2]s, which decides for both", engine, driver)
		}
		if err != nil {
			problems = append(problems, options.Problem{Property: options.Registries, Reason: fmt.Sprintf("%q %v", name, err)})
		}
	}
	return problems
}

func wiringOf(found *registry.Registry, network string) home.RegistryAccess {
	return home.RegistryAccess{
		Name: found.Name, Network: network, Address: found.Container.NetworkSettings.Networks[network].Address(), HostPort: found.Port, Remote: found.Remote,
	}
}

// wireRegistries has the listed registries join the cluster's network and the others leave it, and notes their addresses.
func wireRegistries(ctx context.Context, c *observe.Cluster, f *home.NodeConfig) error {
	if len(f.Registries)+len(f.RemovedRegistries) == 0 {
		return nil
	}
	network, err := c.Machines.Network(ctx)
	if network == nil {
		return cmp.Or(err, fmt.Errorf("%s: %w", options.Registries, rules.NeedsContainers(c.Driver)))
	}
	engine := *c.Machines.Engine()
	for _, name := range f.RemovedRegistries {
		if network.Members[name] != nil && !network.IsDefault() && !network.HasOtherNodes(func(name string) bool { return c.Owns(machines.NodeOf(name)) }) {
			if err := engine.Networks().Disconnect(ctx, network.Name, name); err != nil {
				return err
			}
		}
	}
	f.RemovedRegistries = nil
	var failures []error
	for i := range f.Registries {
		failures = append(failures, wire(ctx, c, engine, network.Name, &f.Registries[i]))
	}
	return errors.Join(failures...)
}

func wire(ctx context.Context, c *observe.Cluster, engine container.Client, network string, wiring *home.RegistryAccess) error {
	find := func() (*registry.Registry, error) {
		return findRegistry(ctx, engine, wiring.Name, c.Runtime(), len(c.RegistryMirror) > 0)
	}
	found, err := find()
	if err != nil {
		return err
	}
	if address := wiringOf(found, network).Address; !found.Container.IsOn(network) || c.BalancerRange().Contains(address) {
		err := step.Run(ctx,
			step.If(found.Container.IsOn(network), func(ctx context.Context) error { return engine.Networks().Disconnect(ctx, network, found.Name) }),
			func(ctx context.Context) error {
				return ipam.AsGuest(ctx, c, func(ctx context.Context, address netip.Addr) error {
					return engine.Networks().Connect(ctx, network, found.Name, address)
				})
			},
		)
		if err != nil {
			return err
		}
		if found, err = find(); err != nil {
			return err
		}
	}
	*wiring = wiringOf(found, network)
	return nil
}

func wiringTrouble(ctx context.Context, c *observe.Cluster, f *home.NodeConfig) string {
	for _, wiring := range f.Registries {
		found, err := registry.Find(ctx, *c.Machines.Engine(), wiring.Name)
		switch {
		case err != nil || found == nil:
			return fmt.Sprintf("its registry %s is gone", wiring.Name)
		case !found.Container.IsOn(wiring.Network) || wiringOf(found, wiring.Network) != wiring || c.BalancerRange().Contains(wiring.Address):
			return fmt.Sprintf("its registry %s has changed", wiring.Name)
		}
	}
	return ""
}
