package scaling

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// group is the set of nodes that one run looks after: all nodes of a cluster, or those of one pool.
type group struct {
	// nodes returns the nodes that the run repairs.
	nodes func(*observe.Cluster) []config.Node

	// The other fields describe the nodes that the run adds. They are empty for the cluster's own nodes.

	pool   string
	size   *job.Size
	labels *home.LabelsAndTaints
}

func (g group) planRepairs(c *observe.Cluster) []reconcile.Change {
	lost := reconcile.Change{Input: options.Nodes, Phase: reconcile.AsFound, Apply: g.dropLost}
	if len(c.Record.Joining) > 0 {
		lost.Needs = reconcile.Live
	}
	return []reconcile.Change{
		lost,
		// With some values of wait, minikube's start would wait for a node that only a repair brings back.
		{Phase: reconcile.AsFound, Apply: g.repair},
		{Phase: reconcile.Running, Apply: g.repair},
	}
}

// dropLost erases the nodes that are gone or never joined, so that a start has nothing to rebuild. New ones are added later.
func (g group) dropLost(ctx context.Context, e *reconcile.Env) error {
	before := len(e.Op.Cluster.Nodes)
	for _, n := range g.nodes(e.Op.Cluster) {
		var err error
		switch machine := e.Op.Cluster.Machine(n); {
		case slices.Contains(e.Op.Cluster.Record.Joining, machine):
			err = settleJoiner(ctx, e.Op, n)
		case e.Op.Cluster.StateOf(n) != job.Missing:
		case n.ControlPlane:
			err = fmt.Errorf("the control plane node %s is gone, and etcd still counts it; replace the cluster", machine)
		default:
			err = erase(ctx, e.Op, n)
		}
		if err != nil {
			return err
		}
	}
	return step.If(len(e.Op.Cluster.Nodes) < before, e.Op.Reload)(ctx)
}

// settleJoiner keeps a node whose addition was cut short if pods may have used it since. A control plane
// may have joined as a node and not as a member of etcd, so it goes if it is known to hold no claim.
func settleJoiner(ctx context.Context, h *operation.Handle, n config.Node) (err error) {
	machine, stays := h.Cluster.Machine(n), false
	if h.Cluster.StateOf(n) != job.Missing {
		stays, err = h.Cluster.Machines.Joined(ctx, machine)
	}
	if err == nil && stays && n.ControlPlane && h.Cluster.API != nil && h.Cluster.StateOf(n) == job.Running {
		var claims []string
		claims, err = claimsOn(ctx, h.Cluster, machine)
		stays = len(claims) > 0
	}
	if err != nil || stays {
		return step.Run(ctx, step.Result(err), joined(h, machine))
	}
	return erase(ctx, h, n)
}

func joined(h *operation.Handle, machine string) step.Step {
	return h.Store.Note(func(r *home.Record) { r.Joining = set.Without(r.Joining, machine) })
}

// repair has Kubernetes know exactly the running nodes, with their pools' marks and a kubelet that runs.
func (g group) repair(ctx context.Context, e *reconcile.Env) error {
	if e.Op.Cluster.API == nil || e.Boot.Built {
		return nil
	}
	if err := step.Run(ctx, step.On(e.Op, forgetDeparted), step.On(e.Op, undoDrain)); err != nil {
		return err
	}
	var troubled []config.Node
	for _, n := range g.nodes(e.Op.Cluster) {
		if e.Op.Cluster.MachineTrouble(n) != "" {
			continue
		}
		err := g.markNode(ctx, e, n)
		// A kubelet registers its node only when it starts.
		if err == nil && e.Op.Cluster.Health.Nodes[e.Op.Cluster.KubeName(n)] == nil {
			err = boot.RestartKubelet(ctx, e.Op.Cluster, n)
		}
		if err != nil {
			return err
		} else if e.Op.Cluster.NodeTrouble(n) != "" && (!e.Restarts || e.Boot.Started) {
			troubled = append(troubled, n)
		}
	}
	return boot.RenewKubelets(ctx, e.Op, boot.HalfStopped(ctx, e.Op.Cluster, troubled))
}
