package nodefiles

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// StartingNodes gives each node that starts the configuration that the profile has, and changes none of it.
type StartingNodes struct{}

// Plan is part of reconcile.Reconciler.
func (StartingNodes) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	return planStartingNodes(c), nil
}

func planStartingNodes(c *observe.Cluster) []reconcile.Change {
	if !c.HasNodeConfig() {
		return nil
	}

	// The file is read before the start, because minikube removes the profile's folder before it tries again.
	nodeConfig, readErr := c.NodeConfig()
	configure := func(ctx context.Context, node boot.HeldNode) error {
		if readErr != nil {
			return readErr
		}
		return configureStartingNode(ctx, node, nodeConfig)
	}
	return []reconcile.Change{{BeforeKubelet: configure}}
}

// configureStartingNode installs the node configuration while minikube waits to start Kubernetes on the node.
func configureStartingNode(ctx context.Context, node boot.HeldNode, nodeConfig *home.NodeConfig) error {
	c := node.Cluster
	// A registry that is gone must not keep a node from starting. The cluster's own update reports it.
	if err := connectRegistries(ctx, c, nodeConfig); err != nil {
		c.Log.Notef("connecting the registries: %v", err)
	}
	if err := c.SaveNodeConfig(nodeConfig); err != nil {
		return err
	}
	_, err := installNodeConfig(ctx, c, nodeConfig, []string{node.Machine})
	return err
}
