package addons

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Revival waits until the load balancer of a revived cluster works again.
type Revival struct{}

// Plan is part of reconcile.Reconciler.
func (Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if !hasBalancer(c) {
		return nil, nil
	}
	return []reconcile.Change{{Phase: reconcile.Usable, Apply: awaitBalancer}}, nil
}
