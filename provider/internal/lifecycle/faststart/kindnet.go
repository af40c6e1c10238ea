package faststart

import (
	"context"
	_ "embed"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

//go:embed kindnet.sh
var kindnetScript string

// configureKindnet spares the first node kindnet's start, and the ten seconds that it lets pass before its first
// look at the nodes. A further node needs kindnet's routes too, and so waits. It does nothing until kindnet has a pod.
func (s *Shortcuts) configureKindnet(ctx context.Context, t *Target, node *corev1.Node, pods []corev1.Pod) {
	if s.kindnetDone || node == nil || !t.Machines.Traits().Direct || !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return kube.IsKindnet(&pod) }) {
		return
	}
	podRange, err := netip.ParsePrefix(node.Spec.PodCIDR)
	if err != nil || !podRange.Addr().Is4() || len(node.Spec.PodCIDRs) > 1 {
		return
	}
	if _, err := t.Machines.Shell(ctx, t.Name, kindnetScript, podRange.String()); err != nil {
		s.Log.Notef("configuring kindnet: %v", err)
	}
	s.kindnetDone = ctx.Err() == nil // the end of minikube's start may have cut the script short
}

// awaitKindnet does so while minikube is still at work, and ends with that.
func (s *Shortcuts) awaitKindnet(ctx context.Context, t *Target, client kubernetes.Interface) {
	if !t.Machines.Traits().Direct || !slices.Contains([]string{"", "auto", "kindnet"}, t.KubernetesConfig.CNI) {
		return
	}
	// A restored cluster begins with its saved pods, which are better gone before they can start.
	began := time.Now().Truncate(time.Second)
	saved := func(pod corev1.Pod) bool { return pod.CreationTimestamp.Time.Before(began) }
	until(ctx, func() bool {
		node, err := client.CoreV1().Nodes().Get(ctx, t.Name, metav1.GetOptions{})
		pods, failure := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: kube.KindnetSelector})
		if err == nil && failure == nil {
			s.configureKindnet(ctx, t, node, slices.DeleteFunc(pods.Items, saved))
		}
		return s.kindnetDone
	})
}
