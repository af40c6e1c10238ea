package hardware

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// planUpkeep returns the changes that every kind of run makes to containers.
func planUpkeep(target spec.Target) reconcile.Plan {
	cleanUp := func(ctx context.Context, e *reconcile.Env) error {
		return cleanUpContainers(ctx, e.Op, target.Interrupted)
	}
	return reconcile.Plan{
		{Phase: reconcile.Machines, Apply: cleanUp},
		{Phase: reconcile.APIReady, Apply: keepHostPaths},
	}
}

// cleanUpContainers leaves each node with one container after an interrupted run. A new container that is complete
// stays, since it may have been used. An incomplete one gives way to the node's spare.
func cleanUpContainers(ctx context.Context, h *operation.Handle, interrupted bool) error {
	volumes := h.Cluster.Machines.Volumes()
	if !interrupted && !volumes.Unsettled() {
		return nil
	}
	if err := volumes.KeepRecreated(ctx); err != nil {
		return err
	}
	return h.Reload(ctx)
}

// keepHostPaths sets each running node up to keep, across a stop, what pods write outside its volume.
func keepHostPaths(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	for _, machine := range c.RunningMachines() {
		if err := c.Machines.Volumes().KeepHostPaths(ctx, machine); err != nil {
			return err
		}
	}
	return nil
}
