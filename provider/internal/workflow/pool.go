package workflow

import (
	"context"
	"errors"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/addons"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
)

// PreviewPool returns what it takes to bring a pool to its spec, and fails on a change that can't be made.
func PreviewPool(ctx context.Context, s *spec.Pool, c *observe.Cluster) (reconcile.Plan, error) {
	previewed := *s
	previewed.Preview = true
	return planAndCheck(ctx, loops.ForPool(&previewed), c)
}

// ApplyPool creates a pool, or brings it from any state to its inputs.
func ApplyPool(
	ctx context.Context, site *observe.Site, ref observe.Ref, pool spec.PoolInputs, request operation.Request,
) (*observe.Cluster, error) {
	return operation.Run(ctx, site, "pool", ref, request, func(h *operation.Handle) error {
		if err := h.ExaminePresent(ctx); err != nil {
			return err
		}
		return loops.ApplyPool(ctx, h, spec.ResolvePool(h.Cluster, pool, h.Owner, nil))
	})
}

// DeletePool drains and removes a pool's nodes. It does nothing to a cluster that is not present.
func DeletePool(
	ctx context.Context, site *observe.Site, ref observe.Ref, name string, request operation.Request,
) error {
	if name == "" || ref.ID == "" {
		return errors.New("the state lacks the pool's name or its clusterId, " +
			"so the provider can't tell which nodes are the pool's")
	}
	_, err := operation.Run(ctx, site, "pool-delete", ref, request, func(h *operation.Handle) error {
		if err := h.Examine(ctx); err != nil {
			return err
		}
		if h.Cluster.Presence != observe.Present {
			return nil
		}
		if err := scaling.RemovePool(ctx, h, spec.PoolName(h.Cluster, name, h.Owner)); err != nil {
			return err
		}
		return addons.RestoreProvisioner(ctx, h)
	})
	return err
}
