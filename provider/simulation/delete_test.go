package simulation

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

func TestDeleteLeavesNothingWhereverItWasKilled(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		for nth, killed := 1, true; killed; nth++ {
			s.upTo(inputs{"nodes": 2.0})
			killed = s.destroy(&fault{nth: nth, changesOnly: true, kill: true, after: true}) != nil
			if killed {
				require.NotEmpty(t, s.struck)
				require.NoError(t, s.destroy(nil))
			}
			s.requireNothingLeft()
		}
	})
}

func TestDeleteRemovesWhatALostFirstNodeLeft(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0})
		s.removeNode("ours")
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestAClusterThatTookTheNameIsNotTouched(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.deleteOutside("ours")
		other := &stack{fake: s.fake, owner: s.owner, inputs: s.inputs}
		other.upTo(nil)

		_, err := s.up(nil)
		require.ErrorIs(t, err, observe.ErrForeign)
		require.NoError(t, s.destroy(nil))
		require.Empty(t, s.changes)
		other.requireConverged()
	})
}

func TestTheDeleteOfAGoneClusterLeavesANamesakesLoneVolume(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.deleteOutside("ours")
		s.switchHome()
		other := &stack{fake: s.fake, owner: "another stack", inputs: s.inputs}
		other.upTo(nil)
		data := s.plant("ours")
		s.removeNode("ours")
		require.NoError(t, s.destroy(nil))
		require.Equal(t, "ours", s.holder(data))
		require.Contains(t, s.userKubeconfig().Contexts, "ours")
	})
}
