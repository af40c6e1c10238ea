// Package workflow lists the reconcilers, and has the operations of the Cluster and NodePool resources. It knows nothing of Pulumi.
package workflow

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/fromsnapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/addons"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/balancer"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/certificates"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/flags"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/hardware"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/health"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/kubectl"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/mounts"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/nodefiles"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

// Loop has one entry for each concern. Within a phase they go in this order.
var Loop = reconcile.Loop{
	health.Reconciler{},
	snapshot.Reconciler{},
	flags.Reconciler{},
	certificates.Reconciler{},
	hardware.Reconciler{},
	mounts.Reconciler{},
	addons.Reconciler{},
	balancer.Reconciler{},
	scaling.Reconciler{},
	image.Reconciler{},
	retiredReconciler{forward.Kind, ingress.Kind},
	nodefiles.Reconciler{},
	kubectl.Reconciler{},
}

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
func Preview(ctx context.Context, s *spec.Spec, c *observe.Cluster) (reconcile.Plan, error) {
	previewed := *s
	previewed.Preview = true
	plan, err := Loop.Plan(ctx, &previewed, c)
	return plan, step.Run(ctx, step.Result(err), plan.Check)
}

// Update brings a cluster from any state to the inputs, in place.
func Update(ctx context.Context, site *observe.Site, ref observe.Ref, inputs reconcile.Inputs, request operation.Request) (*observe.Cluster, error) {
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
		return Loop.Update(ctx, h, inputs, func(r *home.Record) {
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
