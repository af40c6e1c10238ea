package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

func TestAReplacementIsPreviewedAndStartsEmpty(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		for _, changed := range []inputs{{"memory": "3g"}, {"kubernetesVersion": "1.33.1"}, {"clusterName": "renamed"}} {
			old, data := s.cluster.ID, s.plant("ours")
			require.Equal(t, replace, s.upTo(changed).cluster, changed)
			require.NotEqual(t, old, s.cluster.ID, changed)
			require.Empty(t, s.holder(data), changed)
		}
	})
}

func TestUpdateRefusesAReplacementThatWasNotPreviewed(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.inputs["memory"] = "3g"
		require.ErrorContains(t, s.run(nil, s.updateCluster), "which the preview did not show")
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
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.failUp(inputs{"memory": "3g", "addons": list("ingress")}, fault{nth: 1, prefix: "set addon", kill: true})
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}
