package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAReadyNodeIsUnusableUntilItsKindnetHasStarted(t *testing.T) {
	ready := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
	kindnet := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "kindnet-a", Labels: map[string]string{"k8s-app": "kindnet"}},
		Spec:       corev1.PodSpec{NodeName: "one"}, Status: corev1.PodStatus{Phase: corev1.PodPending},
	}
	h := &Health{
		Nodes: map[string]*corev1.Node{"one": ready, "two": ready}, SystemPods: []corev1.Pod{kindnet},
		serviceAccount: true, booted: func(string) time.Time { return time.Time{} },
	}
	require.Equal(t, "the pod kindnet-a is not ready", h.Unusable([]string{"one"}, false))
	require.Equal(t, "DNS has no pod", h.Unusable([]string{"two"}, false))
	h.SystemPods[0].Status.Phase = corev1.PodRunning
	require.Equal(t, "DNS has no pod", h.Unusable([]string{"one"}, false))
}
