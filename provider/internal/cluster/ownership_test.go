package cluster

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func TestAnotherCheckoutLeavesTheClusterAlone(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		name := s.manager.NameFor("dev", s.owner, "")
		s.upTo(inputs{"clusterName": name})
		ours, first := s.mark(), s.manager.checkout

		s.manager.checkout = "another"
		require.NotEqual(t, name, s.manager.NameFor("dev", s.owner, ""))
		_, err := (&stack{fake: s.fake, owner: s.owner, inputs: s.inputs}).up(nil)
		require.ErrorIs(t, err, machines.ErrTaken)
		require.Empty(t, s.changes)
		s.manager.checkout = first
		s.requireIntact(ours)
	})
}

func TestAGeneratedNameChangesOnlyWhereNothingCanBeSetAside(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		name := options.AutoName("dev", s.owner) // as an earlier release named it
		s.upTo(inputs{"clusterName": name})
		for _, held := range []string{name, ""} {
			require.Equal(t, s.inputs["driver"] == containerDriver, s.manager.NameFor("dev", s.owner, held) == name)
		}
	})
}

func TestAnImportedOrphanOutlivesTheResourceThatLeftIt(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		undo := s.remember()
		s.failUp(inputs{"dnsDomain": "a.test", "addons": list("ingress")}, fault{nth: 1, prefix: "set addon", kill: true})
		since := s.plant("ours")
		undo()
		s.upTo(nil)

		orphan, err := s.manager.Observe(t.Context(), Ref{Name: "ours", ID: s.manager.Home.Handovers()[0].Tag()})
		require.NoError(t, err)
		orphan.NoteHolder("importer")
		require.NoError(t, s.destroy(nil))
		require.NotEmpty(t, s.holder(since))
	})
}

func TestTwoClustersThatSwapNamesAreRefused(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		other := &stack{fake: s.fake, owner: "other", inputs: maps.Clone(s.inputs)}
		other.inputs["clusterName"] = "theirs"
		_, err := other.up(nil)
		require.NoError(t, err)

		s.inputs["clusterName"], other.inputs["clusterName"] = "theirs", "ours"
		// Both must be waiting when the first lock comes free.
		release, err := Still(t.Context(), "ours", &s.said)
		require.NoError(t, err)
		ended := make(chan error)
		for _, each := range []*stack{s, other} {
			go func() { ended <- each.createCluster(t.Context()) }()
		}
		time.Sleep(time.Second)
		release()
		require.ErrorIs(t, <-ended, machines.ErrTaken)
		require.ErrorIs(t, <-ended, machines.ErrTaken)
		require.Equal(t, job.Running, s.state("ours"))
	})
}

func TestANodeThatJoinedBeforeAKillKeepsItsData(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.failUp(inputs{"nodes": 2.0}, fault{nth: 1, prefix: "join", kill: true, after: true})
		data := s.plant("ours-m02")
		s.upTo(nil)
		require.Equal(t, "ours-m02", s.holder(data))
	})
}

func TestARenamedPoolKeepsItsNodes(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		data, first := s.plant("ours-m02"), s.pool.Name
		s.pool.Name = "renamed"
		s.failUp(nil, fault{nth: 1, prefix: "api update nodes", kill: true, after: true})
		for _, name := range []string{first, "renamed"} {
			s.pool.Name = name
			require.Equal(t, update, s.upTo(nil).pool)
			require.Equal(t, "ours-m02", s.holder(data))
		}
	})
}
