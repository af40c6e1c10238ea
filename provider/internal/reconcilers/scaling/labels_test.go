package scaling

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

func TestOnlyThePoolsOwnLabelsAndTaintsAreChanged(t *testing.T) {
	wanted := home.LabelsAndTaints{
		Labels: map[string]string{"tier": "two"},
		Taints: []home.Taint{{Key: "gpu", Value: "new", Effect: "NoSchedule"}},
	}
	ours := wanted.MergedOver(home.LabelsAndTaints{
		Labels: map[string]string{"old": "x", "tier": "one"},
		Taints: []home.Taint{{Key: "old", Effect: "NoExecute"}},
	})
	node := &corev1.Node{}
	node.Labels = map[string]string{"old": "x", "theirs": "y"}
	node.Spec.Taints = []corev1.Taint{
		{Key: "gpu", Value: "stale", Effect: "NoSchedule"},
		{Key: "old", Effect: "NoExecute"},
		{Key: "theirs", Effect: "NoSchedule"},
	}

	require.True(t, setLabelsAndTaints(node, "batch", wanted, ours))
	require.Equal(t, map[string]string{"tier": "two", "theirs": "y", kube.PoolLabel: "batch"}, node.Labels)
	require.Equal(t, []corev1.Taint{
		{Key: "theirs", Effect: "NoSchedule"},
		{Key: "gpu", Value: "new", Effect: "NoSchedule"},
	}, node.Spec.Taints)
	require.False(t, setLabelsAndTaints(node, "batch", wanted, ours))
}
