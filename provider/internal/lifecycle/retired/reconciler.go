package retired

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Reconciler removes what resources have left in a cluster because they were deleted while it was stopped.
type Reconciler struct {
	Kinds []Kind
	// ReportsDrift makes such leftovers a reason for an update. Without it, they only go along with other changes.
	ReportsDrift bool
}

// Plan is part of reconcile.Reconciler.
func (r Reconciler) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	var plan []reconcile.Change
	for _, kind := range r.Kinds {
		if !kind.Due(c) {
			continue
		}
		sweep := func(ctx context.Context, e *reconcile.Env) error { return kind.Sweep(ctx, e.Op) }
		change := reconcile.Change{Phase: reconcile.APIReady, Apply: sweep}
		if r.ReportsDrift {
			change.Drift = "it still has parts of a deleted " + kind.Noun
		}
		plan = append(plan, change)
	}
	return plan, nil
}
