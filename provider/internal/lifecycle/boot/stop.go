package boot

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Stop shuts the cluster down, unless it is down already.
func Stop(ctx context.Context, h *operation.Handle) error {
	if h.Cluster.Status == observe.Stopped {
		return nil
	}
	if err := Unpause(ctx, h); err != nil {
		return err
	}
	if err := hostpaths.Note(ctx, h, machines.InStop); err != nil {
		return err
	}
	if err := recordWorkloads(ctx, h); err != nil {
		return err
	}

	h.Cluster.Log.Status("Stopping the cluster")
	if err := h.Cluster.Machines.Stop(ctx); err != nil {
		return err
	}
	return h.Reload(ctx)
}

// recordWorkloads records the workloads that the next start is to wait for. If the API server does not answer, that
// start waits for every workload.
func recordWorkloads(ctx context.Context, h *operation.Handle) error {
	if h.Cluster.API == nil {
		return nil
	}
	healthy, err := h.Cluster.API.HealthyWorkloads(ctx, h.Cluster.Health)
	if err != nil {
		h.Cluster.Log.Notef("asking which workloads are ready: %v", err)
		return nil
	}
	return h.Store.Update(func(r *home.Record) { r.Workloads = healthy })
}

// Unpause lets frozen machines and paused pods run.
func Unpause(ctx context.Context, h *operation.Handle) error {
	if err := h.Cluster.Machines.Thaw(ctx); err != nil {
		return err
	}
	if h.Cluster.Status != observe.Paused || !h.Cluster.PodsPaused(ctx) {
		return nil
	}

	unpause := job.Job{Kind: job.Command, Args: []string{"unpause", "--all-namespaces"}}
	if err := h.Jobs.Do(ctx, unpause, nil); err != nil {
		return err
	}
	h.Amend(func(c *observe.Cluster) { c.Status = observe.Degraded })
	return nil
}

// UnpauseAndAwaitAPI waits until the API server of a running or paused cluster answers.
func UnpauseAndAwaitAPI(ctx context.Context, h *operation.Handle) error {
	if h.Cluster.Status == observe.Paused {
		if err := Unpause(ctx, h); err != nil {
			return err
		}
		if err := h.Reload(ctx); err != nil {
			return err
		}
	}
	return h.AwaitAPI(ctx)
}
