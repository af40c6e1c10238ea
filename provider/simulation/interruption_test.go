package simulation

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

var thorough = flag.Bool("thorough", false, "try every kind of fault at every call, questions included")

// atEachCall has try meet a fault at each call in turn, until it gets through without one. try returns
// the call that was struck.
func atEachCall(t *testing.T, kill bool, setUp func(*stack), try func(*stack, *fault) (struck string)) {
	kinds := []fault{{kill: kill, changesOnly: true, after: kill}}
	if *thorough {
		kinds = []fault{{kill: kill}, {kill: kill, after: true}}
	}
	for _, kind := range kinds {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			setUp(s)
			for kind.nth = 1; ; kind.nth++ {
				struck := try(s, &kind)
				require.Empty(t, s.packing, "images of nodes")
				if struck == "" {
					break
				}
			}
			require.Greater(t, kind.nth, 1, "no fault struck")
			require.NoError(t, s.destroy(nil))
			s.requireNothingLeft()
		})
	}
}

// aftermath is a kind of fault, and what the user does about it.
type aftermath struct{ kill, giveUp bool }

func onEachAftermath(t *testing.T, changes map[string]func(*stack), test func(*testing.T, func(*stack), aftermath)) {
	for name, change := range changes {
		for way, a := range map[string]aftermath{
			"killed, then finished": {kill: true},
			"killed, then given up": {kill: true, giveUp: true},
			"failed, then given up": {giveUp: true},
		} {
			t.Run(name+"/"+way, func(t *testing.T) { test(t, change, a) })
		}
	}
}

func (s *stack) upWith(planned *fault) (struck string, err error) {
	_, err = s.up(planned)
	s.t.Logf("%+v at %q: %v", *planned, s.struck, err)
	if s.struck == "" {
		require.NoError(s.t, err)
	}
	return s.struck, err
}

func oneNode(s *stack)  { s.upTo(nil) }
func twoNodes(s *stack) { s.upTo(inputs{"nodes": 2.0}) }

func TestAnInterruptedReplacementLosesNothing(t *testing.T) {
	onEachAftermath(t, replacements, func(t *testing.T, change func(*stack), a aftermath) {
		setUp := oneNode
		if *thorough {
			setUp = twoNodes
		}
		atEachCall(t, a.kill, setUp, func(s *stack, planned *fault) string {
			old, undo, deleting := s.mark(), s.remember(), false
			s.beforeDelete = func() {
				if !deleting {
					s.requireHeld(old)
				}
				deleting = true
			}
			change(s)
			struck, _ := s.upWith(planned)
			if a.giveUp && s.cluster.ID == old.id {
				undo()
				require.NotEqual(s.t, replacement, s.upTo(nil).cluster)
				s.requireIntact(old)
			} else {
				s.upTo(nil)
				require.True(s.t, deleting)
				s.requireErased(old)
			}
			s.beforeDelete = nil
			return struck
		})
	})
}

func TestAKillWhileAFailedSuccessorIsTakenBackLosesNothing(t *testing.T) {
	atEachCall(t, true, twoNodes, func(s *stack, planned *fault) string {
		old, undo := s.mark(), s.remember()
		s.inputs["dnsDomain"], s.inputs["extraConfig"] = "a.test", list(fatalSetting)
		_, err := s.up(planned)
		require.Error(s.t, err)
		struck := s.struck
		s.t.Logf("%+v at %q", *planned, struck)
		undo()
		s.upTo(nil)
		s.requireIntact(old)
		return struck
	})
}

func TestAKilledForcedReplacementCanBeForcedAgain(t *testing.T) {
	atEachCall(t, true, oneNode, func(s *stack, planned *fault) string {
		old := s.mark()
		s.forced = true
		struck, _ := s.upWith(planned)
		if s.cluster.ID == old.id {
			require.NoError(s.t, s.run(nil, s.createCluster))
			s.requireHeld(old)
		}
		s.forced = false
		s.upTo(nil)
		s.requireErased(old)
		return struck
	})
}

// machineChanges each change the program to one that the nodes take in place, however often they are used.
var machineChanges = map[string]func(*stack){
	"memory":  func(s *stack) { s.toggle("memory", "3g", "2g") },
	"a port":  func(s *stack) { s.inputs["ports"] = list(fmt.Sprint(30000 + s.serial)) },
	"runtime": func(s *stack) { s.inputs["insecureRegistry"] = list(fmt.Sprint("registry.test:", s.serial)) },
}

func TestAnInterruptedMachineChangeLosesNothing(t *testing.T) {
	onEachAftermath(t, machineChanges, func(t *testing.T, change func(*stack), a aftermath) {
		atEachCall(t, a.kill, twoNodes, func(s *stack, planned *fault) string {
			old, undo := s.mark(), s.remember()
			change(s)
			struck, _ := s.upWith(planned)
			if a.giveUp {
				undo()
			}
			require.NotEqual(s.t, replacement, s.upTo(nil).cluster)
			s.requireIntact(old)
			return struck
		})
	})
}

func TestAKillWhileTheOldContainerIsPutBackLosesNothing(t *testing.T) {
	atEachCall(t, true, oneNode, func(s *stack, planned *fault) string {
		old := s.mark()
		s.inputs["ports"] = list(busyPort)
		_, err := s.up(planned)
		require.Error(s.t, err)
		struck := s.struck
		s.t.Logf("%+v at %q", *planned, struck)
		s.upTo(inputs{"ports": nil})
		s.requireIntact(old)
		return struck
	})
}

func TestInterruptedHealingLosesNothing(t *testing.T) {
	atEachCall(t, true, twoNodes, func(s *stack, planned *fault) string {
		old := s.mark()
		s.removeNode("ours-m02")
		s.removeNode("ours")
		struck, _ := s.upWith(planned)
		s.upTo(nil)
		require.Equal(s.t, old.id, s.cluster.ID)
		for machine, token := range old.tokens {
			require.Equal(s.t, machine, s.holder(token))
		}
		return struck
	})
}

func TestAnInterruptedPoolResizeLosesNothing(t *testing.T) {
	// Only a new container can be without a limit.
	resize := map[string]func(*stack){"no limit": func(s *stack) { s.pool.Memory = options.Value{"no-limit"} }}
	onEachAftermath(t, resize, func(t *testing.T, change func(*stack), a aftermath) {
		atEachCall(
			t,
			a.kill,
			func(s *stack) { s.pool = batchPool(2); s.upTo(nil) },
			func(s *stack, planned *fault) string {
				old := s.mark()
				change(s)
				struck, _ := s.upWith(planned)
				if !a.giveUp {
					s.upTo(nil)
				}
				s.pool = batchPool(2)
				s.upTo(nil)
				s.requireIntact(old)
				return struck
			},
		)
	})
}

func TestAKilledStopIsMadeGoodOnceKubernetesHasNoticed(t *testing.T) {
	atEachCall(t, true, func(s *stack) { s.pool = batchPool(1); s.upTo(nil) }, func(s *stack, planned *fault) string {
		s.inputs["running"] = false
		struck, _ := s.upWith(planned)
		for machine, node := range s.nodes {
			if node.kubeletStopped {
				s.markNotReady(machine)
			}
		}
		s.upTo(inputs{"running": true})
		return struck
	})
}
