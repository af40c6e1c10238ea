package simulation

import (
	"maps"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

func TestAnotherCheckoutLeavesTheClusterAlone(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		name := replace.NameFor(s.site, "dev", s.urn(), "")
		s.upTo(inputs{"clusterName": name})
		ours, first := s.mark(), s.site.Checkout

		s.site.Checkout = t.TempDir()
		t.Chdir(s.site.Checkout)
		require.NotEqual(t, name, replace.NameFor(s.site, "dev", s.urn(), ""))
		_, err := (&stack{fake: s.fake, owner: s.owner, inputs: s.inputs}).up(nil)
		require.ErrorIs(t, err, machines.ErrTaken)
		require.Empty(t, s.changes)
		s.site.Checkout = first
		t.Chdir(first)
		s.requireIntact(ours)
	})
}

// A test's stack may have the developer's project, stack and folder, and differ only in its backend.
func TestAStackInAnotherBackendGeneratesOtherNames(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.providerID = "the developer's"
		s.others = map[kind]inputs{registryKind: {}}
		delete(s.inputs, "clusterName")
		_, err := s.up(nil)
		require.NoError(t, err)
		name, registry := s.cluster.Name, s.inState(registryKind).output("name")
		data := s.plant(name)

		other := &stack{fake: s.fake, owner: s.owner, providerID: "the test's", inputs: s.inputs, others: s.others}
		for range 2 {
			_, err := other.up(nil)
			require.NoError(t, err)
			require.NotEqual(t, name, other.cluster.Name)
			require.NotEqual(t, registry, other.inState(registryKind).output("name"))
			require.NoError(t, other.destroy(nil))
		}
		require.Equal(t, name, s.holder(data))

		other.others = map[kind]inputs{registryKind: {"name": registry}}
		_, err = other.up(nil)
		require.ErrorContains(t, err, "is not this resource's")

		// A forced replacement has no Diff that would record the holder again.
		requireKeepsNames := func() {
			require.NoError(t, s.launch(t.Context()))
			checked, err := s.check(t.Context(), registryKind, property.Map{}, property.Map{})
			require.NoError(t, err)
			require.Equal(t, registry, checked.Get("name").AsString())
			s.forced = true
			_, err = s.up(nil)
			s.forced = false
			require.NoError(t, err)
			require.Equal(t, name, s.cluster.Name)
		}
		requireKeepsNames()

		s.providerID = "" // The preview of an upgrade has no ID.
		_, err = s.preview()
		require.NoError(t, err)
		s.providerID = "the upgraded provider's"
		shown, err := s.up(nil)
		require.NoError(t, err)
		require.Equal(t, preview{}, shown)
		requireKeepsNames()
	})
}

func TestAGeneratedNameChangesOnlyWhereNothingCanBeSetAside(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		name := options.AutoName("dev", s.urn()) // as an earlier release named it
		s.upTo(inputs{"clusterName": name})
		for _, held := range []string{name, ""} {
			require.Equal(
				t,
				s.inputs["driver"] == containerDriver,
				replace.NameFor(s.site, "dev", s.urn(), held) == name,
			)
		}
	})
}

func TestAnImportedOrphanOutlivesTheResourceThatLeftIt(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		undo := s.remember()
		s.failUp(
			inputs{"dnsDomain": "a.test", "addons": list("ingress")},
			fault{nth: 1, prefix: "set addon", kill: true},
		)
		since := s.plant("ours")
		undo()
		s.upTo(nil)

		require.NoError(t, (&stack{fake: s.fake, owner: "importer"}).adopt("ours@"+s.site.Home.Handovers()[0].Tag()))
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
		creates := map[*stack]decision{}
		for _, each := range []*stack{s, other} {
			require.NoError(t, each.launch(t.Context()))
			creates[each], err = each.decide(t.Context(), clusterKind, each.inputs)
			require.NoError(t, err)
		}
		// Both must be waiting when the first lock comes free.
		release, err := operation.LockIdle(t.Context(), "ours", &s.said)
		require.NoError(t, err)
		ended := make(chan error)
		for each, d := range creates {
			go func() { ended <- each.commit(t.Context(), clusterKind, d) }()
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
