package kube

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Workloads has a count of pods for each workload, by NAMESPACE/NAME.
type Workloads map[string]int

// workload is a Deployment, a StatefulSet or a DaemonSet with its pods. The pods of any other owner also form a
// workload, and so does a bare pod.
type workload struct {
	// desired is how many pods the workload asks for.
	desired int
	// rollingOut is set while some pods have an older template, or the controller has not seen the newest one.
	rollingOut bool
	// pods leaves out the pods that are being deleted.
	pods []*corev1.Pod
	// terminating is set if some pods are being deleted.
	terminating bool
}

// workloadName returns the NAMESPACE/NAME of a pod's workload, which the pod shares with its replacements. It returns
// "" for a mirror pod, and for a pod that has ended or may end for good, such as a Job's.
func workloadName(pod *corev1.Pod) string {
	if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || isMirror(pod) || HasEnded(pod) {
		return ""
	}
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return pod.Namespace + "/" + pod.Name
	}

	// A ReplicaSet's name is that of its Deployment, followed by the hash of the pod template.
	hashSuffix := "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	return pod.Namespace + "/" + strings.TrimSuffix(owner.Name, hashSuffix)
}

// liveWorkloadName is like workloadName, but also returns "" for a pod that is being deleted.
func liveWorkloadName(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	return workloadName(pod)
}

// ReadyAmong counts the ready pods in a list, for each workload.
func ReadyAmong(pods []corev1.Pod) Workloads {
	ready := Workloads{}
	for i := range pods {
		pod := &pods[i]
		// The containers' status is used, because the pod's own Ready condition turns false together with its node's.
		if name := liveWorkloadName(pod); name != "" && containersReady(pod) {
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

	// A workload with no Deployment, StatefulSet or DaemonSet is taken to ask for as many pods as it has.
	uncontrolled := map[string]bool{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		name := workloadName(pod)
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

// listControllers returns a workload without pods for each Deployment, StatefulSet and DaemonSet.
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
		if rollingOut {
			workloads[name].rollingOut = true
		}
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
	// The update strategy may keep some pods, or all, on the old template.
	var keptBack int32
	if s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		keptBack = s.Status.Replicas
	} else if rolling := s.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		keptBack = ptr.Deref(rolling.Partition, 0)
	}
	hasOldPods := s.Status.UpdatedReplicas < s.Status.Replicas-keptBack
	return s.Status.ObservedGeneration < s.Generation || hasOldPods
}

func daemonSetRollsOut(d *appsv1.DaemonSet) bool {
	updatesItself := d.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	hasOldPods := updatesItself && d.Status.UpdatedNumberScheduled < d.Status.CurrentNumberScheduled
	return d.Status.ObservedGeneration < d.Generation || hasOldPods
}

// PodStartTimeout is how long a pod may take to become ready before it counts as broken.
const PodStartTimeout = 2 * time.Minute

// HealthyWorkloads counts the pods that are ready or still starting, for every workload. Those are the pods to expect
// again after the cluster's pods have been stopped and started.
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

// DisturbedWorkloads counts the pods to expect again after only the given pods have been stopped. It covers:
//
//   - Their workloads. A stopped pod counts even if it was failing, since restored data may fix it.
//   - Workloads that are rolling out, whose next pod may need the same data.
//   - Workloads that are wholly ready, since a client may crash or turn unready while its database is down.
func (c *Client) DisturbedWorkloads(ctx context.Context, h *Health, stopped []corev1.Pod) (Comeback, error) {
	workloads, _, err := c.listWorkloads(ctx)
	if err != nil {
		return Comeback{}, err
	}

	stoppedCounts := Workloads{}
	for i := range stopped {
		stoppedCounts[workloadName(&stopped[i])]++
	}

	expected := Comeback{Pods: Workloads{}, bystanders: map[types.UID]time.Time{}}
	for name, w := range workloads {
		healthy := w.healthy(h)
		hasPodsToCome := healthy > w.ready()
		switch {
		case stoppedCounts[name] > 0 || hasPodsToCome:
			expected.Pods[name] = max(stoppedCounts[name], healthy)
		case w.ready() == w.desired && !w.rollingOut:
			expected.Pods[name] = w.desired
			for _, pod := range w.pods {
				expected.bystanders[pod.UID] = lastChange(pod)
			}
		}
	}
	return expected, nil
}

// ready counts the workload's ready pods.
func (w *workload) ready() int {
	count := 0
	for _, pod := range w.pods {
		if containersReady(pod) {
			count++
		}
	}
	return count
}

// healthy counts the workload's pods that are ready, still starting, or yet to be created.
func (w *workload) healthy(h *Health) int {
	broken := 0
	for _, pod := range w.pods {
		if containersReady(pod) {
			continue
		}
		if h.failing(pod) || time.Since(lastChange(pod)) > PodStartTimeout {
			broken++
		}
	}
	return max(w.ready(), w.desired-broken)
}
