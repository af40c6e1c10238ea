package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Workloads has a count of pods for each workload, by NAMESPACE/NAME.
type Workloads map[string]int

// workload is a Deployment, a StatefulSet or a DaemonSet with its pods, or else the pods of any other owner, or a bare pod.
type workload struct {
	desired int
	// rollingOut is set while some of its pods are of an older template, or its controller has not seen the newest.
	rollingOut bool
	// pods leaves out those that are being deleted. terminating is set when there are such.
	pods        []*corev1.Pod
	terminating bool
}

// ownerOf returns a name that a pod shares with its successors, or "" for a pod that may end for good.
func ownerOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	switch {
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || isMirror(pod) || HasEnded(pod):
		return ""
	case owner == nil:
		return pod.Namespace + "/" + pod.Name
	}
	return pod.Namespace + "/" + strings.TrimSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// workloadOf is ownerOf, and "" for a pod that is being deleted.
func workloadOf(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	return ownerOf(pod)
}

func isMirror(pod *corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] != "" }

// HasEnded reports whether no container of the pod will run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ReadyAmong counts those of the pods that are ready.
func ReadyAmong(pods []corev1.Pod) Workloads {
	ready := Workloads{}
	for i := range pods {
		// A pod's Ready condition turns false with its node's, and the status of its containers does not.
		if name := workloadOf(&pods[i]); name != "" && containersReady(&pods[i]) {
			ready[name]++
		}
	}
	return ready
}

// listWorkloads returns the cluster's workloads by name, and all its pods.
func (c *Client) listWorkloads(ctx context.Context) (map[string]*workload, []corev1.Pod, error) {
	// The controllers are read first, so that no pod is older than the status that counts it.
	workloads, err := c.listControllers(ctx)
	if err != nil {
		return nil, nil, err
	}
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	uncontrolled := map[string]bool{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		name := ownerOf(pod)
		if name == "" {
			continue
		}
		if workloads[name] == nil {
			workloads[name] = &workload{}
			uncontrolled[name] = true
		}
		w := workloads[name]
		if pod.DeletionTimestamp != nil {
			w.terminating = true
			continue
		}
		w.pods = append(w.pods, pod)
		if uncontrolled[name] {
			w.desired++
		}
	}
	return workloads, pods.Items, nil
}

func (c *Client) listControllers(ctx context.Context) (map[string]*workload, error) {
	var (
		group        errgroup.Group
		deployments  *appsv1.DeploymentList
		statefulSets *appsv1.StatefulSetList
		daemonSets   *appsv1.DaemonSetList
	)
	group.Go(func() (err error) {
		deployments, err = c.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
		return err
	})
	group.Go(func() (err error) {
		statefulSets, err = c.AppsV1().StatefulSets("").List(ctx, metav1.ListOptions{})
		return err
	})
	group.Go(func() (err error) {
		daemonSets, err = c.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	workloads := map[string]*workload{}
	// Controllers of different kinds can have one name, and then count as one workload.
	add := func(meta metav1.ObjectMeta, desired int32, rollingOut bool) {
		if meta.DeletionTimestamp != nil {
			return
		}
		name := meta.Namespace + "/" + meta.Name
		if workloads[name] == nil {
			workloads[name] = &workload{}
		}
		workloads[name].desired += int(desired)
		workloads[name].rollingOut = workloads[name].rollingOut || rollingOut
	}
	for _, d := range deployments.Items {
		add(d.ObjectMeta, ptr.Deref(d.Spec.Replicas, 1), deploymentRollsOut(&d))
	}
	for _, s := range statefulSets.Items {
		add(s.ObjectMeta, ptr.Deref(s.Spec.Replicas, 1), statefulSetRollsOut(&s))
	}
	for _, d := range daemonSets.Items {
		add(d.ObjectMeta, d.Status.DesiredNumberScheduled, daemonSetRollsOut(&d))
	}
	return workloads, nil
}

func deploymentRollsOut(d *appsv1.Deployment) bool {
	hasOldPods := !d.Spec.Paused && d.Status.UpdatedReplicas < d.Status.Replicas
	return d.Status.ObservedGeneration < d.Generation || hasOldPods
}

func statefulSetRollsOut(s *appsv1.StatefulSet) bool {
	var keptBack int32
	if s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		keptBack = s.Status.Replicas
	} else if rolling := s.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		keptBack = ptr.Deref(rolling.Partition, 0)
	}
	return s.Status.ObservedGeneration < s.Generation || s.Status.UpdatedReplicas < s.Status.Replicas-keptBack
}

func daemonSetRollsOut(d *appsv1.DaemonSet) bool {
	updatesItself := d.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	hasOldPods := updatesItself && d.Status.UpdatedNumberScheduled < d.Status.CurrentNumberScheduled
	return d.Status.ObservedGeneration < d.Generation || hasOldPods
}

// StartTime is how long a pod may take to become ready before it counts as broken.
const StartTime = 2 * time.Minute

// HealthyWorkloads counts the pods that are ready or on their way there, for every workload. Those are the pods to
// expect again once the cluster's pods have been stopped and started.
func (c *Client) HealthyWorkloads(ctx context.Context, h *Health) (Workloads, error) {
	workloads, _, err := c.listWorkloads(ctx)
	if err != nil {
		return nil, err
	}
	healthy := Workloads{}
	for name, w := range workloads {
		healthy[name] = w.healthy(h)
	}
	return healthy, nil
}

// DisturbedWorkloads is HealthyWorkloads for when only the given pods are stopped. It has their workloads, and those that
// are rolling out, whose next pod may need the same data. A given pod counts even if it fails, since other data may fix it.
func (c *Client) DisturbedWorkloads(ctx context.Context, h *Health, stopped []corev1.Pod) (Workloads, error) {
	workloads, _, err := c.listWorkloads(ctx)
	if err != nil {
		return nil, err
	}
	counts := Workloads{}
	for i := range stopped {
		counts[ownerOf(&stopped[i])]++
	}
	disturbed := Workloads{}
	for name, w := range workloads {
		healthy := w.healthy(h)
		if counts[name] > 0 || healthy > w.ready() {
			disturbed[name] = max(counts[name], healthy)
		}
	}
	return disturbed, nil
}

func (w *workload) ready() (count int) {
	for _, pod := range w.pods {
		if containersReady(pod) {
			count++
		}
	}
	return count
}

// healthy counts the pods that are ready or on their way there, also those that are yet to be made.
func (w *workload) healthy(h *Health) int {
	broken := 0
	for _, pod := range w.pods {
		if !containersReady(pod) && (h.failing(pod) || time.Since(lastChange(pod)) > StartTime) {
			broken++
		}
	}
	return max(w.ready(), w.desired-broken)
}

// lastChange returns when the pod was made, or last went from one condition to another.
func lastChange(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		if condition.LastTransitionTime.After(last) {
			last = condition.LastTransitionTime.Time
		}
	}
	return last
}

// startingReasons are those for which a container waits when nothing is wrong.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// failing reports whether a pod that is not ready shows a fault, so that it may never be.
func (h *Health) failing(pod *corev1.Pod) bool {
	if unschedulable(pod) != nil {
		return true
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && !slices.Contains(startingReasons, waiting.Reason) {
			return true
		}
		// Between its back-offs, a container that crashes looks like one that starts.
		if crash := lastCrash(status); crash != nil && !status.Ready && h.Fresh(pod.Spec.NodeName, crash.StartedAt) {
			return true
		}
	}
	return false
}

// lastCrash returns the container's latest run that has ended, if that failed.
func lastCrash(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	ended := status.State.Terminated
	if ended == nil {
		ended = status.LastTerminationState.Terminated
	}
	// A run without a start is the kubelet's note of a container that was removed.
	if ended == nil || ended.ExitCode == 0 || ended.StartedAt.IsZero() {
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
