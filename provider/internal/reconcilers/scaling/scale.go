package scaling

import (
	"context"
	"fmt"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/node"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// nodeGroup is the set of nodes that one run manages: all nodes of a cluster, or those of one pool.
type nodeGroup struct {
	// nodes returns the nodes that the run repairs.
	nodes func(*observe.Cluster) []config.Node

	// The other fields describe the nodes that the run adds. They are empty for the cluster's own nodes.

	pool   string
	size   *job.Size
	labels *home.LabelsAndTaints
}

// scaleTo adds or removes nodes until there are count of them.
func (g nodeGroup) scaleTo(ctx context.Context, e *reconcile.Env, count int) error {
	for len(e.Op.Cluster.NodesOf(g.pool)) > count {
		n, err := chooseNodeToRemove(ctx, e.Op.Cluster, e.Op.Cluster.NodesOf(g.pool))
		if err != nil {
			return err
		}
		if err := removeNode(ctx, e.Op, n); err != nil {
			return err
		}
	}
	for len(e.Op.Cluster.NodesOf(g.pool)) < count {
		if err := g.addNode(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// addNode makes one more node, and has it join the cluster.
func (g nodeGroup) addNode(ctx context.Context, e *reconcile.Env) error {
	n := g.nextNode(e.Op.Cluster)
	if err := checkNewNode(e.Op.Cluster, n); err != nil {
		return err
	}
	if err := g.recordNewNode(e.Op, n); err != nil {
		return err
	}

	if err := g.applyLabelsAndTaints(ctx, e.Op.Cluster, n); err != nil {
		return err
	}
	if err := e.Boot.Add(ctx, n, g.size); err != nil {
		return err
	}
	if err := recordJoined(e.Op, n); err != nil {
		return err
	}
	return e.Op.AwaitAPI(ctx)
}

// nextNode describes the node to add. It gets the number that the minikube CLI would give it.
func (g nodeGroup) nextNode(c *observe.Cluster) config.Node {
	last := 1
	for _, n := range c.Nodes {
		if id, err := node.ID(n.Name); err == nil {
			last = max(last, id)
		}
	}

	lacksControlPlane := c.IsHA() && len(config.ControlPlanes(c.ClusterConfig)) < options.HANodes
	return config.Node{
		Name:              node.Name(last + 1),
		Port:              c.APIServerPort,
		Worker:            true,
		ControlPlane:      g.pool == "" && lacksControlPlane,
		KubernetesVersion: c.KubernetesConfig.KubernetesVersion,
		ContainerRuntime:  c.KubernetesConfig.ContainerRuntime,
	}
}

// checkNewNode fails when the name that the node would get is taken.
func checkNewNode(c *observe.Cluster, n config.Node) error {
	machine := c.Machine(n)
	if c.StateOf(n) != job.Missing || home.Exists(c.Home.ProfilePath(machine)) {
		return fmt.Errorf("%w: the next node would be %q, which exists; remove it", machines.ErrTaken, machine)
	}
	return nil
}

// recordNewNode records that a node is joining, and adds it to its pool and to the profile.
func (g nodeGroup) recordNewNode(h *operation.Handle, n config.Node) error {
	machine := h.Cluster.Machine(n)
	err := h.Store.Update(func(record *home.Record) {
		// A pool may still list the name, if `minikube node delete` took its node.
		record.LeavePools(machine)
		record.Joining = set.Union(record.Joining, []string{machine})
		if g.pool != "" {
			pool := record.Pools[g.pool]
			pool.Nodes = set.Union(pool.Nodes, []string{machine})
		}
	})
	if err != nil {
		return err
	}
	return h.Store.Configure(func(settings *home.Config) error {
		settings.Nodes = append(settings.Nodes, n)
		return nil
	})
}

func recordJoined(h *operation.Handle, n config.Node) error {
	machine := h.Cluster.Machine(n)
	return h.Store.Update(func(record *home.Record) { record.Joining = set.Without(record.Joining, machine) })
}

// prepareFurtherNode is the hook that lets each container node after the first share the first one's claims.
func prepareFurtherNode(ctx context.Context, held boot.HeldNode) error {
	volumes := held.Cluster.Machines.Volumes()
	if volumes == nil || held.Machine == held.Cluster.Name {
		return nil
	}
	return volumes.PrepareFurtherNode(ctx, held.Machine)
}
