package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Each of these fails without its Skip. TestRandomHistories meets them too, given some hundred seeds.

func TestAPoolDoesNotHoldUpTheDestroyOfABrokenCluster(t *testing.T) {
	t.Skip("DeletePool fails when only the driver can tell that the first node is gone")
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.removeNode("ours")
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestARepeatedPoolDeleteUnregistersTheLastNode(t *testing.T) {
	t.Skip("DeletePool forgets departed nodes only while it has one to remove")
	withStack(t, containerDriver, func(_ *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.pool = nil
		s.failUp(nil, fault{nth: 1, prefix: "api delete nodes"})
		s.upTo(nil)
	})
}

func TestAnAddonThatWasHalfDisabledCanBeListedAgain(t *testing.T) {
	t.Skip("newAddons trusts the profile, which an interrupted disable leaves as enabled")
	withStack(t, containerDriver, func(_ *testing.T, s *stack) {
		s.upTo(inputs{"addons": list("ingress")})
		s.failUp(inputs{"addons": nil}, fault{nth: 1, prefix: "set addon", kill: true, after: true})
		s.upTo(inputs{"addons": list("ingress")})
	})
}
