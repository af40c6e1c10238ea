package snapshot

import (
	"context"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// TempFile is the reconciler that removes the temporary file of a save that was interrupted.
type TempFile struct{}

// Plan is part of reconcile.Reconciler.
func (TempFile) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Record.SnapshotTempFile == "" {
		return nil, nil
	}
	return []reconcile.Change{{Phase: reconcile.Host, Apply: cleanUpInterruptedSave}}, nil
}

func cleanUpInterruptedSave(ctx context.Context, e *reconcile.Env) error {
	RemoveTempFile(e.Op.Cluster)
	if err := e.Op.Cluster.Machines.Volumes().RemoveTemporary(ctx); err != nil {
		return err
	}
	return e.Op.Store.Update(forgetTempFile)
}

// RemoveTempFile removes the temporary file that a killed save has left, if there is one. A failure is only a warning.
func RemoveTempFile(c *observe.Cluster) {
	if _, err := os.Lstat(c.Record.SnapshotTempFile); err != nil {
		return
	}
	if err := os.Remove(c.Record.SnapshotTempFile); err != nil {
		c.Log.Warning("The temporary file of a snapshot has the cluster's Secrets, and could not be removed: " +
			err.Error())
	}
}

func forgetTempFile(record *home.Record) { record.SnapshotTempFile = "" }
