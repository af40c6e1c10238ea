package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestClientsAreBackedOffOnlySoonAfterTheAPIServerRestartedAlone(t *testing.T) {
	now := time.Now()
	component := func(name string, age time.Duration) corev1.Pod {
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(now.Add(-age))}
		pod := corev1.Pod{Labels: map[string]string{"component": name}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: running}}}
		return pod
	}
	backedOff := func(pods ...corev1.Pod) bool { return (&Health{SystemPods: pods}).ClientsAreBackedOff(now) }
	oldEtcd := component("etcd", time.Hour)

	require.True(t, backedOff(oldEtcd, component("kube-apiserver", time.Minute)))
	require.False(t, backedOff(oldEtcd, component("kube-apiserver", 4*time.Minute)))
	require.False(t, backedOff(component("etcd", time.Minute), component("kube-apiserver", 59*time.Second)))
	require.False(t, backedOff())

	withoutStatus := component("kube-apiserver", 0)
	withoutStatus.Status = corev1.PodStatus{}
	withoutStatus.CreationTimestamp = metav1.NewTime(now)
	require.True(t, backedOff(oldEtcd, withoutStatus))
}
