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

// RenewKubelets restarts the kubelets of additional nodes, which started at boot, before minikube wrote their new
// flags. It waits until each has reported, since the API shows the old kubelet's Ready condition until then.
func RenewKubelets(ctx context.Context, h *operation.Handle, nodes []config.Node) error {
	names, restarted, err := restartEachKubelet(ctx, h.Cluster, nodes)
	if err != nil {
		return err
	}
	if err := h.AwaitAPI(ctx); err != nil {
		return err
	}
	return AwaitKubelets(ctx, h, names, restarted)
}

// restartEachKubelet restarts the nodes' kubelets. It returns the nodes' names in Kubernetes, and when it began.
func restartEachKubelet(ctx context.Context, c *observe.Cluster, nodes []config.Node) ([]string, time.Time, error) {
	restarted := time.Now().Truncate(time.Second)
	var names []string
	for _, n := range nodes {
		if err := RestartKubelet(ctx, c, n); err != nil {
			return nil, time.Time{}, err
		}
		names = append(names, c.KubeName(n))
	}
	return names, restarted, nil
}

// AwaitKubelets waits until the kubelet of each of these Kubernetes nodes has reported since its restart.
func AwaitKubelets(ctx context.Context, h *operation.Handle, names []string, restarted time.Time) error {
	// A machine whose boot time is unknown has a clock of its own, so its reports can't be compared with ours.
	hasOwnClock := h.Cluster.Machines.Booted(h.Cluster.Name).IsZero()
	if len(names) == 0 || hasOwnClock {
		return nil
	}
	return h.Poll(ctx, h.AfterProbe(func(context.Context) string {
		for _, name := range names {
			if !h.Cluster.Health.ReportedSince(name, restarted) {
				return fmt.Sprintf("the node %s has not reported yet", name)
			}
		}
		return ""
	}))
}

// RestartKubelet restarts a node's kubelet. It does not wait until the kubelet reports.
func RestartKubelet(ctx context.Context, c *observe.Cluster, n config.Node) error {
	_, err := c.Machines.Shell(ctx, c.Machine(n), "systemctl daemon-reload && systemctl restart kubelet")
	return err
}

// HalfStopped returns those of the nodes that run without their kubelet, as after an interrupted stop or snapshot.
func HalfStopped(ctx context.Context, c *observe.Cluster, nodes []config.Node) []config.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n config.Node) bool { return !isHalfStopped(ctx, c, n) })
}

func isHalfStopped(ctx context.Context, c *observe.Cluster, n config.Node) bool {
	if c.Status == observe.Paused || !c.HasKubernetes() || c.MachineProblem(n) != "" {
		return false
	}

	// A node that has yet to join has no kubelet either. Without an API server, only the first node counts as joined.
	isRegistered := c.Health.Nodes[c.KubeName(n)] != nil
	isFirstWithoutAPI := c.API == nil && c.Machine(n) == c.Name
	if !isRegistered && !isFirstWithoutAPI {
		return false
	}
	return kubeletStopped(ctx, c, c.Machine(n))
}

// kubeletStopped reports whether the machine says that its kubelet is stopped. A machine that gives no answer is left
// to the wait that follows.
func kubeletStopped(ctx context.Context, c *observe.Cluster, machine string) bool {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	state, _ := c.Machines.Shell(ctx, machine, "systemctl is-active kubelet || true")
	return slices.Contains([]string{"inactive", "deactivating", "failed"}, state)
}
