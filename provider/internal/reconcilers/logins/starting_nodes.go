package logins

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// StartingNodes gives each node that starts the logins of the registries that the cluster's record names.
type StartingNodes struct{}

// Plan is part of reconcile.Reconciler.
func (StartingNodes) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if !c.Record.NodesHaveLogins {
		return nil, nil
	}
	host := &hostLogins{registries: c.Record.RegistryLogins}
	return []reconcile.Change{{BeforeKubelet: installOnStartingNode(host)}}, nil
}

// installOnStartingNode returns the hook that installs the logins, so that a node's first pull already has them.
func installOnStartingNode(host *hostLogins) boot.Hook {
	return func(ctx context.Context, node boot.HeldNode) error {
		wanted, err := host.bundle(ctx)
		if err != nil {
			// A missing login must not keep a cluster from coming back. The cluster's own update is refused for it.
			node.Cluster.Log.Warning(fmt.Sprintf("The node %s gets no new logins. %v", node.Machine, err))
			return context.Cause(ctx)
		}
		_, err = wanted.install(ctx, node.Cluster.Machines, node.Machine)
		return err
	}
}
