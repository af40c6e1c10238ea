package claims

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

var errNodeFailed = errors.New("the node's script failed")

// slowNode is a node on which the freeze takes long and then fails. Its thawed kubelet reports that it is not ready.
type slowNode struct {
	machines.Machines
	api    *kube.Client
	thawed bool
}

func (n *slowNode) Shell(ctx context.Context, _, _ string, args ...string) (string, error) {
	if args[0] == "freeze" {
		time.Sleep(2 * longFreeze)
		return "", errNodeFailed
	}
	n.thawed = args[0] == "thaw"
	_, err := n.api.CoreV1().Nodes().UpdateStatus(ctx, nodeThatIsReady(corev1.ConditionFalse), metav1.UpdateOptions{})
	return "", err
}

func nodeThatIsReady(status corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{
		Name:   "dev",
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}},
	}
}

func TestAFailureAfterALongFreezeLeavesTheNodeReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &kube.Client{Interface: fake.NewClientset(nodeThatIsReady(corev1.ConditionTrue))}
		node := &slowNode{api: api}
		settings := config.ClusterConfig{Name: "dev", Nodes: []config.Node{{ControlPlane: true}}}
		profile := &home.Profile{Name: "dev", Config: &home.Config{ClusterConfig: settings}}
		c := &observe.Cluster{Profile: profile, Log: oplog.Discard(), Machines: node, API: api}

		var paused Paused
		err := paused.during(t.Context(), c, nil, func() error { return nil })

		require.ErrorIs(t, err, errNodeFailed)
		require.True(t, node.thawed, "the guard would thaw the kubelet too, but it can't keep the node Ready")
		after, err := api.CoreV1().Nodes().Get(t.Context(), "dev", metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, corev1.ConditionTrue, after.Status.Conditions[0].Status)
	})
}
