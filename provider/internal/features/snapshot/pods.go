package snapshot

import (
	"context"
	"errors"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// restartGrace is how long a cancelled save still gets to start the cluster's pods again.
const restartGrace = 3 * time.Second

// withPodsStopped runs work while nothing writes to the cluster's data. Whether or not that succeeds, it then starts
// the pods again and waits for the workloads. The node itself keeps running, since a stop could move the API server's
// port, and the Cluster's outputs with it.
func withPodsStopped(ctx context.Context, h *operation.Handle, workloads kube.Workloads, work func() error) error {
	node := h.Cluster.Machines.Volumes().Contents()
	before := spec.TargetFor(h.Cluster, h.Cluster.Status)

	// If the plugin is killed from here on, Unfinished makes the cluster's next update start the pods again.
	if err := h.Store.Update(func(record *home.Record) { record.Unfinished = true }); err != nil {
		return err
	}
	h.Cluster.Log.Status("Stopping the cluster's pods")
	workErr := node.StopPods(ctx)
	if workErr == nil {
		workErr = work()
	}

	h.Cluster.Log.Status("Starting the cluster's pods again")
	restartErr := startPods(ctx, h, node)
	if restartErr == nil {
		restartErr = awaitPods(ctx, h, before, workloads)
	}
	if restartErr != nil {
		h.FailureNote = "If the cluster's pods do not run again, `pulumi up` on its resource starts them."
	}
	return errors.Join(workErr, restartErr)
}

// startPods starts the node's pods again, also after a cancellation. It then returns the cancellation as its error.
func startPods(ctx context.Context, h *operation.Handle, node machines.Contents) error {
	graceCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(restartGrace, cancel) })
	defer stop()

	started, err := node.StartPods(graceCtx)
	h.Amend(func(c *observe.Cluster) { c.Starts.PodsRestarted = started })
	if err != nil {
		return err
	}
	return ctx.Err()
}

// awaitPods waits until the cluster works as well as it did before its pods were stopped.
func awaitPods(ctx context.Context, h *operation.Handle, before spec.Target, workloads kube.Workloads) error {
	var err error
	if before.WaitsUntilUsable {
		err = boot.NewStarter(h, before).AwaitUsable(ctx, h.Cluster.Nodes)
	} else {
		apiAnswers := h.AfterProbe(nil)
		err = h.Poll(ctx, apiAnswers)
	}
	if err != nil {
		return err
	}

	if err := h.Store.Update(func(record *home.Record) { record.Unfinished = false }); err != nil {
		return err
	}
	return boot.AwaitWorkloads(ctx, h, kube.Comeback{Pods: workloads})
}
