package hardware

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// planAPIPort returns the change that lets a stopped cluster start even if its API server's port has been taken.
func (r Cluster) planAPIPort(c *observe.Cluster) reconcile.Plan {
	if c.Access == nil || c.Machines.Volumes() == nil {
		return nil
	}
	change := reconcile.Change{Phase: reconcile.Stopped, Apply: r.moveAPIPort}
	if r.Spec.Running && c.Access.PortIsTaken {
		change.Warning = "Something else has the API server's port. If it keeps it, the cluster gets another port, " +
			"and so a new kubeconfig"
	}
	return reconcile.Plan{change}
}

// moveAPIPort gives the first node a new container, since a container's ports can't change.
func (r Cluster) moveAPIPort(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	if !c.Machines.Volumes().APIPortStaysTaken(ctx) {
		return context.Cause(ctx)
	}
	return recreateContainers(ctx, e.Op, c.Nodes[:1], r.Spec.Values)
}
