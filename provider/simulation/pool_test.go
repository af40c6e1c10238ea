package simulation

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
)

func batchPool(count int) *spec.PoolInputs {
	return &spec.PoolInputs{
		Name:   "batch",
		Count:  count,
		Memory: options.Value{"4096mb"},
		Labels: map[string]string{"tier": "batch"},
		Taints: []home.Taint{{Key: "batch", Effect: "NoSchedule"}},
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

		s.pool = nil
		s.upTo(nil)
		require.Equal(t, []string{"ours", "ours-m03"}, s.machines())
	})
}

func TestAPoolsNodeIsTaintedBeforeItJoins(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.failUp(nil, fault{nth: 1, prefix: "join", kill: true, after: true})
		requireLabelsAndTaints(t, *s.pool, *s.controlPlane("ours").node("ours-m02"))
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

func TestAPoolThatStartsANodeWaitsForTheWorkloads(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		worker := &appsv1.Deployment{Namespace: "shop", Name: "worker"}
		require.NoError(t, s.controlPlane("ours").etcd.Add(worker))
		s.halt("ours-m02")
		s.upTo(nil)
		require.Contains(t, s.said.String(), "Not every workload serves again: shop/worker has 0 of its 1 pods")
	})
}

func TestAnImageThatComesBeforeItsPoolIsHealedReachesEveryNode(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool, s.others = batchPool(1), map[kind]inputs{imageKind: {"name": "app:dev"}}
		s.upTo(nil)
		for i, harm := range []func(string){s.halt, s.removeNode} {
			harm("ours-m02")
			s.hostImage = imageID(fmt.Sprint("build ", i))
			require.NoError(t, s.run(nil, s.upOne(imageKind), s.upOne(poolKind), s.deleteReplaced))
			require.Equal(t, s.hostImage, s.volumes["ours-m02"].images[s.inState(imageKind).output("ref")])
		}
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
		_, err := workflow.ApplyPool(
			t.Context(),
			s.site,
			s.cluster.Ref,
			*batchPool(2),
			operation.Request{Owner: "another pool", Report: &s.said},
		)
		require.ErrorIs(t, err, machines.ErrTaken)
		s.requireConverged()
	})
}

func TestAPoolDoesNotHoldUpTheDestroyOfABrokenCluster(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.removeNode("ours")
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestARepeatedPoolDeleteUnregistersTheLastNode(t *testing.T) {
	withStack(t, containerDriver, func(_ *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.pool = nil
		s.failUp(nil, fault{nth: 1, prefix: "api delete nodes"})
		s.upTo(nil)
	})
}

func TestAPoolsNewSizeKeepsItsDataWhereThatIsAVolume(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(2)
		s.upTo(nil)
		planted, first := s.mark(), *s.nodes["ours"]
		s.pool.Memory = options.Value{"3072mb"}
		shown := s.upTo(nil)
		if s.inputs["driver"] == otherDriver {
			require.Equal(t, preview{pool: replacement}, shown)
		} else {
			require.Equal(t, preview{pool: update}, shown)
			require.Equal(t, []string{"limit ours-m02", "limit ours-m03"}, s.changes)
			s.requireIntact(planted)
		}
		require.Equal(t, first, *s.nodes["ours"])
	})
}

func TestAPoolWithNoSizeOfItsOwnFollowsItsCluster(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = &spec.PoolInputs{Name: "plain", Count: 1}
		s.upTo(nil)
		planted := s.mark()
		s.upTo(inputs{"memory": "3g"})
		require.Equal(t, 3072, s.nodes["ours-m02"].size.Memory)
		s.requireIntact(planted)
	})
}

func TestAPoolsResizeEndsAtTheFirstNodeThatFails(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(2)
		s.upTo(nil)
		planted, size := s.mark(), s.nodes["ours-m02"].size
		s.pool.Memory = options.Value{fmt.Sprint(starvingMemory)}
		_, err := s.up(nil)
		require.ErrorContains(t, err, "DNS does not answer on the node ours-m02")
		require.NotContains(t, s.changes, "limit ours-m03")
		require.Equal(t, size, s.nodes["ours-m02"].size)
		s.requireIntact(planted)
	})
}

func TestAPoolsRemovedContainerComesBackWithItsData(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		data := s.plant("ours-m02")
		s.removeNode("ours-m02")
		s.upTo(nil)
		require.Equal(t, "ours-m02", s.holder(data))
	})
}

func TestOnePoolsNewNodeDoesNotHideAnothersHalfJoinedOne(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.failUp(nil, fault{nth: 1, prefix: "join", kill: true})
		halfMade := s.nodes["ours-m02"].id
		_, err := workflow.ApplyPool(
			t.Context(),
			s.site,
			s.cluster.Ref,
			spec.PoolInputs{Name: "second", Count: 1},
			operation.Request{Owner: "second pool", Report: &s.said},
		)
		require.NoError(t, err)
		second := s.nodes["ours-m03"].id

		_, err = s.up(nil)
		require.NoError(t, err)
		require.Len(t, s.nodes, 3)
		require.Equal(t, second, s.nodes["ours-m03"].id)
		for machine, node := range s.nodes {
			require.NotEqual(t, halfMade, node.id, machine)
		}
	})
}

func TestAPoolOfAnotherSizeDoesNotTakeAName(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(2)
		s.upTo(nil)
		planted, other := s.mark(), spec.PoolInputs{Name: "batch", Count: 1}
		_, err := workflow.ApplyPool(
			t.Context(),
			s.site,
			s.cluster.Ref,
			other,
			operation.Request{Owner: "another pool", Report: &s.said},
		)
		require.ErrorIs(t, err, machines.ErrTaken)
		s.requireIntact(planted)
	})
}

func TestAReplacementThatWouldFailDoesNotCostThePool(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.pool.Memory = options.Value{"no-limit"}
		_, err := s.preview()
		require.ErrorContains(t, err, `"no-limit" needs the docker or podman driver`)
	})
}

func TestAPoolCanGiveUpANodeThatNeverBecameUsable(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.pool.Memory = options.Value{fmt.Sprint(starvingMemory)}
		_, err := s.up(nil)
		require.ErrorContains(t, err, "DNS does not answer")
		s.pool.Count = 0
		_, err = s.up(nil)
		require.NoError(t, err)
		require.Equal(t, []string{"ours"}, s.machines())
	})
}

func TestAVirtualMachineThatMinikubeResetToJoinAgainIsKept(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.upTo(inputs{"running": false})
		data := s.plant("ours-m02")
		s.failUp(inputs{"running": true}, fault{nth: 1, prefix: "join", kill: true})
		s.volumes["ours-m02"].kubelet = kubeSettings{}
		require.NoError(t, s.controlPlane("ours").etcd.Delete(nodesResource, "", "ours-m02"))
		_, _ = s.up(nil)
		require.Equal(t, "ours-m02", s.holder(data))
	})
}
