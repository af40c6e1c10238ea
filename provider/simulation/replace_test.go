package simulation

import (
	"context"
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

// replacements each change the program to one that needs another cluster, however often they are used.
var replacements = map[string]func(*stack){
	"the same name": func(s *stack) { s.toggle("dnsDomain", "a.test", "b.test") },
	"a new name":    func(s *stack) { s.toggle("clusterName", "renamed", "ours") },
	"a new home":    func(s *stack) { s.switchHome() },
}

func onEachReplacement(t *testing.T, test func(t *testing.T, s *stack, change func(*stack))) {
	for name, change := range replacements {
		t.Run(name, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) { test(t, s, change) })
		})
	}
}

func TestAReplacementIsPreviewedAndStartsEmpty(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		for _, changed := range []inputs{
			{"dnsDomain": "a.test"}, {"kubernetesVersion": "1.33.1"}, {"clusterName": "renamed"},
		} {
			old := s.mark()
			require.Equal(t, replacement, s.upTo(changed).cluster, changed)
			require.NotEqual(t, old.id, s.cluster.ID, changed)
			s.requireErased(old)
		}
	})
}

func TestTheOldDataStaysUntilPulumiDeletesIt(t *testing.T) {
	onEachReplacement(t, func(t *testing.T, s *stack, change func(*stack)) {
		s.pool = batchPool(1)
		s.upTo(inputs{"nodes": 2.0})
		old := s.mark()
		change(s)
		require.NoError(t, s.run(nil, s.createCluster))
		s.requireHeld(old)

		s.upTo(nil)
		s.requireErased(old)
		require.Empty(t, s.kept())
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestARenamedClusterIsStoppedFirstAndRetainedAsAProfile(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		ref, data := s.cluster.Ref, s.plant("ours")
		s.retained, s.inputs["clusterName"] = true, "renamed"
		_, err := s.up(nil)
		require.NoError(t, err)
		require.Equal(t, "stop ours", set.Without(s.changes, "stop the kubelet of ours")[0])
		require.Equal(t, "ours", s.holder(data))
		require.Equal(t, job.Running, s.state("renamed"))

		old, err := s.site.Observe(t.Context(), ref)
		require.NoError(t, err)
		require.NoError(t, old.RequirePresent())
		require.Equal(t, observe.Stopped, old.Status)
		require.Empty(t, s.site.Home.Handovers())
	})
}

func TestARenamedClusterGivesUpAnAddressThatItsSuccessorNeeds(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		old, err := s.observe(t.Context())
		require.NoError(t, err)
		old.Config.Nodes[0].IP = "192.168.60.2"
		require.NoError(t, old.SaveConfig())
		data := s.plant("ours")
		s.retained = true
		s.upTo(inputs{"clusterName": "renamed", "subnet": "192.168.60.0/24"})
		require.Equal(t, []string{s.holder(data)}, s.kept())
	})
}

func TestARetainedClusterCanBeImportedAndUsedAgain(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0})
		old, again := s.mark(), &stack{fake: s.fake, owner: "importer", inputs: maps.Clone(s.inputs)}
		tag := old.id[:12]
		s.retained = true
		s.upTo(inputs{"dnsDomain": "a.test"})
		require.Contains(t, s.said.String(), "It can be imported as ours@"+tag)
		require.Equal(t, machines.KeptVolume("ours", tag), s.holder(old.tokens["ours"]))

		kept, err := s.site.Observe(t.Context(), observe.Ref{Name: "ours", ID: tag})
		require.NoError(t, err)
		require.Equal(t, observe.SetAside, kept.Presence)
		require.NoError(t, again.adopt("ours@"+tag))

		successor := s.mark()
		_, err = again.up(nil)
		require.ErrorContains(t, err, "needs its name back")
		s.requireIntact(successor)
		s.requireConverged()

		s.retained = false
		require.NoError(t, s.destroy(nil))
		require.Equal(t, update, again.upTo(nil).cluster)
		again.requireIntact(old)
		require.NoError(t, again.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestAForcedReplacementSetsTheOldClusterAside(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		old := s.mark()
		require.NotNil(t, replace.OwnedCluster(t.Context(), s.site, "ours", s.urn()))
		require.Nil(t, replace.OwnedCluster(t.Context(), s.site, "ours", "another stack"))
		s.forced = true
		require.NoError(t, s.run(nil, s.createCluster))
		s.requireHeld(old)
		require.NotEqual(t, old.id, s.cluster.ID)

		s.forced = false
		s.upTo(nil)
		s.requireErased(old)
	})
}

func TestADriverThatCannotSetAside(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		old := s.mark()
		s.forced = true
		_, err := s.up(nil)
		require.ErrorContains(t, err, "deleteBeforeReplace", "no preview has warned of a forced replacement")
		s.requireIntact(old)

		c, err := s.observe(t.Context())
		require.NoError(t, err)
		require.True(t, replace.GoesFirst(c, s.values(), false))
		require.False(t, replace.GoesFirst(c, s.values(), true))
		require.False(t, replace.GoesFirst(c, parse(t, s.site, inputs{"clusterName": "renamed"}).Values, false))

		s.forced = false
		s.inputs["memory"], s.retained = "3g", true
		held := s.cluster
		_, err = s.up(nil)
		require.ErrorIs(t, err, machines.ErrTaken)
		s.requireHeld(old)

		s.cluster, s.retained = held, false
		require.Equal(t, preview{cluster: replacement, deleteFirst: true}, s.upTo(nil))
	})
}

func TestASuccessorThatFailsIsTakenBack(t *testing.T) {
	onEachReplacement(t, func(t *testing.T, s *stack, change func(*stack)) {
		s.pool = batchPool(1)
		for _, running := range []bool{true, false} {
			s.upTo(inputs{"running": running})
			old, undo := s.mark(), s.remember()
			change(s)
			s.inputs["extraConfig"] = list(fatalSetting)
			_, err := s.up(nil)
			require.ErrorContains(t, err, "The replacement was taken back")
			undo()
			s.requireConverged()
			s.requireIntact(old)
			require.Empty(t, s.kept())
		}
	})
}

func TestARenamedVirtualMachineIsStartedAgainWhenItsSuccessorFails(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		old, undo := s.mark(), s.remember()
		s.failUp(inputs{"clusterName": "renamed"}, fault{nth: 1, prefix: "apply settings"})
		undo()
		s.requireConverged()
		s.requireIntact(old)
	})
}

func TestUpdateRefusesAReplacementThatWasNotPreviewed(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.inputs["dnsDomain"] = "a.test"
		require.ErrorContains(t, s.run(nil, func(ctx context.Context) error {
			return s.commit(ctx, clusterKind, decision{action: update, inputs: properties(s.inputs)})
		}), "which the preview did not show")
		require.Empty(t, s.changes)
	})
}

func TestANewNameThatIsTakenDoesNotCostTheOldCluster(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.volumes["taken"] = &fakeVolume{}
		s.inputs["clusterName"] = "taken"
		_, err := s.up(nil)
		require.ErrorIs(t, err, machines.ErrTaken)
		require.Empty(t, s.changes)
	})
}

func TestDestroyRemovesWhatAKilledReplacementMade(t *testing.T) {
	for name, change := range replacements {
		t.Run(name, func(t *testing.T) {
			onEachDriver(t, func(t *testing.T, s *stack) {
				s.upTo(nil)
				change(s)
				s.failUp(inputs{"addons": list("ingress")}, fault{nth: 1, prefix: "set addon", kill: true})
				if s.cluster == nil { // Pulumi has deleted first, so this was a first create, which only an up finds
					s.upTo(nil)
				}
				require.NoError(t, s.destroy(nil))
				s.requireNothingLeft()
			})
		})
	}
}

func TestASuccessorThatWasBuiltBeforeAKillKeepsWhatWasPutOnIt(t *testing.T) {
	onEachReplacement(t, func(t *testing.T, s *stack, change func(*stack)) {
		kill := func() (since string) {
			change(s)
			s.failUp(inputs{"addons": list("ingress")}, fault{nth: 1, prefix: "set addon", kill: true})
			return s.plant(s.inputs["clusterName"].(string))
		}
		s.upTo(nil)
		since := kill()
		s.upTo(nil)
		require.Equal(t, s.cluster.Name, s.holder(since), "when the replacement goes on")

		old, undo := s.mark(), s.remember()
		since = kill()
		undo()
		s.upTo(nil)
		s.requireIntact(old)
		require.Equal(t, []string{s.holder(since)}, s.kept(), "when the replacement is given up")
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestASuccessorOutlivesAnOldClusterThatWasDeletedOutside(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.failUp(
			inputs{"clusterName": "renamed", "addons": list("ingress")},
			fault{nth: 1, prefix: "set addon", kill: true},
		)
		since := s.plant("renamed")
		s.deleteOutside("ours")
		s.upTo(nil)
		require.Equal(t, "renamed", s.holder(since))
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestAnInterruptedHandoverDoesNotTakeANamesake(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.failUp(inputs{"dnsDomain": "a.test"}, fault{nth: 1, prefix: "pack", kill: true})
		s.deleteOutside("ours")
		other := &stack{fake: s.fake, owner: "another stack", inputs: maps.Clone(s.inputs)}
		other.upTo(nil)
		theirs := other.mark()
		_, err := s.up(nil)
		require.ErrorIs(t, err, observe.ErrForeign)
		require.NoError(t, s.destroy(nil))
		other.requireIntact(theirs)
	})
}

func TestASuccessorThatPulumiNeverHeardOfIsTakenUp(t *testing.T) {
	onEachReplacement(t, func(t *testing.T, s *stack, change func(*stack)) {
		s.upTo(nil)
		old := s.mark()
		change(s)
		_, err := workflow.Create(
			t.Context(),
			s.site,
			replace.Lineage{Predecessor: s.cluster.Ref, Home: s.cluster.output("minikubeHome")},
			s.values(),
			s.request(),
		)
		require.NoError(t, err)
		since := s.plant(s.inputs["clusterName"].(string))
		s.upTo(nil)
		require.Equal(t, s.cluster.Name, s.holder(since))
		s.requireErased(old)
		require.Empty(t, s.kept())
	})
}

func TestOnlyAFinishedReplacementSupersedes(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		ref := s.cluster.Ref
		superseded := func() bool {
			old, err := s.site.Observe(t.Context(), ref)
			require.NoError(t, err)
			require.Equal(t, observe.SetAside, old.Presence)
			return replace.Superseded(old)
		}
		s.failUp(inputs{"dnsDomain": "a.test"}, fault{nth: 1, prefix: "apply settings", kill: true})
		require.False(t, superseded())
		require.NoError(t, s.run(nil, s.createCluster))
		require.True(t, superseded())
	})
}

func TestANewMachineWritesNothingIntoTheOldOnesHome(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		elsewhere := filepath.Join(t.TempDir(), "someone", ".minikube")
		lineage := replace.Lineage{
			Predecessor: observe.Ref{Name: "ours", ID: "0123456789abcdef", Driver: containerDriver},
			Home:        elsewhere,
		}
		c, err := workflow.Create(t.Context(), s.site, lineage, s.values(), s.request())
		require.NoError(t, err)
		require.Equal(t, observe.Running, c.Status)
		require.NoDirExists(t, elsewhere)
	})
}
