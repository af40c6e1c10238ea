package snapshot

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Staging is the reconciler that removes the staging folders of a Restore that was interrupted.
type Staging struct{}

// Plan is part of reconcile.Reconciler.
func (Staging) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Record.Staging == nil {
		return nil, nil
	}
	remove := func(ctx context.Context, e *reconcile.Env) error { return claims.RemoveStaging(ctx, e.Op) }
	return []reconcile.Change{{Phase: reconcile.APIReady, Apply: remove}}, nil
}
