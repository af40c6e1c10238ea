package hardware

import (
	"context"
	_ "embed"
	"path"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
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

// resize gives the nodes their size as they are, or else a new container.
func resize(ctx context.Context, e *reconcile.Env, nodes []config.Node) error {
	var unfit []config.Node
	for _, n := range nodes {
		if e.Op.Cluster.StateOf(n) == job.Missing || e.Op.Cluster.StateOf(n) == job.Removed {
			continue
		}
		e.Op.Cluster.Log.Status("Resizing the node " + e.Op.Cluster.Machine(n))
		if err := e.Op.Cluster.Machines.Volumes().Limit(ctx, e.Op.Cluster.Machine(n), sizeOf(e.Op.Cluster, n)); err != nil {
			e.Op.Cluster.Log.Notef("the node %s needs a new container: %v", e.Op.Cluster.Machine(n), err)
			unfit = append(unfit, n)
		}
	}
	stop := step.If(len(unfit) > 0 && e.Spec.Pool == nil, step.On(e.Op, boot.Stop))
	return step.Run(ctx, context.Cause, stop, func(ctx context.Context) error { return remake(ctx, e, unfit) })
}

// remake makes the nodes' new containers. minikube has yet to start them.
func remake(ctx context.Context, e *reconcile.Env, nodes []config.Node) error {
	if len(nodes) == 0 {
		return nil
	}
	if err := checkLostNetwork(ctx, e); err != nil {
		return err
	}
	if err := ipam.CheckAddresses(ctx, e.Op.Cluster, nodes); err != nil {
		return err
	}
	for _, n := range nodes {
		err := step.Run(ctx,
			func(ctx context.Context) error { return hostpaths.Note(ctx, e.Op, machines.InStop) },
			func(ctx context.Context) error {
				return e.Op.Cluster.Machines.Volumes().Recreate(ctx, n, sizeOf(e.Op.Cluster, n))
			},
			e.Op.Reload,
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func resizeMembers(ctx context.Context, e *reconcile.Env) error {
	return resize(ctx, e, e.Op.Cluster.NodesOf(""))
}

func remakeAll(ctx context.Context, e *reconcile.Env) error {
	return remake(ctx, e, e.Op.Cluster.Nodes)
}

func remakeLost(ctx context.Context, e *reconcile.Env) error {
	return remake(ctx, e, slices.DeleteFunc(e.Spec.Nodes(e.Op.Cluster), func(n config.Node) bool { return e.Op.Cluster.StateOf(n) != job.Removed }))
}

func renewRuntime(ctx context.Context, e *reconcile.Env) error {
	return e.Op.Jobs.Do(ctx, job.Job{Kind: job.RenewRuntime}, nil)
}

// settle clears up after an interruption. A new container that is whole may have been used since, and stays.
func settle(ctx context.Context, e *reconcile.Env) error {
	volumes := e.Op.Cluster.Machines.Volumes()
	return step.If(e.Spec.Interrupted || volumes.Unsettled(), volumes.KeepRecreated, e.Op.Reload)(ctx)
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
