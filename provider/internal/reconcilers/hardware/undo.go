package hardware

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// undoableValues returns the last working value of each input whose change to the machines can still be undone.
func undoableValues(c *observe.Cluster) options.Values {
	values := options.Values{}
	for name, value := range c.Record.LastWorking {
		if c.MachineChange(options.Named(name)) != 0 {
			values[name] = value
		}
	}
	return values
}

// commitChanges drops what was kept in order to undo a change: the last working values, and the spare containers.
func commitChanges(ctx context.Context, h *operation.Handle) error {
	if old := undoableValues(h.Cluster); len(old) > 0 {
		err := h.Store.Update(func(record *home.Record) {
			for name := range old {
				delete(record.LastWorking, name)
			}
		})
		if err != nil {
			return err
		}
	}
	return dropSpares(ctx, h)
}

// undoChanges returns the nodes to the last values that worked. The inputs stay pending, so the next run tries again.
func (r Cluster) undoChanges(ctx context.Context, e *reconcile.Env) error {
	e.Op.Cluster.Log.Status("Putting the nodes back as they were")
	if err := r.rollBack(ctx, e); err != nil {
		return fmt.Errorf("putting the nodes back as they were failed too: %w", err)
	}
	e.Op.FailureNote = "The nodes were put back as they were, with their data."
	return nil
}

func (r Cluster) rollBack(ctx context.Context, e *reconcile.Env) error {
	// If this run has resumed an interrupted change, the spare containers may have that change's values already.
	resumed := len(undoableValues(e.Found)) > 0
	work := rollbackWork{
		renewRuntime: isPending(e.Op.Cluster, options.RuntimeSettings),
		recreate:     isPending(e.Op.Cluster, options.NewContainer) && resumed,
		resize:       isPending(e.Op.Cluster, options.NewLimits),
	}

	err := e.Op.Store.Update(func(record *home.Record) { record.LimitsCPUs = e.Found.Record.LimitsCPUs })
	if err != nil {
		return err
	}
	if err := e.Op.Reload(ctx); err != nil {
		return err
	}
	if err := storeLastWorkingValues(e.Op); err != nil {
		return err
	}

	if err := r.rollBackMachines(ctx, e, work); err != nil {
		return err
	}
	if err := r.Revive(ctx, e.Op, e.Found.Status); err != nil {
		return err
	}
	return commitChanges(ctx, e.Op)
}

// rollbackWork says what the machines need in order to have their old values again, besides their spare containers.
type rollbackWork struct {
	renewRuntime bool
	recreate     bool
	resize       bool
}

// rollBackMachines gives the machines the old values, which the profile has again by now.
func (r Cluster) rollBackMachines(ctx context.Context, e *reconcile.Env, work rollbackWork) error {
	if work.renewRuntime || work.recreate || e.Op.Cluster.Machines.Volumes().Unsettled() {
		if err := boot.Stop(ctx, e.Op); err != nil {
			return err
		}
	}
	if err := restoreSpares(ctx, e.Op); err != nil {
		return err
	}
	if work.renewRuntime {
		if err := renewRuntime(ctx, e); err != nil {
			return err
		}
	}

	switch {
	case work.recreate:
		return r.recreateAll(ctx, e)
	case work.resize:
		return r.resize(ctx, e)
	}
	return nil
}

// storeLastWorkingValues writes the values from before the change back into the profile.
func storeLastWorkingValues(h *operation.Handle) error {
	old := undoableValues(h.Cluster)
	err := h.Store.Configure(func(settings *home.Config) error {
		var failures []error
		for name, value := range old {
			failures = append(failures, settings.Store(options.Named(name), value))
		}
		return errors.Join(failures...)
	})
	if err != nil {
		return err
	}
	return h.Store.Update(func(record *home.Record) {
		for name, value := range old {
			record.Store(options.Named(name), value)
		}
	})
}
