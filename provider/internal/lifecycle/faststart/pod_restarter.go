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

// PodRestarter gives CoreDNS and the storage provisioner a new pod when that is sooner than waiting. It
// serves where the shortcuts of a start don't reach: virtual machines, further nodes, and upgrades.
type PodRestarter struct {
	*Shortcuts
	target *Target
	// renewed holds the containers, by name, that have had their one new pod.
	renewed map[string]bool
	client  *kube.Client
	health  *kube.Health
}

// PodRestarter returns one for a single wait.
func (s *Shortcuts) PodRestarter(t *Target) *PodRestarter {
	return &PodRestarter{Shortcuts: s, target: t, renewed: map[string]bool{}}
}

// proxyWarmUp is how long after its start kube-proxy may still be writing its first rules.
const proxyWarmUp = 2 * time.Second

// Tend reports whether a pod is to start again, which outdates h.
func (n *PodRestarter) Tend(ctx context.Context, client *kube.Client, h *kube.Health) bool {
	n.client, n.health = client, h
	if Off() {
		// Such a provisioner looks ready while it hangs, so its own end has to be waited for.
		return slices.ContainsFunc(h.SystemPods, func(pod corev1.Pod) bool { return kube.IsProvisioner(&pod) && n.startedEarly(&pod, n.proxyStart(&pod)) })
	}
	if h.NodeTrouble(n.target.Name) != "" {
		n.configureKindnet(ctx, n.target, h.Nodes[n.target.Name], h.SystemPods)
	}
	var late []*corev1.Pod
	for i := range n.health.SystemPods {
		pod := &n.health.SystemPods[i]
		if !kube.IsDNS(pod) && !kube.IsProvisioner(pod) || n.renewed[pod.Spec.Containers[0].Name] || pod.DeletionTimestamp != nil {
			continue
		}
		if proxy := n.proxyStart(pod); !proxy.IsZero() && (n.probedSlowly(pod) || n.startedEarly(pod, proxy)) {
			late = append(late, pod)
		}
	}
	if len(late) == 0 || !n.servicesWork(ctx, late[0].Spec.NodeName) {
		return slices.ContainsFunc(late, kube.IsProvisioner) // it looks ready meanwhile
	}
	for _, pod := range late {
		n.renew(ctx, pod)
	}
	return true
}

// proxyStart returns when kube-proxy started on the pod's node, or zero.
func (n *PodRestarter) proxyStart(pod *corev1.Pod) time.Time {
	for i := range n.health.SystemPods {
		if proxy := &n.health.SystemPods[i]; proxy.Labels["k8s-app"] == "kube-proxy" && proxy.Spec.NodeName == pod.Spec.NodeName && n.health.Started(proxy) {
			return proxy.Status.ContainerStatuses[0].State.Running.StartedAt.Time
		}
	}
	return time.Time{}
}

// probedSlowly reports whether CoreDNS is not ready and has kubeadm's probe. A kubelet that has
// just started lets up to a whole period, 10 seconds, pass before it first asks.
func (n *PodRestarter) probedSlowly(pod *corev1.Pod) bool {
	probe := pod.Spec.Containers[0].ReadinessProbe
	return kube.IsDNS(pod) && !n.health.Serving(pod) && !n.target.DisableOptimizations && probe != nil && probe.PeriodSeconds > 1
}

// startedEarly reports whether the pod may have dialled the API's Service before kube-proxy had
// written its rules. Such a connection hangs for 30 seconds, or fails into a back-off.
func (n *PodRestarter) startedEarly(pod *corev1.Pod, proxyStart time.Time) bool {
	if len(pod.Status.ContainerStatuses) == 0 || n.standIn && pod.Spec.NodeName == n.target.Name {
		return false
	}
	status := pod.Status.ContainerStatuses[0]
	switch ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); {
	case status.State.Running == nil:
		return ended != nil && n.health.Fresh(pod.Spec.NodeName, ended.StartedAt)
	case n.target.PodsRestarted || !n.health.Started(pod) || kube.IsDNS(pod) && status.Ready:
		return false
	}
	// The provisioner has no probe; one that hung has ended itself by 30 seconds, and is soon shown so.
	started := status.State.Running.StartedAt.Time
	return started.Before(proxyStart.Add(proxyWarmUp)) && time.Since(started) < 33*time.Second
}

//go:embed dial.sh
var dialScript string

func (n *PodRestarter) servicesWork(ctx context.Context, machine string) bool {
	address, err := util.ServiceClusterIP(n.target.KubernetesConfig.ServiceCIDR)
	if err == nil {
		_, err = n.target.Machines.Shell(ctx, machine, dialScript, address.String())
	}
	return err == nil
}

// renew replaces the pod. The provisioner has no controller, so it is made again from its own spec.
func (n *PodRestarter) renew(ctx context.Context, pod *corev1.Pod) {
	n.renewed[pod.Spec.Containers[0].Name] = true
	n.Log.Notef("renewing the pod %s", pod.Name)
	if n.probedSlowly(pod) {
		_ = patchDNS(ctx, n.client, quickProbe)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	pods := n.client.CoreV1().Pods(pod.Namespace)
	if err := pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil || !kube.IsProvisioner(pod) {
		return
	}
	again := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}
	if _, err := pods.Create(ctx, again, metav1.CreateOptions{}); err != nil {
		n.Log.Notef("making %s again: %v", pod.Name, err)
	}
}
