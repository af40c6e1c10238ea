package fromsnapshot

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Finish is part of boot.Seed. It completes the work on the saved objects once minikube's start has ended, and makes
// the profile describe the restored cluster.
func (r *Restore) Finish(ctx context.Context, h *operation.Handle) error {
	if r.rebinding == nil {
		return errors.New("minikube made the cluster without the snapshot's data")
	}
	if err := r.finishRebinding(ctx, h); err != nil {
		return err
	}

	// CoreDNS still has the saved cluster's configuration.
	if quiet := r.cluster.DisableCoreDNSLog; quiet != r.QuietDNS {
		if err := r.api.LogQueries(ctx, !quiet); err != nil {
			return err
		}
	}
	if err := r.reinstateAdmission(ctx, h); err != nil {
		return err
	}
	if err := r.releaseOwnership(ctx, h); err != nil {
		return err
	}

	err := h.Store.Configure(func(settings *home.Config) error {
		r.undoAdjustments(&settings.KubernetesConfig)
		r.storeSavedAddons(settings)
		return nil
	})
	if err != nil {
		return err
	}
	return h.Store.Update(r.recordSavedBalancer)
}

// finishRebinding waits until all saved objects fit the new node. A pod that Kubernetes refuses to create again gets
// only a warning, and is no longer waited for.
func (r *Restore) finishRebinding(ctx context.Context, h *operation.Handle) error {
	r.rebinding.GiveUp = func(pod string, refusal error) {
		h.Cluster.Log.Warning(fmt.Sprintf("The pod %s can't be made again: %v", pod, refusal))
		delete(r.savedWorkloads(), pod)
	}
	return h.Poll(ctx, func(ctx context.Context) string {
		if err := r.rebind(ctx); err != nil {
			return oplog.WithCause("the saved objects are not all fitted to the new node", err)
		}
		return ""
	})
}

// reinstateAdmission puts the webhooks and policies back in force, once the webhooks answer.
func (r *Restore) reinstateAdmission(ctx context.Context, h *operation.Handle) error {
	if len(r.webhooks) > 0 {
		h.Amend(func(c *observe.Cluster) { c.API = r.api })
		if err := boot.AwaitWorkloads(ctx, h, kube.Comeback{Pods: r.webhooks, Missing: true}); err != nil {
			return err
		}
	}
	return r.api.WidenAdmission(ctx)
}

// releaseOwnership frees the saved objects from the stack that made them. It keeps trying while an admission webhook
// does not answer. A webhook's refusal or a timeout gets only a warning, since neither is worth losing the cluster.
func (r *Restore) releaseOwnership(ctx context.Context, h *operation.Handle) error {
	var refusal error
	err := h.Poll(ctx, func(ctx context.Context) string {
		err := r.api.ReleaseOwnership(ctx)
		if err != nil && !kube.IsRefusal(err) {
			return oplog.WithCause("some objects still belong to the stack that saved them", err)
		}
		refusal = err
		return ""
	})

	const warning = "Some objects still belong to the stack that saved them, so a change to them may conflict: "
	switch {
	case errors.Is(err, operation.ErrTimedOut):
		h.Cluster.Log.Warning(warning + err.Error())
	case err != nil:
		return err
	case refusal != nil:
		h.Cluster.Log.Warning(warning + refusal.Error())
	}
	return nil
}
