package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pullFailures are the reasons for which a container waits after a pull has failed.
var pullFailures = []string{"ErrImagePull", "ImagePullBackOff"}

// PodsFailingForcedPull returns NAMESPACE/NAME of each pod that waits because it failed to pull an image that matches,
// under the pull policy Always.
func (c *Client) PodsFailingForcedPull(ctx context.Context, matches func(image string) bool) ([]string, error) {
	list, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
	if err != nil {
		return nil, err
	}

	var names []string
	for _, pod := range list.Items {
		isStuck := func(container corev1.Container) bool {
			return container.ImagePullPolicy == corev1.PullAlways && matches(container.Image) &&
				failedToPull(pod.Status, container.Name)
		}
		if slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), isStuck) {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names, nil
}

func failedToPull(pod corev1.PodStatus, container string) bool {
	for _, status := range slices.Concat(pod.InitContainerStatuses, pod.ContainerStatuses) {
		if status.Name == container && status.State.Waiting != nil {
			return slices.Contains(pullFailures, status.State.Waiting.Reason)
		}
	}
	return false
}
