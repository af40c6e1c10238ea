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
		if e.StateOf(n) == job.Missing || e.StateOf(n) == job.Removed {
			continue
		}
		e.Log.Status("Resizing the node " + e.Machine(n))
		if err := e.Machines.Volumes().Limit(ctx, e.Machine(n), sizeOf(e.Cluster, n)); err != nil {
			e.Log.Notef("the node %s needs a new container: %v", e.Machine(n), err)
			unfit = append(unfit, n)
		}
	}
	stop := step.If(len(unfit) > 0 && e.Spec.Pool == nil, step.On(e.Handle, boot.Stop))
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
	if err := ipam.CheckAddresses(ctx, e.Cluster, nodes); err != nil {
		return err
	}
	for _, n := range nodes {
		err := step.Run(ctx,
			func(ctx context.Context) error { return hostpaths.Note(ctx, e.Handle, machines.InStop) },
			func(ctx context.Context) error { return e.Machines.Volumes().Remake(ctx, n, sizeOf(e.Cluster, n)) },
			e.Reload,
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func resizeMembers(ctx context.Context, e *reconcile.Env) error { return resize(ctx, e, e.NodesOf("")) }

func remakeAll(ctx context.Context, e *reconcile.Env) error { return remake(ctx, e, e.Nodes) }

func remakeLost(ctx context.Context, e *reconcile.Env) error {
	return remake(ctx, e, slices.DeleteFunc(e.Spec.Nodes(e.Cluster), func(n config.Node) bool { return e.StateOf(n) != job.Removed }))
}

func renewRuntime(ctx context.Context, e *reconcile.Env) error {
	return e.Jobs.Do(ctx, job.Job{Kind: job.RenewRuntime}, nil)
}

// settle clears up after an interruption. A new container that is whole may have been used since, and stays.
func settle(ctx context.Context, e *reconcile.Env) error {
	volumes := e.Machines.Volumes()
	return step.If(e.Spec.Interrupted || volumes.Unsettled(), volumes.Keep, e.Reload)(ctx)
}

func dropSpares(ctx context.Context, e *reconcile.Env) error {
	return step.If(e.Machines.Volumes().Unsettled(), e.Machines.Volumes().Keep, e.Reload)(ctx)
}

func putSparesBack(ctx context.Context, e *reconcile.Env) error {
	return step.If(e.Machines.Volumes().Unsettled(), e.Machines.Volumes().PutBack, e.Reload)(ctx)
}

func guardHostPaths(ctx context.Context, e *reconcile.Env) error {
	for _, machine := range e.RunningMachines() {
		if err := e.Machines.Volumes().GuardHostPaths(ctx, machine); err != nil {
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
	for _, registry := range e.InsecureRegistry {
		args = append(args, path.Clean(strings.TrimPrefix(strings.TrimPrefix(registry, "http://"), "https://")))
	}
	for _, machine := range e.RunningMachines() {
		if _, err := e.Machines.Shell(ctx, machine, retireScript, args...); err != nil {
			return err
		}
	}
	return nil
}
