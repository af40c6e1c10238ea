package kube

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestANodeIsWaitedForUntilItsKindnetHasStarted(t *testing.T) {
	h := &Health{SystemPods: []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Name: "kindnet-a", Labels: map[string]string{"k8s-app": "kindnet"}},
		Spec:       corev1.PodSpec{NodeName: "one"}, Status: corev1.PodStatus{Phase: corev1.PodPending},
	}}}
	require.Equal(t, "the pod kindnet-a is not ready", h.KindnetProblem("one"))
	require.Empty(t, h.KindnetProblem("two"))
	h.SystemPods[0].Status.Phase = corev1.PodRunning
	require.Empty(t, h.KindnetProblem("one"))
}
