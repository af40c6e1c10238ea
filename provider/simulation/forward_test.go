package simulation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// withStandIn runs a test on two nodes, with a Forward to a headless Service.
func withStandIn(t *testing.T, test func(*testing.T, *stack)) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0})
		require.NoError(t, s.controlPlane("ours").etcd.Add(&corev1.Service{
			Namespace: metav1.NamespaceDefault, Name: "db",
			Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"app": "db"}},
		}))
		s.others[forwardKind] = inputs{"service": "db", "port": 5432.0}
		s.upTo(nil)
		require.Equal(t, 1, s.standIns())
		test(t, s)
	})
}

func (s *stack) standIns() (count int) {
	version := corev1.SchemeGroupVersion
	found, err := s.controlPlane("ours").etcd.List(version.WithResource("services"), version.WithKind("Service"), "")
	require.NoError(s.t, err)
	for _, service := range found.(*corev1.ServiceList).Items {
		if strings.HasPrefix(service.Name, "forward-") {
			count++
		}
	}
	return count
}

func TestAForwardThatIsDeletedFromAStoppedClusterGoesAtItsStart(t *testing.T) {
	withStandIn(t, func(t *testing.T, s *stack) {
		delete(s.others, forwardKind)
		s.upTo(inputs{"running": false})
		s.upTo(inputs{"running": true})
		require.Zero(t, s.standIns())
		require.Subset(t, s.changes, []string{"close the firewall of ours", "close the firewall of ours-m02"})
	})
}

func TestAForwardThatIsDeletedWhileANodeIsDownLeavesNoRuleThere(t *testing.T) {
	withStandIn(t, func(t *testing.T, s *stack) {
		delete(s.others, forwardKind)
		s.halt("ours-m02")
		require.NoError(t, s.run(nil, s.deleteOne(forwardKind)))
		require.Zero(t, s.standIns())
		s.upTo(nil)
		require.Contains(t, s.changes, "close the firewall of ours-m02")
	})
}

func TestADeletedForwardIsRemovedAfterAStartFromOutsideAndAfterAFailure(t *testing.T) {
	withStandIn(t, func(t *testing.T, s *stack) {
		delete(s.others, forwardKind)
		require.NoError(t, s.stopNodes("ours"))
		require.NoError(t, s.run(nil, s.deleteOne(forwardKind)))
		for _, machine := range s.machines() {
			s.boot(machine)
		}
		_, err := s.up(&fault{nth: 1, prefix: "api delete services"})
		require.NoError(t, err)
		require.Contains(t, s.said.String(), "A deleted forward stays in the cluster")
		require.Equal(t, update, s.upTo(nil).cluster)
		require.Zero(t, s.standIns())
	})
}
