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
	before := maps.Clone(c.Record.Before)
	maps.DeleteFunc(before, func(name string, _ options.Value) bool { return c.MachineChange(options.Named(name)) == 0 })
	return before
}

// commit gives up the way back.
func commit(ctx context.Context, e *reconcile.Env) error {
	before := revertible(e.Cluster)
	forget := e.Store.Note(func(r *home.Record) {
		for name := range before {
			delete(r.Before, name)
		}
	})
	return step.Run(ctx, step.If(len(before) > 0, forget), step.On(e, dropSpares))
}

// undo returns the nodes to the values from before. Those stay pending, so the next run tries again.
func undo(ctx context.Context, e *reconcile.Env) error {
	e.Log.Status("Putting the nodes back as they were")
	runtime := isPending(e.Cluster, options.RuntimeSettings)
	// Where the run has resumed an interrupted change, the old containers may be that one's.
	anew := isPending(e.Cluster, options.NewContainer) && len(revertible(e.Found)) > 0
	err := step.Run(ctx,
		e.Store.Note(func(r *home.Record) { r.LimitsCPUs = e.Found.Record.LimitsCPUs }),
		e.Reload,
		step.On(e, storeOldValues),
		step.When(func() bool { return runtime || anew || e.Machines.Volumes().Unsettled() }, step.On(e.Handle, boot.Stop)),
		step.On(e, putSparesBack),
		step.If(runtime, step.On(e, renewRuntime)),
		step.If(anew, step.On(e, remakeAll)),
		step.If(!anew && isPending(e.Cluster, options.NewLimits), step.On(e, resizeMembers)),
		e.Revive,
		step.On(e, commit),
	)
	if err != nil {
		return fmt.Errorf("putting the nodes back as they were failed too: %w", err)
	}
	e.Aftermath = "The nodes were put back as they were, with their data."
	return nil
}

func storeOldValues(ctx context.Context, e *reconcile.Env) error {
	before := revertible(e.Cluster)
	err := e.Store.Configure(func(c *home.Config) (err error) {
		for name, value := range before {
			err = errors.Join(err, c.Store(options.Named(name), value))
		}
		return err
	})
	return step.Run(ctx, step.Result(err), e.Store.Note(func(r *home.Record) {
		for name, value := range before {
			r.Store(options.Named(name), value)
		}
	}))
}
