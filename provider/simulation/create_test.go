package simulation

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

func TestCreateMakesWhatIsDeclared(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(
			inputs{
				"nodes":          2.0,
				"addons":         list("ingress"),
				"extraConfig":    list("kubelet.max-pods=5"),
				"apiserverNames": list("a.test"),
			},
		)
		require.Equal(t, []string{"ours", "ours-m02"}, s.machines())
		require.Equal(t, "ours", s.userKubeconfig().CurrentContext)
	})
}

func TestACreateThatBrokeOffIsMadeAgain(t *testing.T) {
	for name, kill := range map[string]bool{"failed": false, "killed": true} {
		t.Run(name, func(t *testing.T) {
			onEachDriver(t, func(t *testing.T, s *stack) {
				s.failUp(nil, fault{nth: 1, prefix: "apply settings", kill: kill})
				halfBuilt := s.nodes["ours"].id
				s.upTo(nil)
				require.NotEqual(t, halfBuilt, s.nodes["ours"].id)
			})
		})
	}
}

func TestCreateLeavesAnotherStacksClusterAlone(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		data := s.plant("ours")
		c, err := workflow.Create(
			t.Context(),
			s.site,
			replace.Lineage{},
			s.values(),
			operation.Request{Owner: "another stack", Report: &s.said},
		)
		require.ErrorIs(t, err, machines.ErrTaken)
		require.Nil(t, c)
		require.Equal(t, "ours", s.holder(data))
		s.requireConverged()
	})
}

func TestCreateDoesNotTakeOverAVolume(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.volumes["ours"] = &fakeVolume{}
		_, err := s.up(nil)
		require.ErrorIs(t, err, machines.ErrTaken)
		require.Empty(t, s.changes)
	})
}

func TestACreateThatBuiltNothingLeavesOnlyARedactedLog(t *testing.T) {
	m, report := newSite(t), &messages{}
	m.World.RunJob = func(
		_ context.Context, _ home.Home, _ job.Job, onEvent func(job.Event), onLog func(string),
	) error {
		onLog("config: hunter22 abcdef.0123456789abcdef")
		warning := job.Event{Type: linked.EventWarning}
		warning.Data.Message = "careful with hunter22"
		onEvent(warning)
		return errors.New("MK_USAGE: hunter22 is wrong\nAdvice: Try another.")
	}
	c, err := workflow.Create(
		t.Context(),
		m,
		replace.Lineage{},
		options.Values{"clusterName": {"ours"}},
		operation.Request{Secrets: []string{"PASSWORD=hunter22"}, Report: report},
	)
	require.Nil(t, c, "nothing was built, so nothing is tracked")
	require.NoDirExists(t, m.Home.ProfilePath("ours"))
	require.ErrorContains(t, err, "MK_USAGE: [secret] is wrong\nAdvice: Try another.\nLog: "+m.Home.Dir)
	require.Contains(t, report.all, "careful with [secret]")
	_, path, _ := strings.Cut(err.Error(), "Log: ")
	log, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(log), "config: [secret] [secret]")
	require.NotContains(t, string(log), "hunter22")
}

func TestABuiltClusterThatNoStackHoldsIsFinishedNotWiped(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.failUp(inputs{"addons": list("ingress")}, fault{nth: 1, prefix: "set addon", kill: true})
		data := s.plant("ours")
		require.Equal(t, "ours", replace.UnfinishedName(s.site, s.urn()))
		require.Equal(t, create, s.upTo(inputs{"nodes": 2.0}).cluster)
		require.Equal(t, "ours", s.holder(data))
		require.Empty(t, replace.UnfinishedName(s.site, s.urn()))
	})
}

func TestABuiltClusterThatNoLongerFitsIsNotWiped(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.failUp(inputs{"addons": list("ingress")}, fault{nth: 1, prefix: "set addon", kill: true})
		data := s.plant("ours")
		s.inputs["dnsDomain"] = "a.test"
		if s.inputs["driver"] == otherDriver {
			_, err := s.up(nil)
			require.ErrorContains(t, err, "minikube delete -p ours")
			require.Equal(t, "ours", s.holder(data))
			return
		}
		s.upTo(nil)
		require.Equal(t, []string{s.holder(data)}, s.kept())
		require.Contains(t, s.said.String(), "no longer fits the inputs")
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestARetryThatFailsEarlyStillHandsOverItsFirstTry(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.failUp(inputs{"addons": list("ingress")}, fault{nth: 1, prefix: "set addon"})
		require.NoError(t, os.WriteFile(s.site.Kubeconfig[0], []byte("clusters: ["), 0o600))
		c, err := workflow.Create(t.Context(), s.site, replace.Lineage{Retry: s.cluster.ID}, s.values(), s.request())
		require.Error(t, err)
		require.NotNil(t, c)
		require.Equal(t, s.cluster.ID, c.ID)
	})
}

func TestACreateThatAHookRetriesGoesOnFromItsFirstTry(t *testing.T) {
	for _, failingCall := range []string{"apply settings", "set addon"} {
		onEachDriver(t, func(t *testing.T, s *stack) {
			s.change(inputs{"addons": list("ingress")})
			require.NoError(t, s.run(&fault{nth: 1, prefix: failingCall}, func(ctx context.Context) error {
				require.Error(t, s.createCluster(ctx))
				s.cluster = nil
				return s.createCluster(ctx)
			}), failingCall)
			s.requireConverged()
			require.Empty(t, s.kept(), failingCall)
		})
	}
}
