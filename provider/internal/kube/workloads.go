package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workloads counts the pods that were ready, by what keeps them running.
type Workloads map[string]int

// workloadOf returns a name that a pod shares with its successors, or "" for one that may end for good.
func workloadOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	switch {
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || isMirror(pod) || pod.DeletionTimestamp != nil || HasEnded(pod):
		return ""
	case owner == nil:
		return pod.Namespace + "/" + pod.Name
	}
	return pod.Namespace + "/" + strings.TrimSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

func isMirror(pod *corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] != "" }

// HasEnded reports whether no container of the pod will run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ReadyAmong returns those of the pods.
func ReadyAmong(pods []corev1.Pod) Workloads {
	ready := Workloads{}
	for i := range pods {
		// A pod's condition goes with its node's, and its containers' do not.
		if name := workloadOf(&pods[i]); name != "" && containersReady(&pods[i]) {
			ready[name]++
		}
	}
	return ready
}

// ReadyWorkloads returns those of this moment.
func (c *Client) ReadyWorkloads(ctx context.Context) (Workloads, error) {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return ReadyAmong(pods.Items), nil
}

// WorkloadTrouble names one of the workloads that is not ready again, or is "".
func (c *Client) WorkloadTrouble(ctx context.Context, h *Health, before Workloads) string {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return Unanswered(err)
	}
	serving, waiting := Workloads{}, map[string]*corev1.Pod{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; h.Serving(pod) {
			serving[workloadOf(pod)]++
		} else {
			waiting[workloadOf(pod)] = pod
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		switch {
		case serving[name] < before[name] && waiting[name] != nil:
			return PodTrouble(waiting[name])
		case serving[name] == 0:
			return fmt.Sprintf("%s has no pod", name)
		}
	}
	return ""
}
