package ingress

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec"
)

// Reconciler removes the controllers that were deleted while the cluster was stopped.
type Reconciler struct{}

// Plan is part of reconcile.Reconciler.
func (Reconciler) Plan(_ context.Context, s *spec.Spec, c *observe.Cluster) ([]reconcile.Change, error) {
	if !s.Declared() || len(c.Record.RetiredIngress) == 0 {
		return nil, nil
	}
	return []reconcile.Change{{Drift: "it has an ingress controller that was deleted", Phase: reconcile.APIReady, Apply: withdrawRetired}}, nil
}

func withdrawRetired(ctx context.Context, e *reconcile.Env) error {
	for _, token := range e.Record.RetiredIngress {
		if err := withdraw(ctx, e.API, token); err != nil {
			return err
		}
	}
	return e.Store.Update(func(r *home.Record) { r.RetiredIngress = nil })
}
