package hardware

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Revival gives a revived cluster the containers that it lacks.
type Revival struct{ Target spec.Target }

// Plan is part of reconcile.Reconciler.
func (r Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if !c.HasContainerNodes() {
		return nil, nil
	}
	plan := planUpkeep(r.Target)
	if lacksContainers(c, c.Nodes) {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Live, Apply: r.recreateLost})
	}
	return append(plan, planInsecureRegistries(c)...), nil
}

func (Revival) recreateLost(ctx context.Context, e *reconcile.Env) error {
	lost := withoutContainer(e.Op.Cluster, e.Op.Cluster.Nodes)
	return recreateContainers(ctx, e.Op, lost, nil)
}
