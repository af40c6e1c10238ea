package health

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Pool starts those nodes of a pool that are down, and waits until all are usable.
type Pool struct{ Spec *spec.Pool }

// Plan is part of reconcile.Reconciler.
func (r Pool) Plan(context.Context, *observe.Cluster) ([]reconcile.Change, error) {
	return []reconcile.Change{
		{Phase: reconcile.AsFound, Apply: reachAPI},
		{Phase: reconcile.Start, Apply: r.start},
		{Phase: reconcile.Confirm, Apply: r.confirm},
		{Phase: reconcile.Usable, Apply: r.awaitWorkloads},
	}, nil
}

func reachAPI(ctx context.Context, e *reconcile.Env) error {
	if err := boot.Unpause(ctx, e.Op); err != nil {
		return err
	}
	return e.Op.AwaitAPI(ctx)
}

func (r Pool) start(ctx context.Context, e *reconcile.Env) error {
	return e.Boot.StartNodes(ctx, r.Spec.Nodes(e.Op.Cluster))
}

func (r Pool) confirm(ctx context.Context, e *reconcile.Env) error {
	return e.Boot.AwaitUsable(ctx, r.Spec.Nodes(e.Op.Cluster))
}

// awaitWorkloads waits for the pods that the start of a node has restarted.
func (Pool) awaitWorkloads(ctx context.Context, e *reconcile.Env) error {
	if !e.Boot.StartedNode {
		return nil
	}
	return boot.AwaitWorkloads(ctx, e.Op, kube.Comeback{Unlisted: true})
}
