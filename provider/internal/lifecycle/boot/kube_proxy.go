package boot

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// kubeProxyMayBeStale reports whether this start may have changed kube-proxy's configuration. An interrupted
// operation may have given it settings that neither the old nor the new inputs have.
func (s *Starter) kubeProxyMayBeStale() bool {
	if !s.Started || !s.h.Cluster.Record.IsPending(options.ExtraConfig) {
		return false
	}
	before := options.EntriesOf(bsutil.Kubeproxy, s.oldInputs[options.ExtraConfig])
	after := options.EntriesOf(bsutil.Kubeproxy, s.inputs[options.ExtraConfig])
	return s.target.Interrupted || !slices.Equal(before, after)
}

// restartKubeProxy replaces the pods of kube-proxy. They start with their nodes, before minikube has updated their
// ConfigMap, and never read it again.
func (s *Starter) restartKubeProxy(ctx context.Context) error {
	h := s.h
	pods := h.Cluster.API.CoreV1().Pods(metav1.NamespaceSystem)
	selected := metav1.ListOptions{LabelSelector: "k8s-app=kube-proxy"}
	old, err := pods.List(ctx, selected)
	if err != nil {
		return fmt.Errorf("listing the pods of kube-proxy: %w", err)
	}

	// This holds even if kube-proxy has no pod now, since its next pod has the new settings.
	s.settings.suspect(programs[bsutil.Kubeproxy], askComponents(ctx, h.Cluster))
	err = pods.DeleteCollection(ctx, metav1.DeleteOptions{}, selected)
	if err != nil {
		return fmt.Errorf("restarting kube-proxy: %w", err)
	}

	isOld := func(pod corev1.Pod) bool {
		return slices.ContainsFunc(old.Items, func(other corev1.Pod) bool { return other.UID == pod.UID })
	}
	return h.Poll(ctx, h.AfterProbe(func(context.Context) string {
		if slices.ContainsFunc(h.Cluster.Health.SystemPods, isOld) {
			return "kube-proxy still runs with its old settings"
		}
		return ""
	}))
}
