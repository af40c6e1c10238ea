package hardware

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// revertible returns the values to which the machines can go back.
func revertible(c *observe.Cluster) map[string]options.Value {
	before := maps.Clone(c.Record.LastWorking)
	maps.DeleteFunc(before, func(name string, _ options.Value) bool { return c.MachineChange(options.Named(name)) == 0 })
	return before
}

// commit gives up the way back.
func commit(ctx context.Context, e *reconcile.Env) error {
	before := revertible(e.Op.Cluster)
	forget := e.Op.Store.Note(func(r *home.Record) {
		for name := range before {
			delete(r.LastWorking, name)
		}
	})
	return step.Run(ctx, step.If(len(before) > 0, forget), step.On(e, dropSpares))
}

// undo returns the nodes to the values from before. Those stay pending, so the next run tries again.
func (r Cluster) undo(ctx context.Context, e *reconcile.Env) error {
	e.Op.Cluster.Log.Status("Putting the nodes back as they were")
	runtime := isPending(e.Op.Cluster, options.RuntimeSettings)
	// Where the run has resumed an interrupted change, the old containers may be that one's.
	anew := isPending(e.Op.Cluster, options.NewContainer) && len(revertible(e.Found)) > 0
	err := step.Run(ctx,
		e.Op.Store.Note(func(r *home.Record) { r.LimitsCPUs = e.Found.Record.LimitsCPUs }),
		e.Op.Reload,
		step.On(e, storeOldValues),
		step.When(func() bool { return runtime || anew || e.Op.Cluster.Machines.Volumes().Unsettled() }, step.On(e.Op, boot.Stop)),
		step.On(e, putSparesBack),
		step.If(runtime, step.On(e, renewRuntime)),
		step.If(anew, step.On(e, r.recreateAll)),
		step.If(!anew && isPending(e.Op.Cluster, options.NewLimits), step.On(e, r.resize)),
		func(ctx context.Context) error { return r.Revive(ctx, e.Op, e.Found.Status) },
		step.On(e, commit),
	)
	if err != nil {
		return fmt.Errorf("putting the nodes back as they were failed too: %w", err)
	}
	e.Op.FailureNote = "The nodes were put back as they were, with their data."
	return nil
}

func storeOldValues(ctx context.Context, e *reconcile.Env) error {
	before := revertible(e.Op.Cluster)
	err := e.Op.Store.Configure(func(c *home.Config) (err error) {
		for name, value := range before {
			err = errors.Join(err, c.Store(options.Named(name), value))
		}
		return err
	})
	return step.Run(ctx, step.Result(err), e.Op.Store.Note(func(r *home.Record) {
		for name, value := range before {
			r.Store(options.Named(name), value)
		}
	}))
}
