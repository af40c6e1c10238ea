package addons

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Pool keeps the addons working when a pool's nodes come and go.
type Pool struct{}

// Plan is part of reconcile.Reconciler.
func (Pool) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	restore := func(ctx context.Context, e *reconcile.Env) error { return RestoreProvisioner(ctx, e.Op) }
	plan := []reconcile.Change{{Phase: reconcile.APIReady, Apply: restore}}

	if hasBalancer(c) {
		tolerate := func(ctx context.Context, e *reconcile.Env) error {
			return runSpeakerOnTaintedNodes(ctx, e.Op.Cluster)
		}
		plan = append(plan, reconcile.Change{Phase: reconcile.Usable, Apply: tolerate})
	}
	return plan, nil
}
