package simulation

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

func TestAnUpdateThatNeedsNothingTouchesNothing(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		require.Equal(t, same, s.upTo(inputs{"memory": 2048.0}).cluster)
		require.Equal(t, update, s.upTo(inputs{"waitTimeout": "9s"}).cluster)
		require.Empty(t, s.changes)
	})
}

func TestLiveChangesRestartNothing(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		first, data := *s.nodes["ours"], s.plant("ours")
		for _, changed := range []inputs{
			{"addons": list("ingress")}, {"nodes": 2.0}, {"apiserverNames": list("a.test")},
			{"addons": nil}, {"nodes": 1.0}, {"apiserverNames": nil},
		} {
			require.Equal(t, update, s.upTo(changed).cluster, changed)
			require.Equal(t, first, *s.nodes["ours"], changed)
		}
		require.Equal(t, "ours", s.holder(data))
	})
}

func TestARestartKeepsTheNodesAndTheirData(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0, "addons": list("ingress")})
		data := map[string]string{"ours": s.plant("ours"), "ours-m02": s.plant("ours-m02")}
		for _, changed := range []inputs{{"kubernetesVersion": "1.34.3"}, {"extraConfig": list(etcdQuota)}} {
			before := *s.nodes["ours"]
			require.Equal(t, update, s.upTo(changed).cluster)
			require.Equal(t, before.id, s.nodes["ours"].id)
			require.True(t, s.nodes["ours"].booted.After(before.booted), "no restart for %v", changed)
		}
		for machine, token := range data {
			require.Equal(t, machine, s.holder(token))
		}
	})
}

func TestAStoppedClusterTakesAChangeAndStopsAgain(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		data := s.plant("ours")
		s.upTo(inputs{"kubernetesVersion": "1.34.3"})
		s.upTo(inputs{"running": true})
		require.Equal(t, "ours", s.holder(data))
	})
}

func TestABadSettingWipesNothingAndCanBeTakenBack(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		data := s.plant("ours")
		s.inputs["extraConfig"] = list(fatalSetting, etcdQuota)
		_, err := s.up(nil)
		require.ErrorContains(t, err, errWipeRefused.Error())
		s.upTo(inputs{"extraConfig": nil})
		require.Equal(t, "ours", s.holder(data))
	})
}

func TestSettingsThatAKilledUpdateOnlySavedAreApplied(t *testing.T) {
	withStack(t, containerDriver, func(_ *testing.T, s *stack) {
		s.upTo(nil)
		s.failUp(inputs{"extraConfig": list(etcdQuota)}, fault{nth: 1, prefix: "apply settings", kill: true})
		s.upTo(nil)
	})
}

func TestWhichUpdatesApplyKubeadmsSettingsAgain(t *testing.T) {
	for name, c := range map[string]struct {
		inputs  inputs
		pending []string
		want    bool
	}{
		"a first try":         {inputs{}, nil, false},
		"after a fault":       {inputs{}, []string{"extraConfig"}, true},
		"after a fault in HA": {inputs{"ha": true}, []string{"namespace"}, false},
	} {
		m := newSite(t)
		made := madeFrom(t, m, parse(t, m, c.inputs).Values)
		made.Record.Pending = c.pending
		require.Equal(t, c.want, spec.TargetFor(made, made.Status).Reapply, name)
	}
}

func TestFewerNodesSpareThoseWithAClaimsData(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 3.0})
		s.bindClaim("ours-m03", "db")
		data := s.plant("ours-m03")
		s.upTo(inputs{"nodes": 2.0})
		require.Equal(t, []string{"ours", "ours-m03"}, s.machines())

		s.inputs["nodes"] = 1.0
		_, err := s.up(nil)
		require.ErrorContains(t, err, "holds the data of the volume claims default/db")
		require.Equal(t, "ours-m03", s.holder(data))
	})
}

func TestTheProvisionerOutlivesItsNode(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0})
		plane := s.controlPlane("ours")
		require.NoError(
			t,
			plane.etcd.Update(podsResource, systemPod(linked.Provisioner, "ours-m02"), metav1.NamespaceSystem),
		)
		s.upTo(inputs{"nodes": 1.0})
		require.Equal(t, "ours", plane.pod(linked.Provisioner).Spec.NodeName)
	})
}

func TestANodeThatStaysAfterAllTakesPodsAgain(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0})
		s.failUp(inputs{"nodes": 1.0}, fault{nth: 1, prefix: "remove node", kill: true})
		require.True(t, s.controlPlane("ours").node("ours-m02").Spec.Unschedulable)
		s.upTo(inputs{"nodes": 2.0})
	})
}

func TestANodeThatNeverJoinedIsMadeAgain(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.failUp(inputs{"nodes": 2.0}, fault{nth: 1, prefix: "join", kill: true})
		halfMade := s.nodes["ours-m02"].id
		s.upTo(nil)
		require.NotEqual(t, halfMade, s.nodes["ours-m02"].id)
	})
}

func TestAnAddonThatWasHalfDisabledCanBeListedAgain(t *testing.T) {
	withStack(t, containerDriver, func(_ *testing.T, s *stack) {
		s.upTo(inputs{"addons": list("ingress")})
		s.failUp(inputs{"addons": nil}, fault{nth: 1, prefix: "set addon", kill: true, after: true})
		s.upTo(inputs{"addons": list("ingress")})
	})
}

func TestTakingAnInterruptedUpgradeBackIsNeverAReplacement(t *testing.T) {
	for call, reached := range map[string]bool{"save settings": false, "start addons": true} {
		onEachDriver(t, func(t *testing.T, s *stack) {
			s.upTo(nil)
			planted, undo := s.mark(), s.remember()
			s.failUp(inputs{"kubernetesVersion": "1.34.3"}, fault{nth: 1, prefix: call})
			undo()
			s.halt("ours")
			shown, err := s.preview()
			require.NoError(t, err, call)
			require.Equal(t, update, shown.cluster, call)

			s.boot("ours") // between the preview and its up
			_, err = s.up(nil)
			if reached {
				require.ErrorContains(t, err, "can no longer be taken back", call)
				s.inputs["kubernetesVersion"] = "1.34.3"
			}
			s.upTo(nil)
			s.requireIntact(planted)
		})
	}
}
