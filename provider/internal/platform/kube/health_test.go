package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestANodeIsWaitedForUntilItsKindnetHasStarted(t *testing.T) {
	h := &Health{SystemPods: []corev1.Pod{{
		Name: "kindnet-a", Labels: map[string]string{"k8s-app": "kindnet"},
		Spec: corev1.PodSpec{NodeName: "one"}, Status: corev1.PodStatus{Phase: corev1.PodPending},
	}}}
	require.Equal(t, "the pod kindnet-a is not ready", h.KindnetProblem("one"))
	require.Empty(t, h.KindnetProblem("two"))
	h.SystemPods[0].Status.Phase = corev1.PodRunning
	require.Empty(t, h.KindnetProblem("one"))
}

func TestOnlyAPodThatHasNotRunSinceTheBootCountsAsRefusedForLackOfServices(t *testing.T) {
	boot := time.Now().Truncate(time.Second)
	before, after := metav1.NewTime(boot.Add(-time.Minute)), metav1.NewTime(boot.Add(time.Second))
	const noServices = "services have not yet been read at least once, cannot construct envvars"
	for name, c := range map[string]struct {
		reason, message    string
		lastRun, heartbeat metav1.Time
		refused            bool
	}{
		"the first refusal":       {"CreateContainerConfigError", noServices, before, after, true},
		"the back-off after it":   {"CrashLoopBackOff", "", before, after, true},
		"a crash since the boot":  {"CrashLoopBackOff", "", after, after, false},
		"the old kubelet's word":  {"CrashLoopBackOff", "", before, before, false},
		"a missing Secret":        {"CreateContainerConfigError", `secret "a" not found`, before, after, false},
		"a container that starts": {"ContainerCreating", "", before, after, false},
	} {
		ready := corev1.NodeCondition{
			Type:              corev1.NodeReady,
			Status:            corev1.ConditionTrue,
			LastHeartbeatTime: c.heartbeat,
		}
		h := &Health{
			Nodes: map[string]*corev1.Node{
				"one": {Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}}},
			},
			booted: func(string) time.Time { return boot },
		}
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "one"}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{
				State: corev1.ContainerState{
					Waiting: &corev1.ContainerStateWaiting{Reason: c.reason, Message: c.message},
				},
				LastTerminationState: corev1.ContainerState{
					Terminated: &corev1.ContainerStateTerminated{StartedAt: c.lastRun},
				},
			},
		}
		require.Equal(t, c.refused, h.RefusedForLackOfServices(pod), name)
	}
}
