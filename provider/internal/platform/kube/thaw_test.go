package kube

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestKeepReady(t *testing.T) {
	const ready, notReady = corev1.ConditionTrue, corev1.ConditionFalse
	nodeWith := func(readiness, diskPressure corev1.ConditionStatus) *corev1.Node {
		return &corev1.Node{
			Name: "dev",
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeDiskPressure, Status: diskPressure},
				{Type: corev1.NodeReady, Status: readiness},
			}},
		}
	}

	for name, c := range map[string]struct{ before, reported, want corev1.ConditionStatus }{
		"a false alarm is undone":               {ready, notReady, ready},
		"a ready node is left alone":            {ready, ready, ready},
		"a node that was not ready remains so":  {notReady, notReady, notReady},
		"a node that has become ready stays so": {notReady, ready, ready},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := &Client{Interface: fake.NewClientset(nodeWith(c.before, corev1.ConditionFalse))}
				nodes := api.CoreV1().Nodes()
				thaw := func() error {
					report := nodeWith(c.reported, corev1.ConditionTrue)
					_, err := nodes.UpdateStatus(t.Context(), report, metav1.UpdateOptions{})
					return err
				}

				require.NoError(t, api.KeepReady(t.Context(), "dev", time.Second, thaw))

				after, err := nodes.Get(t.Context(), "dev", metav1.GetOptions{})
				require.NoError(t, err)
				require.ElementsMatch(t, nodeWith(c.want, corev1.ConditionTrue).Status.Conditions,
					after.Status.Conditions, "the rest of the report stands")
			})
		})
	}
}
