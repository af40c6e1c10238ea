// Package cluster lists the reconcilers, and has the operations of the Cluster and NodePool resources. It knows nothing of Pulumi.
package cluster

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/addons"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/balancer"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/certificates"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/flags"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/health"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubecontext"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machinespec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/mounts"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodes"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/restore"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/step"
)

// Loop has one entry for each concern. Within a phase they go in this order.
var Loop = reconcile.Loop{
	health.Reconciler{},
	snapshot.Reconciler{},
	flags.Reconciler{},
	certificates.Reconciler{},
	machinespec.Reconciler{},
	mounts.Reconciler{},
	addons.Reconciler{},
	balancer.Reconciler{},
	nodes.Reconciler{},
	image.Reconciler{},
	retiredReconciler{forward.Kind, ingress.Kind},
	nodeconfig.Reconciler{},
	kubecontext.Reconciler{},
}

// Check checks a program's inputs for the runtime that the cluster has or will get. old is empty for a new resource.
func Check(site *observe.Site, inputs map[string]any, old options.Values) *options.Parsed {
	return rules.CheckFor(site.Library, inputs, func(next options.Values) string {
		if p := site.Profile(old[options.ClusterName].String()); p.Config != nil && options.KeepsRuntime(old, next) {
			return p.Runtime()
		} else if next[options.FromSnapshot] == nil {
			return ""
		}
		return restore.Runtime(site.Library, next[options.FromSnapshot].String())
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
		open := h.Open
		if h.Handover != nil && h.Whole() {
			h.Log.Status("Bringing back the cluster that had made way for another")
			open = replace.TakeBack(h, false)
		}
		if err := open(ctx); err != nil {
			return err
		}
		defer func() { h.NoteHolder(h.Owner) }()
		daemon := h.EngineID(ctx)
		return Loop.Update(ctx, h, inputs, func(r *home.Record) { r.ID, r.Owner, r.Tracked, r.Daemon = h.ID, home.Digest(h.Owner), true, daemon })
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
