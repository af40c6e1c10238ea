package simulation

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

func TestANewSizeAppliesToTheRunningNodes(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(inputs{"nodes": 2.0})
		planted := s.mark()
		require.Equal(t, preview{cluster: update}, s.upTo(inputs{"memory": "3g"}))
		require.Subset(t, s.changes, []string{"limit ours", "limit ours-m02"})
		require.Len(t, s.changes, 2, "no restart, and the pool keeps its own size")
		s.requireIntact(planted)
	})
}

func TestAStoppedClusterTakesANewSizeWithoutStarting(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		s.upTo(inputs{"cpus": 4.0})
		require.Equal(t, []string{"limit ours"}, s.changes)
	})
}

func TestMaxIsAllThatTheEngineHas(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.inputs["cpus"], s.inputs["memory"] = "max", "max"
		_, err := s.up(nil)
		require.NoError(t, err)
		require.Equal(t, hostSize, s.nodes["ours"].size)
		again, err := s.preview()
		require.NoError(t, err)
		require.Equal(t, preview{}, again)
	})
}

func TestANewContainerKeepsTheDataAndTheID(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		planted := s.mark()
		for _, changed := range []inputs{
			{"ports": list("30080")}, {"memory": "no-limit"}, {"ports": nil, "running": false},
		} {
			before := s.nodes["ours"].id
			require.Equal(t, update, s.upTo(changed).cluster, changed)
			require.NotEqual(t, before, s.nodes["ours"].id, changed)
			s.requireIntact(planted)
		}
		s.upTo(inputs{"running": true})
	})
}

func TestRuntimeSettingsTakeARestartOfTheSameContainer(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"containerRuntime": "docker"})
		id := s.nodes["ours"].id
		for _, changed := range []inputs{
			{"dockerEnv": list("A=1"), "insecureRegistry": list("a.test", "b.test")},
			{"dockerEnv": nil, "insecureRegistry": list("b.test")},
		} {
			require.Equal(t, update, s.upTo(changed).cluster, changed)
			require.Equal(t, id, s.nodes["ours"].id, changed)
		}
	})
}

func TestOtherDriversReplaceForTheSameChanges(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		for name, value := range (inputs{
			"cpus": 4.0, "memory": "3g", "mountString": "/data:/data", "dockerEnv": list("A=1"),
		}) {
			undo := s.remember()
			s.inputs[name] = value
			shown, err := s.preview()
			require.NoError(t, err)
			require.Equal(t, replacement, shown.cluster, name)
			undo()
		}
	})
}

func TestAFailedMachineChangePutsTheOldContainerBack(t *testing.T) {
	for name, changed := range map[string]inputs{
		"a port in use":        {"ports": list(busyPort)},
		"too little memory":    {"memory": float64(starvingMemory)},
		"beside other changes": {"memory": float64(starvingMemory), "ports": list("30080"), "dockerEnv": list("A=1")},
	} {
		t.Run(name, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				s.upTo(inputs{"nodes": 2.0, "containerRuntime": "docker"})
				planted, before, undo := s.mark(), *s.nodes["ours"], s.remember()
				s.change(changed)
				for range 2 {
					shown, err := s.up(nil)
					require.Equal(t, update, shown.cluster, "the change is still to be made")
					require.ErrorContains(t, err, "The nodes were put back as they were")
					after := *s.nodes["ours"]
					after.booted = before.booted
					require.Equal(t, before, after)
					require.True(t, s.answers("ours"))
					require.Equal(t, job.Running, s.state("ours-m02"))
					require.Empty(t, s.spares)
					s.requireIntact(planted)
				}
				undo()
				s.upTo(nil)
				s.requireIntact(planted)
			})
		})
	}
}

func TestAFailedMachineChangeLeavesAStoppedClusterStopped(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		planted := s.mark()
		s.inputs["ports"] = list(busyPort)
		_, err := s.up(nil)
		require.ErrorContains(t, err, errPortInUse.Error())
		require.Equal(t, job.Stopped, s.state("ours"))
		s.requireIntact(planted)
	})
}

func TestAFailureAfterAKillGoesBackToTheLastContainerThatWorked(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"ports": list("30080")})
		old := s.mark()
		s.failUp(inputs{"ports": list("30081")}, fault{nth: 1, prefix: "apply settings", kill: true})
		require.Equal(t, "30081", s.nodes["ours"].ports)
		s.inputs["ports"] = list(busyPort)
		_, err := s.up(nil)
		require.ErrorContains(t, err, "put back as they were")
		require.Equal(t, "30080", s.nodes["ours"].ports)
		s.requireIntact(old)
	})
}
