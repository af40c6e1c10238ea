package kube

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PoolLabel holds the pool's name on every node of a pool.
const PoolLabel = "minikube.pulumi.com/pool"

// DeleteNode removes a node from Kubernetes, if it is there.
func (c *Client) DeleteNode(ctx context.Context, node string) error {
	return UnlessNotFound(c.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
}

// kubeletsDown returns the names of the nodes that are listed as Ready, but whose kubelet refuses connections.
func (c *Client) kubeletsDown(ctx context.Context, nodes []corev1.Node) []string {
	isDown := make([]bool, len(nodes))
	var requests sync.WaitGroup
	for i := range nodes {
		if isReady(&nodes[i]) {
			requests.Go(func() { isDown[i] = c.KubeletDown(ctx, nodes[i].Name) })
		}
	}
	requests.Wait()

	var down []string
	for i, node := range nodes {
		if isDown[i] {
			down = append(down, node.Name)
		}
	}
	return down
}

// readyCondition returns a node's Ready condition. It returns nil if the node is nil or has no such condition.
func readyCondition(node *corev1.Node) *corev1.NodeCondition {
	if node == nil {
		return nil
	}
	for i, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

func isReady(node *corev1.Node) bool {
	ready := readyCondition(node)
	return ready != nil && ready.Status == corev1.ConditionTrue
}

// ReportedSince reports whether a node's kubelet has sent a heartbeat since the given moment.
func (h *Health) ReportedSince(node string, moment time.Time) bool {
	ready := readyCondition(h.Nodes[node])
	return ready != nil && !ready.LastHeartbeatTime.Time.Before(moment)
}

// NodeProblem returns why a node can't run pods, or "" if it can.
func (h *Health) NodeProblem(name string) string {
	node := h.Nodes[name]
	if node == nil {
		return fmt.Sprintf("the node %s is not registered", name)
	}

	ready := readyCondition(node)
	switch {
	case ready == nil || !h.AfterBoot(name, ready.LastHeartbeatTime):
		return fmt.Sprintf("the node %s has not reported yet", name)
	case slices.Contains(h.kubeletsDown, name):
		return fmt.Sprintf("the kubelet of the node %s does not run", name)
	case ready.Status != corev1.ConditionTrue:
		return fmt.Sprintf("the node %s is not Ready: %s", name, ready.Message)
	case release(node.Status.NodeInfo.KubeletVersion) != h.Version:
		return fmt.Sprintf("the node %s runs %s, not %s", name, node.Status.NodeInfo.KubeletVersion, h.Version)
	case slices.ContainsFunc(node.Spec.Taints, isNotReadyTaint):
		return fmt.Sprintf("the node %s is still tainted as not ready", name)
	}
	return ""
}

func isNotReadyTaint(taint corev1.Taint) bool {
	return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
}

// KindnetProblem returns why a node's kindnet pod has not started, or "". The node may be Ready before that pod starts,
// but its other pods then reach nothing outside the node.
func (h *Health) KindnetProblem(node string) string {
	for i := range h.SystemPods {
		pod := &h.SystemPods[i]
		if IsKindnet(pod) && pod.Spec.NodeName == node && pod.Status.Phase == corev1.PodPending {
			return PodProblem(pod)
		}
	}
	return ""
}
