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

// configureKindnet writes the first node's CNI configuration in kindnet's place. That saves the time of kindnet's
// start, and the ten seconds that kindnet waits before it first lists the nodes. Further nodes have to wait, since they
// also need kindnet's routes. configureKindnet does nothing until pods has one of kindnet.
func (s *Shortcuts) configureKindnet(ctx context.Context, t *Target, node *corev1.Node, pods []corev1.Pod) {
	if s.kindnetConfigured || node == nil || !t.Machines.Traits().Direct {
		return
	}
	if !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return kube.IsKindnet(&pod) }) {
		return
	}
	podRange, err := netip.ParsePrefix(node.Spec.PodCIDR)
	if err != nil {
		return
	}
	isOnlyIPv4 := podRange.Addr().Is4() && len(node.Spec.PodCIDRs) <= 1
	if !isOnlyIPv4 {
		return
	}

	if _, err := t.Machines.Shell(ctx, t.Name, kindnetScript, podRange.String()); err != nil {
		s.Log.Notef("configuring kindnet: %v", err)
	}
	s.kindnetConfigured = ctx.Err() == nil // the end of minikube's start may have cut the script short
}

// configureKindnetEarly repeats configureKindnet during minikube's start, until it has run or that start ends.
func (s *Shortcuts) configureKindnetEarly(ctx context.Context, t *Target, client kubernetes.Interface) {
	mayUseKindnet := slices.Contains([]string{"", "auto", "kindnet"}, t.KubernetesConfig.CNI)
	if !t.Machines.Traits().Direct || !mayUseKindnet {
		return
	}

	// A restored cluster begins with its saved pods. They should be removed before a CNI lets them start.
	began := time.Now().Truncate(time.Second)
	isSaved := func(pod corev1.Pod) bool { return pod.CreationTimestamp.Time.Before(began) }
	ofKindnet := metav1.ListOptions{LabelSelector: kube.KindnetSelector}
	retryUntil(ctx, func() bool {
		node, nodeErr := client.CoreV1().Nodes().Get(ctx, t.Name, metav1.GetOptions{})
		pods, podsErr := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, ofKindnet)
		if nodeErr == nil && podsErr == nil {
			s.configureKindnet(ctx, t, node, slices.DeleteFunc(pods.Items, isSaved))
		}
		return s.kindnetConfigured
	})
}
