package scaling

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Revival prepares the further nodes of a revived cluster as they start.
type Revival struct{}

// Plan is part of reconcile.Reconciler.
func (Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if len(c.Nodes) <= 1 {
		return nil, nil
	}
	return []reconcile.Change{{BeforeKubelet: prepareFurtherNode}}, nil
}
