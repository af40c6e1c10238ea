package scaling

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// planRepairs returns the changes that clean up after lost nodes, and after an interrupted addition or removal.
func (g nodeGroup) planRepairs(c *observe.Cluster) []reconcile.Change {
	eraseLost := reconcile.Change{Input: options.Nodes, Phase: reconcile.AsFound, Apply: g.eraseLostNodes}
	if len(c.Record.Joining) > 0 {
		eraseLost.Needs = reconcile.Live
	}
	return []reconcile.Change{
		eraseLost,
		// With some values of wait, minikube's start would wait for a node that only a repair brings back.
		{Phase: reconcile.AsFound, Apply: g.repairNodes},
		{Phase: reconcile.Running, Apply: g.repairNodes},
	}
}

// eraseLostNodes erases the nodes that are gone or never joined, so that a start has nothing to rebuild. scaleTo adds
// new ones later.
func (g nodeGroup) eraseLostNodes(ctx context.Context, e *reconcile.Env) error {
	countBefore := len(e.Op.Cluster.Nodes)
	for _, n := range g.nodes(e.Op.Cluster) {
		if err := eraseIfLost(ctx, e.Op, n); err != nil {
			return err
		}
	}
	if len(e.Op.Cluster.Nodes) < countBefore {
		return e.Op.Reload(ctx)
	}
	return nil
}

func eraseIfLost(ctx context.Context, h *operation.Handle, n config.Node) error {
	machine := h.Cluster.Machine(n)
	if slices.Contains(h.Cluster.Record.Joining, machine) {
		keep, err := mustKeepJoiningNode(ctx, h.Cluster, n)
		if err != nil {
			return err
		}
		if keep {
			return recordJoined(h, n)
		}
		return eraseNode(ctx, h, n)
	}

	if h.Cluster.StateOf(n) != job.Missing {
		return nil
	}
	if n.ControlPlane {
		return fmt.Errorf("the control plane node %s is gone, and etcd still counts it; replace the cluster", machine)
	}
	return eraseNode(ctx, h, n)
}

// mustKeepJoiningNode decides about a node whose addition was interrupted. It stays if pods may have used it since.
func mustKeepJoiningNode(ctx context.Context, c *observe.Cluster, n config.Node) (bool, error) {
	if c.StateOf(n) == job.Missing {
		return false, nil
	}
	joined, err := c.Machines.Joined(ctx, c.Machine(n))
	if err != nil || !joined {
		return false, err
	}

	// A control plane may have joined as a node and not as a member of etcd. So it is erased if it is known
	// to hold no claim.
	canBeAsked := c.API != nil && c.StateOf(n) == job.Running
	if !n.ControlPlane || !canBeAsked {
		return true, nil
	}
	held, err := claimsOn(ctx, c, c.Machine(n))
	return len(held) > 0, err
}

// repairNodes makes sure that Kubernetes knows each running node and none that is gone, that each has its pool's labels
// and taints, and that its kubelet runs.
func (g nodeGroup) repairNodes(ctx context.Context, e *reconcile.Env) error {
	if e.Op.Cluster.API == nil || e.Boot.Built {
		return nil
	}
	if err := deleteOrphanedNodeObjects(ctx, e.Op); err != nil {
		return err
	}
	if err := undoDrain(ctx, e.Op); err != nil {
		return err
	}

	restartFollows := e.Restarts && !e.Boot.Started
	var notReady []config.Node
	for _, n := range g.nodes(e.Op.Cluster) {
		if e.Op.Cluster.MachineProblem(n) != "" {
			continue
		}
		if err := g.repairNodeObject(ctx, e.Op.Cluster, n); err != nil {
			return err
		}
		if e.Op.Cluster.NodeProblem(n) != "" && !restartFollows {
			notReady = append(notReady, n)
		}
	}
	return boot.RenewKubelets(ctx, e.Op, boot.HalfStopped(ctx, e.Op.Cluster, notReady))
}

// repairNodeObject makes sure that Kubernetes has a running node, with its pool's labels and taints.
func (g nodeGroup) repairNodeObject(ctx context.Context, c *observe.Cluster, n config.Node) error {
	if err := g.applyLabelsAndTaints(ctx, c, n); err != nil {
		return err
	}
	if c.Health.Nodes[c.KubeName(n)] != nil {
		return nil
	}
	// A kubelet registers its node only when it starts.
	return boot.RestartKubelet(ctx, c, n)
}
