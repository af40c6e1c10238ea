package kube

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// KindnetSelector is the label selector for the pods of kindnet, which is minikube's default network plugin.
const KindnetSelector = "k8s-app=kindnet"

// IsKindnet reports whether a pod of kube-system belongs to kindnet.
func IsKindnet(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kindnet" }

// IsDNS reports whether a pod of kube-system belongs to CoreDNS.
func IsDNS(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kube-dns" }

// IsProvisioner reports whether a pod of kube-system is the storage provisioner.
func IsProvisioner(pod *corev1.Pod) bool { return pod.Name == linked.Provisioner }

// isMirror reports whether a pod is the API's copy of a static pod, which the kubelet runs from a file.
func isMirror(pod *corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] != "" }

// HasEnded reports whether no container of the pod will run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Started reports whether all of a pod's containers run, and were started after their node's last boot.
func (h *Health) Started(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 {
		return false
	}
	for _, status := range pod.Status.ContainerStatuses {
		running := status.State.Running
		if running == nil || !h.AfterBoot(pod.Spec.NodeName, running.StartedAt) {
			return false
		}
	}
	return true
}

// Serving reports whether a pod has started and is ready.
func (h *Health) Serving(pod *corev1.Pod) bool {
	return h.Started(pod) && containersReady(pod)
}

// containersReady reports whether all of a pod's containers are ready.
func containersReady(pod *corev1.Pod) bool {
	for _, status := range pod.Status.ContainerStatuses {
		if !status.Ready {
			return false
		}
	}
	return len(pod.Status.ContainerStatuses) > 0
}

// PodProblem returns why a pod is not ready.
func PodProblem(pod *corev1.Pod) string {
	if condition := unschedulable(pod); condition != nil {
		return fmt.Sprintf("the pod %s has no node: %s", pod.Name, condition.Message)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			return strings.TrimSpace(fmt.Sprintf("the pod %s is in %s %s", pod.Name, waiting.Reason, waiting.Message))
		}
		if crash := lastCrash(status); crash != nil && !status.Ready {
			return fmt.Sprintf("the pod %s is not ready, and its container %s last exited with status %d",
				pod.Name, status.Name, crash.ExitCode)
		}
	}
	return fmt.Sprintf("the pod %s is not ready", pod.Name)
}

// startingReasons are the reasons for which a container waits when nothing is wrong.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// failing reports whether a pod that is not ready shows a fault, and so may never become ready.
func (h *Health) failing(pod *corev1.Pod) bool {
	if unschedulable(pod) != nil {
		return true
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && !slices.Contains(startingReasons, waiting.Reason) {
			return true
		}
		// Between its back-offs, a container that crashes looks like one that starts. Its last run tells them apart.
		crash := lastCrash(status)
		if crash != nil && !status.Ready && h.AfterBoot(pod.Spec.NodeName, crash.StartedAt) {
			return true
		}
	}
	return false
}

// RefusedForLackOfServices reports whether a kubelet that has just started holds the pod back, because it had not read
// the Services when it first tried to start the pod.
func (h *Health) RefusedForLackOfServices(pod *corev1.Pod) bool {
	// Until the new kubelet has reported, the pod's status is the old one's.
	if h.NodeProblem(pod.Spec.NodeName) != "" {
		return false
	}
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		waiting := status.State.Waiting
		if waiting == nil {
			return false
		}
		if strings.Contains(waiting.Message, "services have not yet been read") {
			return true
		}
		// The kubelet's next try replaces that message with a back-off, although the container has not run since.
		lastRun := status.LastTerminationState.Terminated
		ranSinceBoot := lastRun != nil && h.AfterBoot(pod.Spec.NodeName, lastRun.StartedAt)
		return waiting.Reason == "CrashLoopBackOff" && !ranSinceBoot
	})
}

// lastCrash returns a container's latest finished run if that run failed, and otherwise nil.
func lastCrash(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	ended := status.State.Terminated
	if ended == nil {
		ended = status.LastTerminationState.Terminated
	}
	if ended == nil || ended.ExitCode == 0 {
		return nil
	}
	// The kubelet reports a container that was removed as a run with no start time. That is not a crash.
	if ended.StartedAt.IsZero() {
		return nil
	}
	return ended
}

// unschedulable returns the condition that says why no node takes the pod, or nil.
func unschedulable(pod *corev1.Pod) *corev1.PodCondition {
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// lastChange returns when a pod's conditions last changed, or else when it was created.
func lastChange(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		if condition.LastTransitionTime.After(last) {
			last = condition.LastTransitionTime.Time
		}
	}
	return last
}
