package kubectl

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Revival renews the context of a revived cluster, whose API server may have another port now.
type Revival struct{}

// Plan is part of reconcile.Reconciler.
func (Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Access == nil {
		return nil, nil
	}
	merge := func(_ context.Context, e *reconcile.Env) error { return mergeContext(e.Op, nil) }
	return []reconcile.Change{
		{Phase: reconcile.Running, Apply: merge},
		{Phase: reconcile.Running, Apply: warnOfProxy},
	}, nil
}
