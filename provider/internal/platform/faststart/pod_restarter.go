package faststart

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/util"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

const (
	// proxyWarmUp is how long after its start kube-proxy may still be writing its first rules.
	proxyWarmUp = 2 * time.Second
	// longestHang is how long a pod that hangs can seem to run. It exits after 30 seconds, and the API soon shows that.
	longestHang = 33 * time.Second
)

// PodRestarter gives CoreDNS and the storage provisioner a new pod when that is faster than waiting. It
// covers the cases that the shortcuts of a start don't: virtual machines, further nodes, and upgrades.
type PodRestarter struct {
	shortcuts *Shortcuts
	target    *Target
	// restarted holds the names of the containers whose pod has been replaced. Each is replaced only once.
	restarted map[string]bool
	// client and health are those of the latest call of RestartDelayed.
	client *kube.Client
	health *kube.Health
}

// PodRestarter returns a PodRestarter for a single wait.
func (s *Shortcuts) PodRestarter(t *Target) *PodRestarter {
	return &PodRestarter{shortcuts: s, target: t, restarted: map[string]bool{}}
}

// RestartDelayed replaces the pods that would delay the wait. It also configures kindnet for a first node that is not
// Ready yet. It returns true when a pod is yet to start again, in which case health must not end the wait.
func (r *PodRestarter) RestartDelayed(ctx context.Context, client *kube.Client, health *kube.Health) bool {
	r.client = client
	r.health = health
	if Off() {
		// A provisioner that started too early looks ready while it hangs, so the wait must last until it exits.
		return slices.ContainsFunc(health.SystemPods, func(pod corev1.Pod) bool {
			return kube.IsProvisioner(&pod) && r.startedEarly(&pod, r.proxyStart(&pod))
		})
	}

	firstNode := r.target.Name
	if health.NodeProblem(firstNode) != "" {
		r.shortcuts.configureKindnet(ctx, r.target, health.Nodes[firstNode], health.SystemPods)
	}

	delayed := r.delayedPods()
	if len(delayed) == 0 {
		return false
	}
	if !r.servicesWork(ctx, delayed[0].Spec.NodeName) {
		// A new pod would hang too. Meanwhile the provisioner looks ready, so it has to hold the wait up.
		return slices.ContainsFunc(delayed, kube.IsProvisioner)
	}
	for _, pod := range delayed {
		r.restart(ctx, pod)
	}
	return true
}

// delayedPods returns the pods of CoreDNS and of the provisioner that a new pod would overtake.
func (r *PodRestarter) delayedPods() []*corev1.Pod {
	var delayed []*corev1.Pod
	for i := range r.health.SystemPods {
		pod := &r.health.SystemPods[i]
		if !kube.IsDNS(pod) && !kube.IsProvisioner(pod) {
			continue
		}
		if r.restarted[pod.Spec.Containers[0].Name] || pod.DeletionTimestamp != nil {
			continue
		}
		proxyStart := r.proxyStart(pod)
		if proxyStart.IsZero() {
			continue
		}
		if r.probedSlowly(pod) || r.startedEarly(pod, proxyStart) {
			delayed = append(delayed, pod)
		}
	}
	return delayed
}

// proxyStart returns when kube-proxy started on the pod's node, or zero if it has not.
func (r *PodRestarter) proxyStart(pod *corev1.Pod) time.Time {
	for i := range r.health.SystemPods {
		other := &r.health.SystemPods[i]
		isProxyOfNode := other.Labels["k8s-app"] == "kube-proxy" && other.Spec.NodeName == pod.Spec.NodeName
		if isProxyOfNode && r.health.Started(other) {
			return other.Status.ContainerStatuses[0].State.Running.StartedAt.Time
		}
	}
	return time.Time{}
}

// probedSlowly reports whether the pod is a CoreDNS that is not ready and has kubeadm's probe. A kubelet that has
// just started lets up to a whole period, 10 seconds, pass before it first probes.
func (r *PodRestarter) probedSlowly(pod *corev1.Pod) bool {
	if !kube.IsDNS(pod) || r.health.Serving(pod) || r.target.DisableOptimizations {
		return false
	}
	probe := pod.Spec.Containers[0].ReadinessProbe
	return probe != nil && probe.PeriodSeconds > 1
}

// startedEarly reports whether the pod may have dialled the API's Service before kube-proxy had
// written its rules. Such a connection hangs for 30 seconds, or fails and puts the pod into a back-off.
func (r *PodRestarter) startedEarly(pod *corev1.Pod, proxyStart time.Time) bool {
	servedByOurRules := r.shortcuts.hasServiceRules && pod.Spec.NodeName == r.target.Name
	if servedByOurRules || len(pod.Status.ContainerStatuses) == 0 {
		return false
	}

	status := pod.Status.ContainerStatuses[0]
	if status.State.Running == nil {
		// A run that has ended since the node's boot has left the pod in a back-off.
		lastRun := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		return lastRun != nil && r.health.AfterBoot(pod.Spec.NodeName, lastRun.StartedAt)
	}
	if r.target.PodsRestarted || !r.health.Started(pod) {
		return false
	}
	if kube.IsDNS(pod) && status.Ready {
		return false
	}

	// The provisioner has no probe, so only the time of its start can tell.
	started := status.State.Running.StartedAt.Time
	return started.Before(proxyStart.Add(proxyWarmUp)) && time.Since(started) < longestHang
}

//go:embed dial.sh
var dialScript string

// servicesWork reports whether the API's Service accepts a connection from the machine.
func (r *PodRestarter) servicesWork(ctx context.Context, machine string) bool {
	address, err := util.ServiceClusterIP(r.target.KubernetesConfig.ServiceCIDR)
	if err != nil {
		return false
	}
	_, err = r.target.Machines.Shell(ctx, machine, dialScript, address.String())
	return err == nil
}

// restart replaces the pod.
func (r *PodRestarter) restart(ctx context.Context, pod *corev1.Pod) {
	log := r.shortcuts.Log
	r.restarted[pod.Spec.Containers[0].Name] = true
	log.Notef("replacing the pod %s", pod.Name)
	if r.probedSlowly(pod) {
		_ = patchDNS(ctx, r.client, quickProbePatch) // the Deployment then makes a new pod
		return
	}

	// A cancellation must not come between the delete and the create.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	pods := r.client.CoreV1().Pods(pod.Namespace)
	if err := pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil {
		return
	}
	if !kube.IsProvisioner(pod) {
		return
	}

	// The provisioner has no controller, so it is made again from its own spec.
	replacement := &corev1.Pod{
		Name:        pod.Name,
		Labels:      pod.Labels,
		Annotations: pod.Annotations,
		Spec:        pod.Spec,
	}
	if _, err := pods.Create(ctx, replacement, metav1.CreateOptions{}); err != nil {
		log.Notef("making %s again: %v", pod.Name, err)
	}
}
