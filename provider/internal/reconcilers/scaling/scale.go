package scaling

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/node"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// scale returns the work that adds or removes nodes until there are count of them.
func (g group) scale(count int) func(context.Context, *reconcile.Env) error {
	pool := g.pool
	return func(ctx context.Context, e *reconcile.Env) (err error) {
		for err == nil && len(e.Op.Cluster.NodesOf(pool)) > count {
			var n config.Node
			if n, err = spareNode(ctx, e.Op.Cluster, e.Op.Cluster.NodesOf(pool)); err == nil {
				err = remove(ctx, e.Op, n)
			}
		}
		for err == nil && len(e.Op.Cluster.NodesOf(pool)) < count {
			err = g.add(ctx, e)
		}
		return err
	}
}

// nextNode numbers a node as the minikube CLI would.
func nextNode(c *observe.Cluster) config.Node {
	last := 1
	for _, n := range c.Nodes {
		if id, err := node.ID(n.Name); err == nil {
			last = max(last, id)
		}
	}
	settings := c.KubernetesConfig
	return config.Node{
		Name: node.Name(last + 1), Port: c.APIServerPort, Worker: true,
		KubernetesVersion: settings.KubernetesVersion, ContainerRuntime: settings.ContainerRuntime,
	}
}

func (g group) add(ctx context.Context, e *reconcile.Env) error {
	pool := g.pool
	n := nextNode(e.Op.Cluster)
	n.ControlPlane = pool == "" && e.Op.Cluster.IsHA() && len(config.ControlPlanes(e.Op.Cluster.ClusterConfig)) < options.HANodes
	machine := e.Op.Cluster.Machine(n)
	if e.Op.Cluster.StateOf(n) != job.Missing || home.Exists(e.Op.Cluster.Home.ProfilePath(machine)) {
		return fmt.Errorf("%w: the next node would be %q, which exists; remove it", machines.ErrTaken, machine)
	}
	return step.Run(ctx,
		step.Result(ipam.CheckNode(e.Op.Cluster, n)),
		e.Op.Store.Note(func(r *home.Record) {
			// A pool may still list the name, if `minikube node delete` took its node.
			r.LeavePools(machine)
			if r.Joining = set.Union(r.Joining, []string{machine}); pool != "" {
				r.Pools[pool].Nodes = set.Union(r.Pools[pool].Nodes, []string{machine})
			}
		}),
		e.Op.Store.Edit(func(c *home.Config) { c.Nodes = append(c.Nodes, n) }),
		func(ctx context.Context) error { return g.markNode(ctx, e, n) },
		func(ctx context.Context) error { return e.Boot.Add(ctx, n, g.size) },
		joined(e.Op, machine),
		e.Op.AwaitAPI,
	)
}

func remove(ctx context.Context, h *operation.Handle, n config.Node) error {
	if err := drainNode(ctx, h, h.Cluster.Machine(n)); err != nil {
		return err
	}
	if err := erase(ctx, h, n); err != nil {
		return err
	}
	return forgetDeparted(ctx, h)
}

// erase removes a node's machine and takes it out of the profile. Kubernetes need not be up.
func erase(ctx context.Context, h *operation.Handle, n config.Node) error {
	machine := h.Cluster.Machine(n)
	h.Cluster.Log.Status("Removing the node " + machine)
	return step.Run(ctx,
		step.On(machine, h.Cluster.Machines.Remove),
		step.Local(func() error { return os.RemoveAll(h.Cluster.Home.MachinePath(machine)) }),
		h.Store.Edit(func(c *home.Config) {
			c.Nodes = slices.DeleteFunc(c.Nodes, func(other config.Node) bool { return other.Name == n.Name })
		}),
		h.Store.Note(func(r *home.Record) {
			r.LeavePools(machine)
			if r.Joining, r.Unstarted = set.Without(r.Joining, machine), set.Without(r.Unstarted, machine); r.Draining == machine {
				r.Draining = ""
			}
		}),
	)
}

// forgetDeparted removes from Kubernetes the cluster's nodes that neither the profile nor the driver has.
func forgetDeparted(ctx context.Context, h *operation.Handle) error {
	for _, name := range set.Without(slices.Sorted(maps.Keys(h.Cluster.Health.Nodes)), h.Cluster.MachineNames(h.Cluster.Nodes)...) {
		if !h.Cluster.Owns(name) || h.Cluster.Machines.State(name) != job.Missing {
			continue
		}
		if err := h.Cluster.API.DeleteNode(ctx, name); err != nil {
			return fmt.Errorf("removing the node %s from Kubernetes: %w", name, err)
		}
		h.Amend(func(c *observe.Cluster) {
			health := *c.Health
			health.Nodes, c.Health = maps.Clone(health.Nodes), &health
			delete(health.Nodes, name)
		})
	}
	return nil
}
