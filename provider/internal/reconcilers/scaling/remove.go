package scaling

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// chooseNodeToRemove returns the newest worker that holds no claim's data.
func chooseNodeToRemove(ctx context.Context, c *observe.Cluster, nodes []config.Node) (config.Node, error) {
	refusal := fmt.Errorf("the cluster has %d control planes, which can't be removed; "+
		"set nodes to at least %[1]d", len(nodes))
	for _, n := range slices.Backward(nodes) {
		if n.ControlPlane {
			continue
		}
		held, err := claimsOn(ctx, c, c.Machine(n))
		if err != nil {
			return config.Node{}, err
		}
		if len(held) == 0 {
			return n, nil
		}
		refusal = fmt.Errorf("the node %s holds the data of the volume claims %s; "+
			"delete them or move their data first, or keep the node", c.Machine(n), strings.Join(held, ", "))
	}
	return config.Node{}, refusal
}

// removeNode drains a node, erases it, and removes it from Kubernetes.
func removeNode(ctx context.Context, h *operation.Handle, n config.Node) error {
	if err := drainNode(ctx, h, h.Cluster.Machine(n)); err != nil {
		return err
	}
	if err := eraseNode(ctx, h, n); err != nil {
		return err
	}
	return deleteOrphanedNodeObjects(ctx, h)
}

// eraseNode removes a node's machine and takes it out of the profile. Kubernetes need not be up.
func eraseNode(ctx context.Context, h *operation.Handle, n config.Node) error {
	machine := h.Cluster.Machine(n)
	h.Cluster.Log.Status("Removing the node " + machine)
	if err := h.Cluster.Machines.Remove(ctx, machine); err != nil {
		return err
	}
	if err := os.RemoveAll(h.Cluster.Home.MachinePath(machine)); err != nil {
		return err
	}

	err := h.Store.Configure(func(settings *home.Config) error {
		settings.Nodes = slices.DeleteFunc(settings.Nodes, func(other config.Node) bool { return other.Name == n.Name })
		return nil
	})
	if err != nil {
		return err
	}
	return h.Store.Update(func(record *home.Record) {
		record.LeavePools(machine)
		record.Joining = set.Without(record.Joining, machine)
		record.Unstarted = set.Without(record.Unstarted, machine)
		if record.Draining == machine {
			record.Draining = ""
		}
	})
}

// deleteOrphanedNodeObjects removes from Kubernetes the cluster's nodes that neither the profile nor the driver has.
func deleteOrphanedNodeObjects(ctx context.Context, h *operation.Handle) error {
	inKubernetes := slices.Sorted(maps.Keys(h.Cluster.Health.Nodes))
	inProfile := h.Cluster.MachineNames(h.Cluster.Nodes)
	for _, name := range set.Without(inKubernetes, inProfile...) {
		if !h.Cluster.Owns(name) || h.Cluster.Machines.State(name) != job.Missing {
			continue
		}
		if err := h.Cluster.API.DeleteNode(ctx, name); err != nil {
			return fmt.Errorf("removing the node %s from Kubernetes: %w", name, err)
		}

		h.Amend(func(c *observe.Cluster) {
			// Earlier observations share the health and its map, so both are copied.
			health := *c.Health
			health.Nodes = maps.Clone(health.Nodes)
			delete(health.Nodes, name)
			c.Health = &health
		})
	}
	return nil
}

// RemovePool drains and removes a pool's nodes, whatever state the cluster is in.
func RemovePool(ctx context.Context, h *operation.Handle, name string) error {
	nodes := h.Cluster.NodesOf(name)
	if len(nodes) > 0 && shouldServeAPI(h.Cluster) {
		if err := h.AwaitAPI(ctx); err != nil {
			return err
		}
	}

	for _, n := range slices.Backward(nodes) {
		if err := removeNode(ctx, h, n); err != nil {
			return err
		}
	}
	if err := h.Store.Update(func(record *home.Record) { delete(record.Pools, name) }); err != nil {
		return err
	}
	return deleteOrphanedNodeObjects(ctx, h)
}

// shouldServeAPI reports whether the first node is in a state in which its API server can be expected to answer.
func shouldServeAPI(c *observe.Cluster) bool {
	return c.FirstNodeRuns() && c.Status != observe.Paused && !slices.Contains(c.Record.Unstarted, c.Name)
}
