package addons

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// provisionerLost reports whether the storage provisioner is enabled, and is known to have no pod.
func provisionerLost(ctx context.Context, c *observe.Cluster) bool {
	return c.API != nil && c.Addons[linked.Provisioner] && c.API.LacksProvisioner(ctx)
}

// RestoreProvisioner enables the storage provisioner again if its pod is gone, as after a drain of its node.
func RestoreProvisioner(ctx context.Context, h *operation.Handle) error {
	if !provisionerLost(ctx, h.Cluster) {
		return nil
	}
	return h.Jobs.Do(ctx, job.Job{Kind: job.Addons, Enable: []string{linked.Provisioner}}, nil)
}

// healProvisioner repairs a cluster that is degraded because its storage provisioner is gone. Otherwise the loop would
// heal that cluster with a whole start.
func healProvisioner(ctx context.Context, e *reconcile.Env) error {
	if e.Op.Cluster.API == nil || e.Op.Cluster.Reason != kube.NoProvisioner {
		return nil
	}
	if err := RestoreProvisioner(ctx, e.Op); err != nil {
		return err
	}
	return e.Op.AwaitRecovery(ctx)
}
