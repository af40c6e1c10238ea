// Package workflow has the operations of the Cluster and NodePool resources. It knows nothing of Pulumi.
package workflow

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/fromsnapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

// Check checks a program's inputs for the runtime that the cluster has or will get. old is empty for a new resource.
func Check(site *observe.Site, inputs map[string]any, old options.Values) *options.Parsed {
	return rules.CheckFor(site.Library, inputs, func(next options.Values) string {
		if p := site.Profile(old[options.ClusterName].String()); p.Config != nil && options.KeepsRuntime(old, next) {
			return p.Runtime()
		} else if next[options.FromSnapshot] == nil {
			return ""
		}
		return fromsnapshot.Runtime(site.Library, next[options.FromSnapshot].String())
	})
}

// Preview returns what it takes to bring a cluster to its spec, and fails on a change that must not or can't be made.
func Preview(ctx context.Context, s *spec.Cluster, c *observe.Cluster) (reconcile.Plan, error) {
	previewed := *s
	previewed.Preview = true
	return check(ctx, loops.ForCluster(&previewed), c)
}

func check(ctx context.Context, loop reconcile.Loop, c *observe.Cluster) (reconcile.Plan, error) {
	plan, err := loop.Plan(ctx, c)
	if err != nil {
		return plan, err
	}
	return plan, plan.Check(ctx)
}

// Update brings a cluster from any state to the inputs, in place.
func Update(ctx context.Context, site *observe.Site, ref observe.Ref, inputs loops.Inputs, request operation.Request) (*observe.Cluster, error) {
	return operation.Run(ctx, site, "update", ref, request, func(h *operation.Handle) error {
		open := h.ExaminePresent
		if h.Cluster.Handover != nil && h.Cluster.HasData() {
			h.Cluster.Log.Status("Bringing back the cluster that had made way for another")
			open = replace.TakeBack(h, false)
		}
		if err := open(ctx); err != nil {
			return err
		}
		defer func() { h.Cluster.NoteHolder(h.Owner) }()
		daemon := h.Cluster.EngineID(ctx)
		s := loops.Resolve(h.Cluster, inputs)
		return loops.Update(ctx, h, s, loops.ForCluster(s), func(r *home.Record) {
			r.ID, r.Owner, r.Tracked, r.EngineID = h.Cluster.ID, home.Digest(h.Owner), true, daemon
		})
	})
}

// Delete removes a cluster, or whatever is left of it, and checks that nothing remains. It fails
// with observe.ErrForeign, having touched nothing, when the name has gone to another cluster.
func Delete(ctx context.Context, site *observe.Site, ref observe.Ref, request operation.Request) error {
	if ref.ID == "" {
		return fmt.Errorf("without a clusterId there is no telling whose cluster %q is", ref.Name)
	}
	_, err := operation.Run(ctx, site, "delete", ref, request, func(h *operation.Handle) error { return replace.Delete(ctx, h) })
	return err
}
