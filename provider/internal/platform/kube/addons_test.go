package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestAnAddonsStatusFromBeforeTheStopDoesNotCount(t *testing.T) {
	booted := time.Now()
	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.NewTime(booted)},
	}}}
	health := &Health{Nodes: map[string]*corev1.Node{"up": node}, booted: func(string) time.Time { return booted }}
	problem := func(node string, started time.Time) string {
		spec := corev1.PodSpec{
			NodeName:      node,
			RestartPolicy: corev1.RestartPolicyAlways,
			Containers:    []corev1.Container{{Image: "mirror.test/metrics:1"}},
		}
		running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(started)}}
		client := &Client{Interface: fake.NewClientset(
			&appsv1.Deployment{
				Spec:   appsv1.DeploymentSpec{Replicas: new(int32(1)), Template: corev1.PodTemplateSpec{Spec: spec}},
				Status: appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
			},
			&corev1.Pod{
				Name:            "metrics",
				OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}},
				Spec:            spec,
				Status: corev1.PodStatus{
					ContainerStatuses: []corev1.ContainerStatus{{Ready: true, State: running}},
				},
			},
		)}
		return client.AddonProblem(t.Context(), health, []string{"metrics:1"})
	}
	require.Equal(t, "the pod metrics is not ready", problem("up", booted.Add(-time.Hour)))
	require.Empty(t, problem("up", booted.Add(time.Second)))
	require.Empty(t, problem("gone", booted.Add(-time.Hour)), "a pod on a node that is down never becomes ready")
}
