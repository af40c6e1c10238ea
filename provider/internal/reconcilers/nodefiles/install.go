package nodefiles

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// installNodeConfig installs a node configuration on those of the nodes that lack it, and reports whether any did.
func installNodeConfig(
	ctx context.Context, c *observe.Cluster, nodeConfig *home.NodeConfig, nodes []string,
) (changed bool, err error) {
	b := newBundle(c.Profile, nodeConfig)
	outdated, err := b.outdatedNodes(ctx, c.Machines, nodes)
	if err != nil || len(outdated) == 0 {
		return false, err
	}
	c.Log.Status("Putting files, certificates and registries on the nodes")
	return true, b.install(ctx, c.Machines, outdated)
}

// configureRunningNodes gives the running nodes the profile's node configuration. The others get it when they start.
func (r Cluster) configureRunningNodes(ctx context.Context, e *reconcile.Env) error {
	// When a first start fails, minikube removes the profile's folder, with our file, before it tries again.
	if e.Boot.Built && !e.Op.Cluster.HasNodeConfig() {
		if err := r.stageNodeConfig(ctx, e); err != nil {
			return err
		}
	}
	nodeConfig, err := e.Op.Cluster.NodeConfig()
	if err != nil || !e.Op.Cluster.HasNodeConfig() {
		return err
	}

	// The addresses of the registries that did connect are saved even if another has failed.
	connectErr := connectRegistries(ctx, e.Op.Cluster, nodeConfig)
	saveErr := e.Op.Cluster.SaveNodeConfig(nodeConfig)
	if connectErr != nil || saveErr != nil {
		return errors.Join(connectErr, saveErr)
	}

	changed, err := installNodeConfig(ctx, e.Op.Cluster, nodeConfig, e.Op.Cluster.RunningMachines())
	if err != nil {
		return err
	}
	allNodesHaveIt := len(e.Op.Cluster.RunningMachines()) == len(e.Op.Cluster.Nodes)

	if changed && e.Op.Cluster.HasKubernetes() {
		if err := awaitComponents(ctx, e.Op, r.Spec.Values[options.Files]); err != nil {
			return err
		}
	}
	if e.Op.Cluster.HasKubernetes() {
		if err := publishRegistry(ctx, e.Op.Cluster.API, nodeConfig); err != nil {
			return err
		}
	}

	// An empty configuration is kept only for as long as a node may still have something to remove.
	if nodeConfig.Empty() && allNodesHaveIt {
		return e.Op.Cluster.ForgetNodeConfig()
	}
	return nil
}

// Uninstall removes the node configuration from a machine that outlives its cluster, as with the ssh and none drivers.
// If the machine does not answer, it only warns.
func Uninstall(ctx context.Context, c *observe.Cluster) error {
	machineStays := driver.IsSSH(c.Driver) || driver.IsNone(c.Driver)
	if c.Config == nil || !c.HasNodeConfig() || !machineStays {
		return nil
	}
	if _, err := installNodeConfig(ctx, c, &home.NodeConfig{}, []string{c.Name}); err != nil {
		c.Log.Warning(fmt.Sprintf("The files and certificates may stay on the machine: %v", err))
	}
	return nil
}
