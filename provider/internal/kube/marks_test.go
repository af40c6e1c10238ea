package kube

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestMarkingANodeLeavesOthersMarksAlone(t *testing.T) {
	pool := &poolRecord{
		Labels: map[string]string{"tier": "two"}, RetiredLabels: []string{"old", "tier"},
		Taints: []Taint{{"gpu", "new", "NoSchedule"}}, RetiredTaints: []Taint{{"old", "", "NoExecute"}},
	}
	node := &corev1.Node{}
	node.Labels = map[string]string{"old": "x", "theirs": "y"}
	node.Spec.Taints = []corev1.Taint{{Key: "gpu", Value: "stale", Effect: "NoSchedule"}, {Key: "old", Effect: "NoExecute"}, {Key: "theirs", Effect: "NoSchedule"}}
	require.True(t, pool.mark(node, "batch"))
	require.Equal(t, map[string]string{"tier": "two", "theirs": "y", PoolLabel: "batch"}, node.Labels)
	require.Equal(t, []corev1.Taint{{Key: "theirs", Effect: "NoSchedule"}, {Key: "gpu", Value: "new", Effect: "NoSchedule"}}, node.Spec.Taints)
	require.False(t, pool.mark(node, "batch"))
}
