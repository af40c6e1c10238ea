package hardware

import (
	"context"
	_ "embed"
	"path"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// sizeOf returns the limits that a node's container is to have.
func sizeOf(c *observe.Cluster, n config.Node) job.Size {
	size, limited := job.Size{CPUs: c.CPUs, Memory: c.Memory}, c.Record.LimitsCPUs
	if pool := c.Record.Pools[c.PoolOf(n)]; pool != nil {
		size, limited = job.Size{CPUs: pool.CPUs, Memory: pool.Memory}, pool.LimitsCPUs
	}
	if !limited && c.Machines.Traits().IgnoresCPUs {
		size.CPUs = 0
	}
	return size
}

// limitInPlace gives the nodes' containers their size. It returns the nodes that need a new container for that.
func limitInPlace(ctx context.Context, c *observe.Cluster, nodes []config.Node) ([]config.Node, error) {
	var unfit []config.Node
	for _, n := range nodes {
		if c.StateOf(n) == job.Missing || c.StateOf(n) == job.Removed {
			continue
		}
		c.Log.Status("Resizing the node " + c.Machine(n))
		if err := c.Machines.Volumes().Limit(ctx, c.Machine(n), sizeOf(c, n)); err != nil {
			c.Log.Notef("the node %s needs a new container: %v", c.Machine(n), err)
			unfit = append(unfit, n)
		}
	}
	return unfit, context.Cause(ctx)
}

// recreate makes new containers for the nodes, which minikube has yet to start. inputs are the Cluster resource's,
// or nil in a run that does not know them.
func recreate(ctx context.Context, h *operation.Handle, nodes []config.Node, inputs options.Values) error {
	if len(nodes) == 0 {
		return nil
	}
	if err := checkLostNetwork(ctx, h.Cluster, inputs); err != nil {
		return err
	}
	if err := ipam.CheckAddresses(ctx, h.Cluster, nodes); err != nil {
		return err
	}
	for _, n := range nodes {
		if err := hostpaths.Note(ctx, h, machines.InStop); err != nil {
			return err
		}
		if err := h.Cluster.Machines.Volumes().Recreate(ctx, n, sizeOf(h.Cluster, n)); err != nil {
			return err
		}
		if err := h.Reload(ctx); err != nil {
			return err
		}
	}
	return nil
}

// lost returns those of the nodes whose container was removed, while their volume is still there.
func lost(c *observe.Cluster, nodes []config.Node) []config.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n config.Node) bool { return c.StateOf(n) != job.Removed })
}

// lacksContainers reports whether one of the nodes has no container, or any node has a new one that never started.
func lacksContainers(c *observe.Cluster, nodes []config.Node) bool {
	return len(lost(c, nodes)) > 0 || len(c.Record.Unstarted) > 0
}

// resize gives the cluster's own nodes their size. If that takes a new container, it stops the cluster first.
func (r Cluster) resize(ctx context.Context, e *reconcile.Env) error {
	unfit, err := limitInPlace(ctx, e.Op.Cluster, e.Op.Cluster.NodesOf(""))
	if err != nil || len(unfit) == 0 {
		return err
	}
	if err := boot.Stop(ctx, e.Op); err != nil {
		return err
	}
	return recreate(ctx, e.Op, unfit, r.Spec.Values)
}

func (r Cluster) recreateAll(ctx context.Context, e *reconcile.Env) error {
	return recreate(ctx, e.Op, e.Op.Cluster.Nodes, r.Spec.Values)
}

func (r Cluster) recreateLost(ctx context.Context, e *reconcile.Env) error {
	return recreate(ctx, e.Op, lost(e.Op.Cluster, e.Op.Cluster.Nodes), r.Spec.Values)
}

func renewRuntime(ctx context.Context, e *reconcile.Env) error {
	return e.Op.Jobs.Do(ctx, job.Job{Kind: job.RenewRuntime}, nil)
}

// settle clears up after an interruption. A new container that is whole may have been used since, and stays.
func settle(ctx context.Context, h *operation.Handle, interrupted bool) error {
	volumes := h.Cluster.Machines.Volumes()
	return step.If(interrupted || volumes.Unsettled(), volumes.KeepRecreated, h.Reload)(ctx)
}

func dropSpares(ctx context.Context, e *reconcile.Env) error {
	return step.If(e.Op.Cluster.Machines.Volumes().Unsettled(), e.Op.Cluster.Machines.Volumes().KeepRecreated, e.Op.Reload)(ctx)
}

func putSparesBack(ctx context.Context, e *reconcile.Env) error {
	return step.If(e.Op.Cluster.Machines.Volumes().Unsettled(), e.Op.Cluster.Machines.Volumes().RestoreSpares, e.Op.Reload)(ctx)
}

func guardHostPaths(ctx context.Context, e *reconcile.Env) error {
	for _, machine := range e.Op.Cluster.RunningMachines() {
		if err := e.Op.Cluster.Machines.Volumes().KeepHostPaths(ctx, machine); err != nil {
			return err
		}
	}
	return nil
}

//go:embed retire.sh
var retireScript string

// retireRegistries takes containerd's leave to pull without TLS away, which minikube only ever gives.
func retireRegistries(ctx context.Context, e *reconcile.Env) error {
	args := []string{linked.RegistryFolder}
	for _, registry := range e.Op.Cluster.InsecureRegistry {
		args = append(args, path.Clean(strings.TrimPrefix(strings.TrimPrefix(registry, "http://"), "https://")))
	}
	for _, machine := range e.Op.Cluster.RunningMachines() {
		if _, err := e.Op.Cluster.Machines.Shell(ctx, machine, retireScript, args...); err != nil {
			return err
		}
	}
	return nil
}
