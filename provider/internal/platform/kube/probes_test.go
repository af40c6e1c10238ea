package kube

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestOnlyAReadinessProbeThatHasRunCounts(t *testing.T) {
	pod := corev1.Pod{
		Namespace: "shop", Name: "db-0", UID: "1a",
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "db", ReadinessProbe: &corev1.Probe{}},
			{Name: "crashing", ReadinessProbe: &corev1.Probe{}},
			{Name: "plain"},
		}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: "db", Started: new(true)},
			{Name: "crashing", Started: new(false)},
			{Name: "plain", Started: new(true)},
		}},
	}
	const start = `prober_probe_total{container="db",namespace="shop",pod="db-0",`
	for metrics, want := range map[string]string{
		"": "db-0",
		start + `pod_uid="1a",probe_type="Liveness",result="successful"} 1`:  "db-0",
		start + `pod_uid="0f",probe_type="Readiness",result="successful"} 1`: "db-0",
		start + `pod_uid="1a",probe_type="Readiness",result="successful"} 1`: "",
		start + `pod_uid="1a",probe_type="Readiness",result="failed"} 1`:     "",
	} {
		require.Equal(t, want, firstUnprobed([]corev1.Pod{pod}, metrics), metrics)
	}
}
