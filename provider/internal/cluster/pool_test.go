package cluster

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func batchPool(count int) *Pool {
	return &Pool{
		Name: "batch", Count: count, Memory: options.Value{"4096mb"},
		Labels: map[string]string{"tier": "batch"}, Taints: []home.Taint{{Key: "batch", Effect: "NoSchedule"}},
	}
}

func TestAPoolFromCreationToDeletion(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(2)
		s.upTo(inputs{"addons": list("ingress")})
		data := s.plant("ours-m02")

		s.pool.Count, s.pool.Labels, s.pool.Taints = 1, map[string]string{"zone": "a"}, nil
		require.Equal(t, preview{pool: update, fewerPoolNodes: 1}, s.upTo(nil))
		require.Equal(t, "ours-m02", s.holder(data), "the newest node goes first")

		// The cluster's own new node must not get the pool's size.
		require.Equal(t, preview{cluster: update}, s.upTo(inputs{"nodes": 2.0}))

		s.pool.Memory = options.Value{"3072mb"}
		require.Equal(t, preview{pool: replace}, s.upTo(nil))

		s.pool = nil
		s.upTo(nil)
		require.Equal(t, []string{"ours", "ours-m03"}, s.machines())
	})
}

func TestAPoolsNodeIsTaintedBeforeItJoins(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.failUp(nil, fault{nth: 1, prefix: "join", kill: true, after: true})
		requireMarks(t, *s.pool, *s.controlPlane("ours").node("ours-m02"))
		s.upTo(nil)
	})
}

func TestUpHealsAPool(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		first := *s.nodes["ours"]
		unmark := func(machine string) {
			node := s.controlPlane("ours").node(machine)
			node.Labels, node.Spec.Taints = nil, nil
			require.NoError(t, s.controlPlane("ours").etcd.Update(nodesResource, node, ""))
		}
		for _, harm := range []func(string){s.halt, s.removeNode, unmark} {
			harm("ours-m02")
			require.Equal(t, preview{pool: update}, s.upTo(nil))
		}
		require.Equal(t, first, *s.nodes["ours"])
	})
}

func TestAPoolOfAStoppedClusterGetsItsNodesAtTheNextStart(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(inputs{"running": false})
		require.Equal(t, []string{"ours"}, s.machines())
		s.upTo(inputs{"running": true})
	})
}

func TestAPoolsNodeIsDrainedBeforeItGoes(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		require.NoError(t, s.controlPlane("ours").etcd.Add(systemPod("web", "ours-m02")))
		s.pool = nil
		s.upTo(nil)
		require.Contains(t, s.changes[:slices.Index(s.changes, "remove node ours-m02")], "api delete pods")
	})
}

func TestAPoolsNameIsTakenOnce(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		_, err := s.manager.ApplyPool(t.Context(), s.cluster.Ref, *batchPool(2), true, s.request("another pool", nil))
		require.ErrorIs(t, err, machines.ErrTaken)
		s.requireConverged()
	})
}
