package faststart

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// KubeletRestarter restarts a kubelet that has put its pods into a back-off for no fault of theirs.
//
// A kubelet that starts before the API server retries its first requests at random times. If it gets its pods before it
// gets the Services, it refuses to start them, and tries again only after ten seconds or more. A new kubelet gets both
// at once, and knows of no back-off.
type KubeletRestarter struct {
	// Restarted names the nodes whose kubelet has been restarted. That is done only once for each.
	Restarted []string

	log     *oplog.Log
	nodes   []string
	restart func(ctx context.Context, node string) error
}

// KubeletRestarter returns a KubeletRestarter for a single wait, which looks after the Kubernetes nodes of those names.
func (s *Shortcuts) KubeletRestarter(nodes []string, restart func(context.Context, string) error) *KubeletRestarter {
	return &KubeletRestarter{log: s.Log, nodes: nodes, restart: restart}
}

// RestartStuck restarts each kubelet that has refused to start a pod of DNS or of storage in that way.
func (r *KubeletRestarter) RestartStuck(ctx context.Context, health *kube.Health) {
	if Off() {
		return
	}
	for i := range health.SystemPods {
		pod := &health.SystemPods[i]
		node := pod.Spec.NodeName
		isAwaited := kube.IsDNS(pod) || kube.IsProvisioner(pod)
		mayRestart := slices.Contains(r.nodes, node) && !slices.Contains(r.Restarted, node)
		if !isAwaited || !mayRestart || !health.RefusedForLackOfServices(pod) {
			continue
		}

		r.Restarted = append(r.Restarted, node)
		r.log.Notef("restarting the kubelet of %s, which got its pods before the Services", node)
		// After a failure, the old kubelet still comes to the end of its back-off.
		if err := r.restart(ctx, node); err != nil {
			r.log.Notef("restarting the kubelet of %s: %v", node, err)
		}
	}
}
