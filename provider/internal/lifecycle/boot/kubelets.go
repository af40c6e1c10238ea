package boot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// RenewKubelets is for further nodes, whose kubelet starts at boot, before minikube writes its new
// flags. It waits for their reports, since the API shows the old kubelets' Ready until then.
func RenewKubelets(ctx context.Context, h *operation.Handle, nodes []config.Node) error {
	restarted := time.Now().Truncate(time.Second)
	for _, n := range nodes {
		if err := RestartKubelet(ctx, h.Cluster, n); err != nil {
			return err
		}
	}
	if err := h.AwaitAPI(ctx); err != nil || len(nodes) == 0 || h.Cluster.Machines.Booted(h.Cluster.Name).IsZero() { // another machine's clock can't tell
		return err
	}
	return h.Poll(ctx, h.Probed(func(context.Context) string {
		for _, n := range nodes {
			if !h.Cluster.Health.ReportedSince(h.Cluster.KubeName(n), restarted) {
				return fmt.Sprintf("the node %s has not reported yet", h.Cluster.KubeName(n))
			}
		}
		return ""
	}))
}

// RestartKubelet does not wait for it.
func RestartKubelet(ctx context.Context, c *observe.Cluster, n config.Node) error {
	_, err := c.Machines.Shell(ctx, c.Machine(n), "systemctl daemon-reload && systemctl restart kubelet")
	return err
}

// HalfStopped returns those of the nodes that run without their kubelet, as after a stop or a save that was cut short.
func HalfStopped(ctx context.Context, c *observe.Cluster, nodes []config.Node) []config.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n config.Node) bool {
		unjoined := c.Health.Nodes[c.KubeName(n)] == nil && (c.API != nil || c.Machine(n) != c.Name)
		return unjoined || c.Status == observe.Paused || !c.HasKubernetes() || c.MachineTrouble(n) != "" || !kubeletStopped(ctx, c, c.Machine(n))
	})
}

func kubeletStopped(ctx context.Context, c *observe.Cluster, machine string) bool {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	state, _ := c.Machines.Shell(ctx, machine, "systemctl is-active kubelet || true") // a node that can't say is left to the wait
	return slices.Contains([]string{"inactive", "deactivating", "failed"}, state)
}
