package snapshot

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// TempFile is the reconciler that removes the temporary file of a save that was interrupted.
type TempFile struct{}

// Plan is part of reconcile.Reconciler.
func (TempFile) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Record.SnapshotTempFile == "" {
		return nil, nil
	}
	remove := func(ctx context.Context, e *reconcile.Env) error {
		RemoveTempFile(c)
		if err := e.Op.Cluster.Machines.Volumes().RemoveTemporary(ctx); err != nil {
			return err
		}
		return e.Op.Store.Update(forgetDraft)
	}
	return []reconcile.Change{{Phase: reconcile.Host, Apply: remove}}, nil
}

// Staging is the reconciler that removes the staging folders of a Restore that was interrupted.
type Staging struct{}

// Plan is part of reconcile.Reconciler.
func (Staging) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Record.Staging == nil {
		return nil, nil
	}
	tidy := func(ctx context.Context, e *reconcile.Env) error { return claims.Tidy(ctx, e.Op) }
	return []reconcile.Change{{Phase: reconcile.APIReady, Apply: tidy}}, nil
}
