package minikube

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/util"
)

// podNurse gives CoreDNS and the storage provisioner a new pod when that is sooner than waiting. It
// serves where the shortcuts of a start don't reach: virtual machines, further nodes, and upgrades.
type podNurse struct {
	op *operation
	c  *Cluster
	// renewed holds the containers, by name, that have had their one new pod.
	renewed map[string]bool
}

// proxyWarmUp is how long after its start kube-proxy may still be writing its first rules.
const proxyWarmUp = 2 * time.Second

// tend reports whether it has replaced a pod, which outdates h.
func (n *podNurse) tend(ctx context.Context, h *health) bool {
	var late []*corev1.Pod
	for i := range h.systemPods {
		pod := &h.systemPods[i]
		if !isDNS(pod) && !isProvisioner(pod) || n.renewed[pod.Spec.Containers[0].Name] || pod.DeletionTimestamp != nil {
			continue
		}
		if proxy := n.proxyStart(pod, h); !proxy.IsZero() && (n.probedSlowly(pod) || n.startedEarly(pod, proxy)) {
			late = append(late, pod)
		}
	}
	if len(late) == 0 || !n.servicesWork(ctx, late[0].Spec.NodeName) {
		return false
	}
	for _, pod := range late {
		n.renew(ctx, pod)
	}
	return true
}

// proxyStart returns when kube-proxy started on the pod's node, or zero.
func (n *podNurse) proxyStart(pod *corev1.Pod, h *health) time.Time {
	for i := range h.systemPods {
		if other := &h.systemPods[i]; other.Labels["k8s-app"] == "kube-proxy" && other.Spec.NodeName == pod.Spec.NodeName && n.c.started(other) {
			return other.Status.ContainerStatuses[0].State.Running.StartedAt.Time
		}
	}
	return time.Time{}
}

// probedSlowly reports whether CoreDNS is not ready and has kubeadm's probe. A kubelet that has
// just started lets up to a whole period, 10 seconds, pass before it first asks.
func (n *podNurse) probedSlowly(pod *corev1.Pod) bool {
	probe := pod.Spec.Containers[0].ReadinessProbe
	return isDNS(pod) && !n.c.serving(pod) && !n.c.profile.DisableOptimizations && probe != nil && probe.PeriodSeconds > 1
}

// startedEarly reports whether the pod may have dialled the API's Service before kube-proxy had
// written its rules. Such a connection hangs for 30 seconds, or fails into a back-off.
func (n *podNurse) startedEarly(pod *corev1.Pod, proxyStart time.Time) bool {
	if len(pod.Status.ContainerStatuses) == 0 || n.op.standIn && pod.Spec.NodeName == n.c.Name {
		return false
	}
	status := pod.Status.ContainerStatuses[0]
	switch ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); {
	case status.State.Running == nil:
		return ended != nil && n.c.fresh(pod.Spec.NodeName, ended.StartedAt)
	case !n.c.started(pod) || isDNS(pod) && status.Ready:
		return false
	}
	// The provisioner has no probe; one that hung has ended itself by 30 seconds.
	started := status.State.Running.StartedAt.Time
	return started.Before(proxyStart.Add(proxyWarmUp)) && time.Since(started) < 30*time.Second
}

const dialScript = `timeout 0.3 bash -c 'exec 3<>"/dev/tcp/$1/443"' bash "$1"`

func (n *podNurse) servicesWork(ctx context.Context, machine string) bool {
	address, err := util.ServiceClusterIP(n.c.profile.KubernetesConfig.ServiceCIDR)
	if err == nil {
		_, err = n.op.shell(ctx, n.c, machine, dialScript, address.String())
	}
	return err == nil
}

// renew replaces the pod. The provisioner has no controller, so it is made again from its own spec.
func (n *podNurse) renew(ctx context.Context, pod *corev1.Pod) {
	n.renewed[pod.Spec.Containers[0].Name] = true
	n.op.note("renewing the pod %s", pod.Name)
	if n.probedSlowly(pod) {
		_ = patchDNS(ctx, n.c.client, quickProbe)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	pods := n.c.client.CoreV1().Pods(pod.Namespace)
	if err := pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil || !isProvisioner(pod) {
		return
	}
	again := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}
	if _, err := pods.Create(ctx, again, metav1.CreateOptions{}); err != nil {
		n.op.note("making %s again: %v", pod.Name, err)
	}
}
