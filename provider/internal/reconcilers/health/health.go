// Package health keeps a cluster running or stopped, as declared.
package health

import (
	"context"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Reconciler tells why the loop's own start or stop is due, and mends what needs neither.
type Reconciler struct{}

// Plan is part of reconcile.Reconciler.
func (Reconciler) Plan(_ context.Context, s *spec.Spec, c *observe.Cluster) (plan []reconcile.Change, err error) {
	switch {
	case s.Pool != nil:
		return []reconcile.Change{{Phase: reconcile.AsFound, Apply: reachAPI}}, nil
	case !s.Declared():
		return nil, nil
	}
	plan = []reconcile.Change{{Drift: unsettled(s, c), Phase: reconcile.Host, Apply: saveProfile}, {Phase: reconcile.AsFound, Apply: resume}}
	if !s.Running {
		return plan, nil
	}
	if boot.NeedsStart(s, c) {
		start := reconcile.Change{Input: options.Running, Drift: c.Reason, Phase: reconcile.Running, Needs: reconcile.Live}
		if len(c.NodesIn(job.Running, job.Frozen)) > 0 && s.Runtime == constants.Docker {
			start.Warning = "Healing may take a run of minikube's start, which restarts every pod of the docker runtime"
		}
		plan = append(plan, start)
	}
	return append(plan, reconcile.Change{Phase: reconcile.Usable, Apply: awaitWorkloads}), nil
}

// awaitWorkloads waits for the pods that a start has restarted. An interrupted run may have made that start.
func awaitWorkloads(ctx context.Context, e *reconcile.Env) error {
	if e.Boot.Built || !e.Boot.Started && !e.Spec.Interrupted {
		return nil
	}
	if err := boot.AwaitWorkloads(ctx, e.Op, kube.Comeback{Pods: e.Op.Cluster.Record.Workloads, Unlisted: true}); err != nil {
		return err
	}
	return e.Op.Store.Update(func(r *home.Record) { r.Workloads = nil })
}

func unsettled(s *spec.Spec, c *observe.Cluster) string {
	switch {
	case c.Damaged:
		return "its profile is damaged"
	case c.Handover != nil:
		return "it has made way for another cluster, and is brought back"
	case slices.ContainsFunc(c.NodesOf(""), func(n config.Node) bool { return c.StateOf(n) == job.Removed }):
		return "a node's container is gone, and is made again on its data"
	case s.Interrupted:
		return "an earlier operation did not finish"
	case !s.Running && c.Status != observe.Stopped:
		return "it is not stopped"
	}
	return ""
}

// saveProfile mends minikube's file, or renews our copy of it.
func saveProfile(ctx context.Context, e *reconcile.Env) error { return e.Op.Store.Edit(nil)(ctx) }

// resume has a stop that was left half done made good by a restart. Otherwise it lets paused pods run.
func resume(ctx context.Context, e *reconcile.Env) error {
	e.Restarts = e.Restarts || e.Spec.Interrupted && e.Spec.Running && len(boot.HalfStopped(ctx, e.Op.Cluster, e.Op.Cluster.Nodes)) > 0
	return step.If(e.Op.Cluster.Status == observe.Paused && !e.Restarts, step.On(e.Op, boot.Unpause), e.Op.AwaitRecovery)(ctx)
}

func reachAPI(ctx context.Context, e *reconcile.Env) error {
	return step.Run(ctx, step.On(e.Op, boot.Unpause), e.Op.AwaitAPI)
}

// Read is part of reconcile.Reader.
func (Reconciler) Read(c *observe.Cluster, _ options.Values) options.Values {
	return options.Values{options.Running: {strconv.FormatBool(c.Status != observe.Stopped)}}
}

// Import is part of reconcile.Importer.
func (Reconciler) Import(_ context.Context, c *observe.Cluster, values options.Values) {
	if c.Status == observe.Stopped && c.Presence == observe.Present {
		values[options.Running] = options.Value{"false"}
	}
}
