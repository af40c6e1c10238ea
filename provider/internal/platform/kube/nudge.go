package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const nudgeAnnotation = "minikube.pulumi.com/sync"

// Nudge makes the kubelet sync a pod at once, by adding an annotation and removing it again. By itself, the kubelet
// syncs a pod only when it sees a container change, or after a minute.
func (c *Client) Nudge(ctx context.Context, pod *corev1.Pod) error {
	pods := c.CoreV1().Pods(pod.Namespace)
	// In a merge patch, nil removes the key.
	for _, value := range []any{"now", nil} {
		patch := mergePatch("metadata", map[string]any{"annotations": map[string]any{nudgeAnnotation: value}})
		_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return UnlessNotFound(err)
		}
	}
	return nil
}
