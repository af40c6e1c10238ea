package nodefiles

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Cluster keeps the node configuration in the profile, and gives it to each node that runs or starts.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	s := r.Spec
	plan := r.PlanBuild(ctx, c)
	f, _ := c.NodeConfig() // an update then fails on writing it
	for name, value := range f.Values() {
		if s.IsUnknown(name) || !value.Equal(s.Values[name]) {
			plan = append(plan, edit(s, c, name, value))
		}
	}
	running := reconcile.Change{Input: options.Files, Phase: reconcile.Running, Apply: r.configureRunning}
	if c.Status == observe.Running && !c.Record.Unfinished {
		running.Drift = drift(ctx, c, f)
	}
	return append(plan, running), check(s, c, f)
}

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	change := reconcile.Change{Input: options.Registries, Phase: reconcile.Host, Apply: r.stage}
	if !r.Spec.Preview {
		change.Check = func(ctx context.Context) error { return checkRegistries(ctx, r.Spec, c) }
	}
	return append([]reconcile.Change{change}, planHook(c)...)
}

// StartingNodes gives each node that starts the configuration that the profile has, and changes none of it.
type StartingNodes struct{}

// Plan is part of reconcile.Reconciler.
func (StartingNodes) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	return planHook(c), nil
}

func planHook(c *observe.Cluster) []reconcile.Change {
	if !c.HasNodeConfig() {
		return nil
	}
	// The file is read before the start, because minikube removes the profile's folder before it tries again.
	f, err := c.NodeConfig()
	configure := func(ctx context.Context, node boot.HeldNode) error {
		if err != nil {
			return err
		}
		return configureHeld(ctx, node.Cluster, f, node.Machine)
	}
	return []reconcile.Change{{BeforeKubelet: configure}}
}

func edit(s *spec.Cluster, c *observe.Cluster, name string, held options.Value) reconcile.Change {
	change := reconcile.Change{Input: name, Edit: true, Needs: reconcile.Live}
	if name == options.CaCertificates && s.Runtime == constants.Docker {
		change.Needs = reconcile.Restart // its daemon reads them once, and takes the pods down with it
	}
	if name != options.Files {
		return change
	}
	if s.IsUnknown(name) && options.NamesPaths(s.Values[options.ExtraConfig]) || !s.IsUnknown(name) && !c.Mounts(s.Values[name]) {
		if change.Needs = reconcile.Restart; c.IsHA() {
			change.Needs = reconcile.Replace // as for extraConfig, which holds the mounts
		}
	}
	// A preview shows no change of a source.
	var paths []string
	for _, file := range options.Value(set.Without(s.Values[name], held...)).Files() {
		paths = append(paths, file.Path)
	}
	if paths != nil {
		change.Info = "New or changed files: " + strings.Join(paths, ", ")
	}
	return change
}

// check refuses the changes that would leave Kubernetes or the runtime unable to start.
func check(s *spec.Cluster, c *observe.Cluster, f *home.NodeConfig) error {
	if !s.Unknown[options.Files] {
		kept := slices.Concat(slices.Collect(maps.Values(options.FilesRead(s.Values[options.ExtraConfig], s.Values[options.Files].Files())))...)
		for _, file := range f.Files.Files() {
			for component := range options.FilesRead(s.Values[options.ExtraConfig], []options.File{file}) {
				if !slices.Contains(kept, file.Path) {
					return fmt.Errorf("files: lacks %s, which the cluster has and a flag of the %s names; declare it, or remove the flag too", file.Path, component)
				}
			}
		}
	}
	// minikube restarts Docker with the new flag before the old mirror can be taken out of its settings.
	for _, wiring := range f.Registries {
		if checkMirror(s.Runtime, wiring.Remote, hasMirrors(c.Site.Library, &s.Parsed)) != nil {
			return fmt.Errorf("registryMirror: can't be set while the cluster has the cache %s; take that out of registries in an `up` of its own", wiring.Name)
		}
	}
	return nil
}

// drift asks only containers, which are quick to answer.
func drift(ctx context.Context, c *observe.Cluster, f *home.NodeConfig) string {
	if !c.HasNodeConfig() || !c.Machines.Traits().Direct {
		return ""
	}
	if trouble := wiringTrouble(ctx, c, f); trouble != "" {
		return trouble
	}
	if lacking, _ := For(c.Profile, f).Lacking(ctx, c.Machines, c.RunningMachines()); lacking != nil {
		return fmt.Sprintf("the node %s has other files, certificates or registries", lacking[0])
	}
	return ""
}

// Read returns files, caCertificates and registries as the profile has them.
func Read(c *observe.Cluster, _ options.Values) options.Values {
	f, _ := c.NodeConfig() // an update then fails on writing it
	return f.Values()
}

// Import leaves files out: they may be secret, and would be in the state in the clear.
func Import(_ context.Context, c *observe.Cluster, values options.Values) {
	maps.Copy(values, Read(c, nil))
	delete(values, options.Files)
}
