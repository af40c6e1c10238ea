package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/registry"
)

// findRegistry fails unless the engine has a registry of that name that the runtime can use.
func findRegistry(ctx context.Context, engine container.Client, name, runtime string, hasMirrors bool) (*registry.Registry, error) {
	found, err := registry.Find(ctx, engine, name)
	if err == nil && found == nil {
		err = fmt.Errorf("does not exist in %s; give the name output of a Registry", engine.Program)
	} else if err == nil {
		err = nodeconfig.CheckMirror(runtime, found.Remote, hasMirrors)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %q %w", options.Registries, name, err)
	}
	return found, nil
}

// checkRegistries comes before a cluster is built or changed, so that a wrong name costs nothing.
func (c *Cluster) checkRegistries(ctx context.Context, values options.Values, runtime string) error {
	for _, name := range values[options.Registries] {
		if c.machines.Engine() == nil {
			return fmt.Errorf("%s: %w", options.Registries, options.NeedsContainers(cmp.Or(c.Driver, "chosen")))
		}
		if _, err := findRegistry(ctx, *c.machines.Engine(), name, runtime, c.manager.hasMirrors(&options.Parsed{Values: values})); err != nil {
			return err
		}
	}
	return nil
}

// hasMirrors reports whether the inputs give the node's Docker a mirror through its flags.
func (m *Manager) hasMirrors(parsed *options.Parsed) bool {
	return m.Library.Known(parsed, options.RegistryMirror) != nil ||
		slices.ContainsFunc(parsed.Values[options.DockerOpt], func(flag string) bool { return strings.HasPrefix(flag, "registry-mirror") })
}

// CheckRegistries refuses, at preview, a registry that the cluster can't use. planned gives the remote of one
// that this run declares.
func (m *Manager) CheckRegistries(ctx context.Context, parsed *options.Parsed, planned func(name string) (string, bool)) (problems []options.Problem) {
	runtime, hasMirrors := parsed.Runtime, m.hasMirrors(parsed)
	engine, driver := m.RegistryEngine("").Program, m.Library.Known(parsed, options.Driver).String()
	for _, name := range parsed.Values[options.Registries] {
		remote, declared := planned(name)
		if !declared {
			if found, _ := registry.Find(ctx, m.RegistryEngine(""), name); found != nil { // it may yet be made
				remote = found.Remote
			}
		}
		err := nodeconfig.CheckMirror(runtime, remote, hasMirrors)
		if declared && driver != engine && (driver == oci.Docker || driver == oci.Podman) {
			err = fmt.Errorf("runs on %s, and the cluster on %s; set MINIKUBE_DRIVER=%[2]s, which decides for both", engine, driver)
		}
		if err != nil {
			problems = append(problems, options.Problem{Property: options.Registries, Reason: fmt.Sprintf("%q %v", name, err)})
		}
	}
	return problems
}

func wiringOf(found *registry.Registry, network string) home.Wiring {
	return home.Wiring{
		Name: found.Name, Network: network, Address: found.Container.NetworkSettings.Networks[network].Address(), HostPort: found.Port, Remote: found.Remote,
	}
}

// wireRegistries has the listed registries join the cluster's network and the others leave it, and notes their addresses.
func (c *Cluster) wireRegistries(ctx context.Context, f *home.NodeConfig) error {
	if len(f.Registries)+len(f.Unwired) == 0 {
		return nil
	}
	network, err := c.machines.Network(ctx)
	if network == nil {
		return cmp.Or(err, fmt.Errorf("%s: %w", options.Registries, options.NeedsContainers(c.Driver)))
	}
	engine := *c.machines.Engine()
	for _, name := range f.Unwired {
		if network.Members[name] != nil && !network.IsDefault() && !network.HasOtherNodes(func(name string) bool { return c.Owns(machines.NodeOf(name)) }) {
			if err := engine.Disconnect(ctx, network.Name, name); err != nil {
				return err
			}
		}
	}
	f.Unwired = nil
	var failures []error
	for i := range f.Registries {
		failures = append(failures, c.wire(ctx, engine, network.Name, &f.Registries[i]))
	}
	return errors.Join(failures...)
}

func (c *Cluster) wire(ctx context.Context, engine container.Client, network string, wiring *home.Wiring) error {
	find := func() (*registry.Registry, error) {
		return findRegistry(ctx, engine, wiring.Name, c.Config.KubernetesConfig.ContainerRuntime, len(c.Config.RegistryMirror) > 0)
	}
	found, err := find()
	if err != nil {
		return err
	}
	if address := wiringOf(found, network).Address; !found.Container.IsOn(network) || c.BalancerRange().Contains(address) {
		err := inOrder(ctx,
			when(found.Container.IsOn(network), func(ctx context.Context) error { return engine.Disconnect(ctx, network, found.Name) }),
			func(ctx context.Context) error {
				return c.asGuest(ctx, func(ctx context.Context, address netip.Addr) error {
					return engine.Connect(ctx, network, found.Name, address)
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

func (c *Cluster) wiringTrouble(ctx context.Context, f *home.NodeConfig) string {
	for _, wiring := range f.Registries {
		found, err := registry.Find(ctx, *c.machines.Engine(), wiring.Name)
		switch {
		case err != nil || found == nil:
			return fmt.Sprintf("its registry %s is gone", wiring.Name)
		case !found.Container.IsOn(wiring.Network) || wiringOf(found, wiring.Network) != wiring || c.BalancerRange().Contains(wiring.Address):
			return fmt.Sprintf("its registry %s has changed", wiring.Name)
		}
	}
	return ""
}

// announceRegistry tells tools of the first registry that takes pushes.
func (c *Cluster) announceRegistry(ctx context.Context, f *home.NodeConfig) error {
	if i := slices.IndexFunc(f.Registries, func(w home.Wiring) bool { return w.Remote == "" }); i >= 0 {
		return c.api.AnnounceRegistry(ctx, f.Registries[i].HostName(), f.Registries[i].Endpoint())
	}
	return c.api.AnnounceRegistry(ctx, "", "")
}

// RegistryEngine returns the engine of that name, or for "" the one that a new registry runs on.
func (m *Manager) RegistryEngine(program string) container.Client {
	if program == "" && m.Library.Unset(options.Named(options.Driver)).String() == oci.Podman {
		program = oci.Podman
	}
	return container.Client{Program: cmp.Or(program, oci.Docker), Rootless: m.Library.Unset(options.Named(options.Rootless)).Bool()}
}

// ReservedAddresses returns, by network, the addresses at which this home's clusters expect a registry.
func (m *Manager) ReservedAddresses(name string) map[string]netip.Addr {
	reserved := map[string]netip.Addr{}
	for _, p := range m.Home.Profiles() {
		f, _ := p.NodeConfig() // that cluster's own update wires it
		if i := slices.Index(f.RegistryNames(), name); i >= 0 && f.Registries[i].Network != "" {
			reserved[f.Registries[i].Network] = f.Registries[i].Address
		}
	}
	return reserved
}
