// Package health starts and stops nodes, and waits until they are usable.
package health

import (
	"context"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Cluster keeps a cluster running or stopped, as its spec says.
type Cluster struct{ Spec *spec.Cluster }

// PlanBuild is part of reconcile.Builder.
func (Cluster) PlanBuild(context.Context, *observe.Cluster) []reconcile.Change {
	return []reconcile.Change{{Phase: reconcile.Start, Apply: startCluster}}
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	plan := []reconcile.Change{
		{Phase: reconcile.Host, Apply: saveProfile, Drift: r.drift(c)},
		{Phase: reconcile.AsFound, Apply: r.resume},
		{Phase: reconcile.Start, Apply: startCluster},
		{Phase: reconcile.Confirm, Apply: confirm},
		{Phase: reconcile.Done, Apply: r.finish},
	}
	if !r.Spec.Running {
		return plan, nil
	}

	if boot.NeedsStart(r.Spec.Target, c) {
		start := reconcile.Change{
			Input: options.Running,
			Drift: c.Reason,
			Phase: reconcile.Running,
			Needs: reconcile.Live,
		}
		if len(c.NodesIn(job.Running, job.Frozen)) > 0 && r.Spec.Runtime == constants.Docker {
			start.Warning = "Healing may take a run of minikube's start, which restarts every pod of the docker runtime"
		}
		plan = append(plan, start)
	}
	return append(plan, reconcile.Change{Phase: reconcile.Usable, Apply: r.awaitWorkloads}), nil
}

// drift says why the cluster needs an update although its inputs are unchanged, or returns "".
func (r Cluster) drift(c *observe.Cluster) string {
	lostContainer := func(n config.Node) bool { return c.StateOf(n) == job.Removed }
	switch {
	case c.Damaged:
		return "its profile is damaged"
	case c.Handover != nil:
		return "it has made way for another cluster, and is brought back"
	case slices.ContainsFunc(c.OwnNodes(), lostContainer):
		return "a node's container is gone, and is made again on its data"
	case r.Spec.Interrupted:
		return "an earlier operation did not finish"
	case !r.Spec.Running && c.Status != observe.Stopped:
		return "it is not stopped"
	}
	return ""
}

// saveProfile writes minikube's config file and our copy of it, which repairs whichever is damaged or out of date.
func saveProfile(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Configure(func(*home.Config) error { return nil })
}

// resume asks for a restart when an interrupted stop has left nodes without their kubelet. When no restart follows,
// it lets paused pods run again.
func (r Cluster) resume(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	if !e.Restarts && r.Spec.Interrupted && r.Spec.Running {
		e.Restarts = len(boot.HalfStopped(ctx, c, c.Nodes)) > 0
	}
	if e.Restarts || c.Status != observe.Paused {
		return nil
	}
	if err := boot.Unpause(ctx, e.Op); err != nil {
		return err
	}
	return e.Op.AwaitRecovery(ctx)
}

func startCluster(ctx context.Context, e *reconcile.Env) error { return e.Boot.StartCluster(ctx) }

// awaitWorkloads waits for the pods that a start has restarted. An interrupted run may have made that start.
func (r Cluster) awaitWorkloads(ctx context.Context, e *reconcile.Env) error {
	restarted := e.Boot.Started || e.Boot.StartedNode || r.Spec.Interrupted
	if e.Boot.Built || !restarted {
		return nil
	}
	expected := kube.Comeback{Pods: e.Op.Cluster.Record.Workloads, Unlisted: true}
	if err := boot.AwaitWorkloads(ctx, e.Op, expected); err != nil {
		return err
	}
	return e.Op.Store.Update(func(record *home.Record) { record.Workloads = nil })
}

// finish stops a cluster that is not to run, and records that the cluster now has all its inputs.
func (r Cluster) finish(ctx context.Context, e *reconcile.Env) error {
	if !r.Spec.Running {
		if err := boot.Stop(ctx, e.Op); err != nil {
			return err
		}
	}
	return e.Op.Store.Update(func(record *home.Record) {
		record.Unfinished = false
		record.Pending = nil
	})
}

// Read returns the input running as the cluster has it now.
func Read(c *observe.Cluster, _ options.Values) options.Values {
	return options.Values{options.Running: {strconv.FormatBool(c.Status != observe.Stopped)}}
}

// Import adds running: false for a cluster that is stopped.
func Import(_ context.Context, c *observe.Cluster, values options.Values) {
	if c.Status == observe.Stopped && c.Presence == observe.Present {
		values[options.Running] = options.Value{"false"}
	}
}
