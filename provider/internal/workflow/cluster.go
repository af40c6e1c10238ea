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

// Check validates all inputs, assuming the container runtime that the cluster has or will get. old holds the inputs of
// the last update, and is empty for a new resource.
func Check(site *observe.Site, inputs map[string]any, old options.Values) *options.Parsed {
	return rules.CheckFor(site.Library, inputs, func(next options.Values) string { return runtimeOf(site, old, next) })
}

// runtimeOf returns the container runtime that the existing cluster or the snapshot dictates, or "" if neither does.
func runtimeOf(site *observe.Site, old, next options.Values) string {
	existing := site.Profile(old[options.ClusterName].String())
	if existing.Config != nil && options.KeepsRuntime(old, next) {
		return existing.Runtime()
	}
	if next[options.FromSnapshot] == nil {
		return ""
	}
	return fromsnapshot.Runtime(site.Library, next)
}

// Preview returns what it takes to bring a cluster to its spec, and fails on a change that must not or can't be made.
func Preview(ctx context.Context, s *spec.Cluster, c *observe.Cluster) (reconcile.Plan, error) {
	previewed := *s
	previewed.Preview = true
	return planAndCheck(ctx, loops.ForCluster(&previewed), c)
}

// planAndCheck returns the loop's plan. It returns the plan even when the check fails.
func planAndCheck(ctx context.Context, loop reconcile.Loop, c *observe.Cluster) (reconcile.Plan, error) {
	plan, err := loop.Plan(ctx, c)
	if err != nil {
		return plan, err
	}
	return plan, plan.Check(ctx)
}

// Update brings a cluster from any state to the inputs, in place.
func Update(
	ctx context.Context, site *observe.Site, ref observe.Ref, inputs loops.Inputs, request operation.Request,
) (*observe.Cluster, error) {
	return operation.Run(ctx, site, "update", ref, request, func(h *operation.Handle) error {
		if err := examineOrTakeBack(ctx, h); err != nil {
			return err
		}
		// Apart from the record's owner, the home notes which checkout of the project holds the cluster.
		defer func() { h.Cluster.NoteHolder(h.Owner) }()

		engineID := h.Cluster.EngineID(ctx)
		claim := func(r *home.Record) {
			r.ID = h.Cluster.ID
			r.Owner = home.Digest(h.Owner)
			r.Tracked = true
			r.EngineID = engineID
		}
		s := loops.Resolve(h.Cluster, inputs)
		return loops.Update(ctx, h, s, loops.ForCluster(s), claim)
	})
}

// examineOrTakeBack examines the cluster, which must be present. If the cluster has made way for a replacement, it is
// brought back first.
func examineOrTakeBack(ctx context.Context, h *operation.Handle) error {
	if h.Cluster.Handover == nil || !h.Cluster.HasData() {
		return h.ExaminePresent(ctx)
	}
	h.Cluster.Log.Status("Bringing back the cluster that had made way for another")
	return replace.TakeBack(ctx, h)
}

// Delete removes a cluster, or whatever is left of it, and checks that nothing remains. It fails
// with observe.ErrForeign, having touched nothing, when the name has gone to another cluster.
func Delete(ctx context.Context, site *observe.Site, ref observe.Ref, request operation.Request) error {
	if ref.ID == "" {
		return fmt.Errorf("the state has no clusterId, so the provider can't tell whether the cluster %q "+
			"belongs to this resource", ref.Name)
	}
	_, err := operation.Run(ctx, site, "delete", ref, request, func(h *operation.Handle) error {
		return replace.Delete(ctx, h)
	})
	return err
}
