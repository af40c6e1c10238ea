package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Inputs returns the options that would make this cluster on this machine: only those that differ
// from what minikube would choose.
func (m *Manager) Inputs(ctx context.Context, c *Cluster) options.Values {
	values := options.Values{options.ClusterName: {c.Name}}
	for _, o := range options.All {
		stored, known := m.stored(c, o)
		if !known || !o.UsedBy(c.Driver) || stored.Equal(m.Library.Unset(o)) {
			continue
		}
		if settingsOf(o, stored) != nil {
			stored = m.withoutAutomatic(o, stored)
		}
		if stored != nil && !m.chosenByMinikube(ctx, c, o, stored) {
			values[o.Name] = stored
		}
	}
	// The other inputs decide which runtime a new cluster would get.
	runtime := options.Value{c.Config.KubernetesConfig.ContainerRuntime}
	if delete(values, options.ContainerRuntime); !runtime.Equal(m.Library.Effective(values, options.ContainerRuntime)) {
		values[options.ContainerRuntime] = runtime
	}
	// Files are left out: they may be secret, and an import would put them in the state in the clear.
	nodeConfig, _ := c.NodeConfig() // an update then fails on writing it
	for name, value := range nodeConfigValues(nodeConfig) {
		if name != options.Files && value != nil {
			values[name] = value
		}
	}
	if c.Status == Stopped && c.Presence == Present {
		values[options.Running] = options.Value{"false"}
	}
	if !c.HasKubernetes() {
		return values
	}
	if unset := m.Library.Unset(options.Named(options.KubernetesVersion)); c.Version != cmp.Or(m.Library.Release(unset.String()), constants.DefaultKubernetesVersion) {
		values[options.KubernetesVersion] = options.Value{c.Version}
	}
	for _, addon := range m.Library.Addons {
		implied := addon == options.BalancerAddon && c.Record.Balancer != nil
		if c.Config.Addons[addon] && !slices.Contains(defaultAddons(), addon) && !implied {
			values[options.Addons] = append(values[options.Addons], addon)
		}
	}
	// What was configured with the CLI is left out, so that no later update takes it away.
	if record := c.Record.Balancer; record != nil {
		if values[options.LoadBalancer] = (options.Value{"true"}); record.Declared != "" {
			values[options.LoadBalancerRange] = options.Value{record.Declared}
		}
	}
	if settings := c.heldSettings(c.Record.AddonSettings); settings != nil {
		values[options.AddonSettings] = settings
	}
	return values
}

// chosenByMinikube recognises values that minikube fills in when no default says so.
func (m *Manager) chosenByMinikube(ctx context.Context, c *Cluster, o *options.Option, stored options.Value) bool {
	switch o.Name {
	case options.BaseImage:
		return strings.Contains(stored.String(), linked.BaseImageName)
	case options.Nodes:
		return c.IsHA() && stored.Int() == options.HANodes
	case options.Memory:
		suggested, err := container.AskLibrary(ctx, func() string {
			host, engine, _ := linked.MemoryLimits(c.Driver)
			return strconv.Itoa(linked.SuggestMemory(host, engine, len(c.members())))
		})
		return err == nil && m.Library.Unset(o) == nil && stored.String() == suggested+"mb"
	}
	// Profiles of older releases lack some fields.
	return o.Field != "" && c.IsZero(o) && o.Zero == "" && o.Syntax.Type != options.Bool
}

// KeepFiles returns the values with the files that the cluster has.
func (c *Cluster) KeepFiles(values options.Values) options.Values {
	nodeConfig, _ := c.NodeConfig() // an update then fails on writing it
	kept := options.Values{}
	maps.Copy(kept, values)
	kept[options.Files] = nodeConfig.Files
	return kept
}
