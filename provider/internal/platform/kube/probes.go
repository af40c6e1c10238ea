package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnprobedPod returns the name of a pod on the node that has a readiness probe which the present kubelet has not run
// yet. It returns "" if there is none.
func (c *Client) UnprobedPod(ctx context.Context, node string) (string, error) {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return "", err
	}
	probed := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return len(probedContainers(&pod)) == 0 })
	if len(probed) == 0 {
		return "", nil
	}

	request := c.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy")
	metrics, err := request.Suffix("metrics", "probes").DoRaw(ctx)
	if err != nil {
		return "", err
	}
	return firstUnprobed(probed, string(metrics)), nil
}

// firstUnprobed looks the pods up in the kubelet's metrics, where a probe has a counter only once it has run.
func firstUnprobed(pods []corev1.Pod, metrics string) string {
	const counter = `prober_probe_total{container=%q,namespace=%q,pod=%q,pod_uid=%q,probe_type="Readiness"`
	for _, pod := range pods {
		// The kubelet knows a static pod by the hash of its manifest.
		uid := string(pod.UID)
		if isMirror(&pod) {
			uid = pod.Annotations[corev1.MirrorPodAnnotationKey]
		}
		for _, container := range probedContainers(&pod) {
			if !strings.Contains(metrics, fmt.Sprintf(counter, container, pod.Namespace, pod.Name, uid)) {
				return pod.Name
			}
		}
	}
	return ""
}

// probedContainers returns the names of a pod's containers that have started and have a readiness probe.
func probedContainers(pod *corev1.Pod) []string {
	var names []string
	for _, container := range pod.Spec.Containers {
		hasStarted := func(status corev1.ContainerStatus) bool {
			return status.Name == container.Name && status.Started != nil && *status.Started
		}
		if container.ReadinessProbe != nil && slices.ContainsFunc(pod.Status.ContainerStatuses, hasStarted) {
			names = append(names, container.Name)
		}
	}
	return names
}
