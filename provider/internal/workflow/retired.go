package workflow

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// retiredReconciler removes what resources of these kinds have left when they were deleted from a stopped cluster.
type retiredReconciler []retired.Kind

// Plan is part of reconcile.Reconciler.
func (kinds retiredReconciler) Plan(_ context.Context, s *spec.Spec, c *observe.Cluster) ([]reconcile.Change, error) {
	var plan []reconcile.Change
	for _, kind := range kinds {
		if !kind.Due(c) {
			continue
		}
		sweep := func(ctx context.Context, e *reconcile.Env) error { return kind.Sweep(ctx, e.Op) }
		change := reconcile.Change{Phase: reconcile.APIReady, Apply: sweep}
		// A pool's update sweeps too, since its node may be the last to start, but this is no reason for one.
		if s.Declared() {
			change.Drift = "it still has parts of a deleted " + kind.Noun
		}
		plan = append(plan, change)
	}
	return plan, nil
}
