// Package kubectl keeps a cluster's context in the user's kubeconfig.
package kubectl

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Cluster merges the context as soon as the API server answers, so that the user can inspect a cluster that gets
// no further.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Access == nil {
		return nil, nil
	}
	files := c.Site.Kubeconfig

	merge := reconcile.Change{Input: options.KeepContext, Phase: reconcile.Running, Apply: r.merge}
	if !c.Record.Unfinished && files.NeedsMerge(c.Name, serverURL(c)) {
		merge.Drift = "its context is missing from the kubeconfig, or out of date"
	}
	if !r.Spec.Preview {
		merge.Check = func(context.Context) error { return files.Check(c.Name, c.Record.Server, serverURL(c)) }
	}
	plan := []reconcile.Change{merge, {Phase: reconcile.Running, Apply: warnOfProxy}}

	// The auto-pause addon has a port of its own, so the address changes once that addon is enabled or disabled.
	wantsAutoPause := slices.Contains(r.Spec.Values[options.Addons], options.AutoPauseAddon)
	if c.Record.Server != serverURL(c) || c.Addons[options.AutoPauseAddon] != wantsAutoPause {
		plan = append(plan, reconcile.Change{Phase: reconcile.APIReady, Apply: r.merge})
	}
	// A cluster that stays stopped skips the phase Running. If its port can move, it has no address to write.
	portCanMove := c.Access.Movable || (c.Access.Forwarded && c.Addons[options.AutoPauseAddon])
	if !r.Spec.Running && len(c.Record.Pending) > 0 && !portCanMove {
		plan = append(plan, reconcile.Change{Phase: reconcile.Commit, Apply: r.merge})
	}
	return plan, nil
}

func (r Cluster) merge(_ context.Context, e *reconcile.Env) error {
	return mergeContext(e.Op, r.Spec.Values[options.KeepContext])
}
