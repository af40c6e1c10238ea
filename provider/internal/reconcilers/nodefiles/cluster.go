// Package nodefiles puts a cluster's files, CA certificates, registry settings and proxy settings on its nodes.
//
// Together those are the node configuration, which the profile keeps. A node gets it as a bundle: an archive that a
// script on the node installs.
package nodefiles

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Cluster keeps the node configuration in the profile, and gives it to each node that runs or starts.
type Cluster struct{ Spec *spec.Cluster }

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	stage := reconcile.Change{Input: options.Registries, Phase: reconcile.Host, Apply: r.stageNodeConfig}
	if !r.Spec.Preview {
		stage.Check = func(ctx context.Context) error { return checkRegistriesExist(ctx, r.Spec, c) }
	}
	return append([]reconcile.Change{stage}, planStartingNodes(c)...)
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	plan := r.PlanBuild(ctx, c)

	// A file that can't be read counts as empty here. stageNodeConfig reports the error.
	saved, _ := c.NodeConfig()
	for name, value := range saved.Values() {
		if r.Spec.IsUnknown(name) || !value.Equal(r.Spec.Values[name]) {
			plan = append(plan, r.planEdit(c, name, value))
		}
	}

	configure := reconcile.Change{Input: options.Files, Phase: reconcile.Running, Apply: r.configureRunningNodes}
	if c.Status == observe.Running && !c.Record.Unfinished {
		configure.Drift = nodeConfigDrift(ctx, c, saved)
	}
	plan = append(plan, configure)

	if err := checkNeededFilesStay(r.Spec, saved); err != nil {
		return plan, err
	}
	return plan, checkMirrorFlag(r.Spec, c, saved)
}

// planEdit says what the edit of an input needs. saved is the value that the profile has.
func (r Cluster) planEdit(c *observe.Cluster, name string, saved options.Value) reconcile.Change {
	change := reconcile.Change{Input: name, Edit: true, Needs: reconcile.Live}
	switch name {
	case options.CaCertificates:
		// Docker's daemon reads the certificates only when it starts, and takes the pods down with it.
		if r.Spec.Runtime == constants.Docker {
			change.Needs = reconcile.Restart
		}
	case options.Files:
		change.Needs = r.filesNeed(c)
		change.Info = describeChangedFiles(saved, r.Spec.Values[name])
	}
	return change
}

// filesNeed returns what an edit of files needs. The control plane mounts the files that its flags name, and those
// mounts are stored in extraConfig. So an edit that changes them needs what an edit of extraConfig needs.
func (r Cluster) filesNeed(c *observe.Cluster) reconcile.Need {
	var mountsChange bool
	if r.Spec.IsUnknown(options.Files) {
		mountsChange = options.NamesPaths(r.Spec.Values[options.ExtraConfig])
	} else {
		mountsChange = !c.HasMountsFor(r.Spec.Values[options.Files])
	}

	switch {
	case !mountsChange:
		return reconcile.Live
	case c.IsHA():
		return reconcile.Replace
	}
	return reconcile.Restart
}

// describeChangedFiles names the new and the changed files, or returns "". Pulumi's own diff shows nothing when only
// the content of a file's source has changed.
func describeChangedFiles(saved, declared options.Value) string {
	changed := options.Value(set.Without(declared, saved...))
	var paths []string
	for _, file := range changed.Files() {
		paths = append(paths, file.Path)
	}
	if len(paths) == 0 {
		return ""
	}
	return "New or changed files: " + strings.Join(paths, ", ")
}

// nodeConfigDrift says how the running nodes differ from the saved node configuration, or returns "". It asks only
// containers, since other machines are slow to answer.
func nodeConfigDrift(ctx context.Context, c *observe.Cluster, saved *home.NodeConfig) string {
	if !c.HasNodeConfig() || !c.Machines.Traits().Direct {
		return ""
	}
	if drift := registryDrift(ctx, c, saved); drift != "" {
		return drift
	}
	outdated, _ := newBundle(c.Profile, saved).outdatedNodes(ctx, c.Machines, c.RunningMachines())
	if len(outdated) > 0 {
		return fmt.Sprintf("the node %s has other files, certificates or registries", outdated[0])
	}
	return ""
}

// stageNodeConfig writes what the nodes are to have into the profile.
func (r Cluster) stageNodeConfig(_ context.Context, e *reconcile.Env) error {
	saved, err := e.Op.Cluster.NodeConfig()
	if err != nil {
		return err
	}
	next := r.nextNodeConfig(saved)

	// The control plane mounts the files that its flags name, and those mounts are a part of extraConfig.
	if e.Op.Cluster.Config != nil && !e.Op.Cluster.HasMountsFor(next.Files) {
		mount := func(settings *home.Config) error { return settings.Mount(next.Files) }
		if err := e.Op.Store.Stage(options.ExtraConfig, nil, mount); err != nil {
			return err
		}
	}

	if next.Empty() && !e.Op.Cluster.HasNodeConfig() {
		return nil
	}
	return e.Op.Cluster.SaveNodeConfig(next)
}

// nextNodeConfig returns the node configuration that the inputs give. A registry that stays keeps its saved address.
func (r Cluster) nextNodeConfig(saved *home.NodeConfig) *home.NodeConfig {
	next := &home.NodeConfig{
		Files:          r.Spec.Values[options.Files],
		CACertificates: r.Spec.Values[options.CaCertificates],
		Proxy:          hostProxy(r.Spec.Runtime),
	}
	for _, name := range r.Spec.Values[options.Registries] {
		access := home.RegistryAccess{Name: name}
		if i := slices.Index(saved.RegistryNames(), name); i >= 0 {
			access = saved.Registries[i]
		}
		next.Registries = append(next.Registries, access)
	}

	maybeConnected := set.Union(saved.RemovedRegistries, saved.RegistryNames())
	next.RemovedRegistries = set.Without(maybeConnected, next.RegistryNames()...)
	return next
}
