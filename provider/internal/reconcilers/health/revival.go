package health

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Revival starts or stops a cluster after a failed change was taken back.
type Revival struct{ Target spec.Target }

// Plan is part of reconcile.Reconciler.
func (r Revival) Plan(context.Context, *observe.Cluster) ([]reconcile.Change, error) {
	plan := []reconcile.Change{
		{Phase: reconcile.Start, Apply: startCluster},
		{Phase: reconcile.Confirm, Apply: confirmRevived},
	}
	if !r.Target.Running {
		plan = append(plan, reconcile.Change{Phase: reconcile.Done, Apply: stop})
	}
	return plan, nil
}

func confirmRevived(ctx context.Context, e *reconcile.Env) error { return e.Boot.ConfirmCluster(ctx) }

func stop(ctx context.Context, e *reconcile.Env) error { return boot.Stop(ctx, e.Op) }
