package workflow

import (
	"cmp"
	"context"
	"errors"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/addons"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
)

// ApplyPool creates a pool, or brings it from any state to its inputs.
func ApplyPool(ctx context.Context, site *observe.Site, ref observe.Ref, pool spec.Pool, request operation.Request) (*observe.Cluster, error) {
	return operation.Run(ctx, site, "pool", ref, request, func(h *operation.Handle) error {
		if err := h.ExaminePresent(ctx); err != nil {
			return err
		}
		s := spec.ForPool(h.Cluster, pool, h.Owner, nil)
		plan, err := Loop.Plan(ctx, s, h.Cluster)
		if err := cmp.Or(err, plan.Check(ctx)); err != nil {
			return err
		}
		return Loop.Run(ctx, h, s, plan, nil)
	})
}

// DeletePool drains and removes a pool's nodes. A cluster that is gone has none.
func DeletePool(ctx context.Context, site *observe.Site, ref observe.Ref, name string, request operation.Request) error {
	if name == "" || ref.ID == "" {
		return errors.New("without a name and a clusterId there is no telling which nodes are the pool's")
	}
	_, err := operation.Run(ctx, site, "pool-delete", ref, request, func(h *operation.Handle) error {
		if err := h.Examine(ctx); err != nil || h.Cluster.Presence != observe.Present {
			return err
		}
		if err := scaling.RemovePool(ctx, h, spec.PoolName(h.Cluster, name, h.Owner)); err != nil {
			return err
		}
		return addons.RestoreProvisioner(ctx, h)
	})
	return err
}
