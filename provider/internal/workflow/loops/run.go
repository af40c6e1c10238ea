package loops

import (
	"context"
	"errors"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/fromsnapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Build makes a new cluster. restore is nil unless the cluster gets the data of a snapshot.
func Build(ctx context.Context, h *operation.Handle, s *spec.Cluster, restore *fromsnapshot.Restore) error {
	loop := ForCluster(s)
	starter := boot.NewClusterStarter(h, s)
	if restore != nil {
		starter.Seed = restore
		loop.Reconcilers = append(loop.Reconcilers, restore)
	}
	return runCluster(ctx, h, s, loop, starter, nil)
}

// Update changes or heals a cluster in place, with a loop from ForCluster. Once nothing has refused the change, it
// applies claim to the cluster's record. claim may be nil.
func Update(
	ctx context.Context, h *operation.Handle, s *spec.Cluster, loop reconcile.Loop, claim func(*home.Record),
) error {
	plan, err := loop.Plan(ctx, h.Cluster)
	if err != nil {
		return err
	}
	if plan.Needs() == reconcile.Replace {
		return errors.New("the change now needs a new cluster, which the preview did not show; run `pulumi up` again")
	}
	if plan.Due() {
		if err := plan.Check(ctx); err != nil {
			return err
		}
	}
	if err := h.Store.Update(claim); err != nil {
		return err
	}

	if !plan.Due() {
		return updateWithoutChanges(ctx, h, s)
	}
	return runCluster(ctx, h, s, loop, boot.NewClusterStarter(h, s), plan)
}

// updateWithoutChanges stores the inputs that only later starts use, such as waitTimeout.
func updateWithoutChanges(ctx context.Context, h *operation.Handle, s *spec.Cluster) error {
	err := h.Store.Update(func(r *home.Record) {
		r.StartArgs = boot.StartArgs(s.Values)
		if h.Cluster.Status == observe.Running {
			r.Unusable = false
		}
	})
	if err != nil {
		return err
	}
	if !h.Cluster.HasFaultInObjects() || !s.WaitsUntilUsable {
		return nil
	}

	// The wait of an earlier run may have ended just too soon, so the cluster gets a moment more. If the fault stays,
	// the preview has already warned of it.
	h.Timeout = min(h.Timeout, observe.RecoveryTime)
	_ = boot.NewClusterStarter(h, s).AwaitUsable(ctx, h.Cluster.OwnNodes())
	return h.Reload(ctx)
}

// runCluster marks the cluster as unfinished and runs the loop. health.Cluster removes the mark when all is done.
func runCluster(
	ctx context.Context, h *operation.Handle, s *spec.Cluster, loop reconcile.Loop, starter *boot.Starter,
	checked reconcile.Plan,
) error {
	env := &reconcile.Env{Op: h, Boot: starter, Found: h.Cluster}
	h.Timeout = h.Cluster.Site.Library.Effective(s.Values, options.WaitTimeout).Duration()
	err := h.Store.Update(func(r *home.Record) {
		r.Unfinished = true
		r.StartArgs = boot.StartArgs(s.Values)
	})
	if err != nil {
		return err
	}
	return loop.Run(ctx, env, checked)
}

// ApplyPool creates a pool, or brings it from any state to its spec.
func ApplyPool(ctx context.Context, h *operation.Handle, s *spec.Pool) error {
	loop := ForPool(s)
	plan, err := loop.Plan(ctx, h.Cluster)
	if err != nil {
		return err
	}
	if err := plan.Check(ctx); err != nil {
		return err
	}
	env := &reconcile.Env{Op: h, Boot: boot.NewStarter(h, s.Target), Found: h.Cluster}
	return loop.Run(ctx, env, plan)
}

// Revive gives a cluster the status that it had before a failed change, once that change has been taken back.
// Inputs that are pending stay pending, so that the next update tries them again.
func Revive(ctx context.Context, h *operation.Handle, status string) error {
	target := spec.TargetFor(h.Cluster, status)
	env := &reconcile.Env{Op: h, Boot: boot.NewStarter(h, target), Found: h.Cluster}
	return forRevival(target).Run(ctx, env, nil)
}
