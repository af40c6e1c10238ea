package simulation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

const etcdQuota = "etcd.quota-backend-bytes=4294967296"

func TestEtcdTakesFlagsAtCreateUpdateAndUpgrade(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"kubernetesVersion": "1.30.5", "extraConfig": list(etcdQuota)})
		planted := s.mark()
		s.upTo(inputs{"kubernetesVersion": "1.31.1"})
		s.upTo(inputs{"extraConfig": list("etcd.heartbeat-interval=200", etcdQuota)})
		s.upTo(inputs{"extraConfig": nil})
		s.requireIntact(planted)
		s.upTo(inputs{"dnsDomain": "a.test", "clusterName": "other", "extraConfig": list(etcdQuota)})
	})
}

func TestMostFlagsRestartOnlyTheirComponent(t *testing.T) {
	for entry, restartsNodes := range map[string]bool{
		"kubelet.max-pods=5":                       false,
		"apiserver.event-ttl=2h":                   false,
		"apiserver.oidc-issuer-url=https://a.test": false,
		"scheduler.v=2":                            false,
		"controller-manager.v=2":                   false,
		"kubelet.cluster-dns=10.96.0.11":           true,
		"kubelet.runtime-request-timeout=14m":      true,
		"apiserver.audit-log-path=/tmp/audit":      true,
		"apiserver.api-audiences=other":            true,
		"kube-proxy.mode=ipvs":                     true,
		etcdQuota:                                  true,
	} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.upTo(inputs{"nodes": 2.0})
			for _, flags := range []any{list(entry), nil} {
				before := s.nodes["ours"].booted
				s.upTo(inputs{"extraConfig": flags})
				require.Equal(t, restartsNodes, s.nodes["ours"].booted.After(before), entry)
			}
		})
	}
}

func TestARunningAPIServerThatRefusesAFlagIsQuotedAndHeals(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		planted := s.mark()
		s.change(inputs{"extraConfig": list(fatalSetting)})
		_, err := s.up(nil)
		require.ErrorContains(t, err, "kube-apiserver said: Error: unknown flag: --no-such-flag")
		s.upTo(inputs{"extraConfig": nil})
		s.requireIntact(planted)
	})
}

func TestAProfileWithPlainEtcdEntriesStarts(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"extraConfig": list(etcdQuota)})
		s.editProfile(func(p *home.Profile) {
			p.KubernetesConfig.ExtraOptions = nil
			require.NoError(t, p.KubernetesConfig.ExtraOptions.Set(etcdQuota))
		})
		s.requireConverged()
		s.halt("ours")
		s.upTo(nil)
	})
}

func TestAFlagThatOnlyTheSchedulerRefusesFailsTheUpdateAndHeals(t *testing.T) {
	for _, more := range []inputs{{}, {"wait": list("apiserver")}, {"running": false}} {
		onEachDriver(t, func(t *testing.T, s *stack) {
			s.upTo(more)
			planted := s.mark()
			s.change(inputs{"extraConfig": list(droppedFlag)})
			for range 2 {
				_, err := s.up(nil)
				require.ErrorContains(t, err, "kube-scheduler said: Error: unknown flag: --address")
			}
			s.upTo(inputs{"extraConfig": nil})
			s.requireIntact(planted)
		})
	}
}

func TestASettingThatCannotTakeEffectIsRefusedAtPreview(t *testing.T) {
	for entry, fix := range map[string]string{
		"kube-proxy.proxy-mode=ipvs":          "write kube-proxy.mode",
		"kube-proxy.MetricsBindAddress=:1":    "write kube-proxy.metricsBindAddress",
		"kube-proxy.conntrack.maxPerCore=0":   "not among the settings",
		"etcd.data-dir=/data":                 "without the cluster's data",
		"apiserver.feature-gates=Other=false": "move its gates there",
		"kubelet.hostname-override=a":         "set clusterName",
		"kubeadm.cri-socket=/run/a.sock":      "set criSocket",
	} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			setting, _, _ := strings.Cut(entry, "=")
			requireRefused := func() {
				s.change(inputs{"featureGates": "Some=true", "extraConfig": list(entry)})
				_, err := s.preview()
				require.ErrorContains(t, err, "extraConfig: "+setting)
				require.ErrorContains(t, err, fix)
			}
			requireRefused()
			s.upTo(inputs{"extraConfig": nil})
			requireRefused()
		})
	}
}

func TestAClusterThatHasSuchASettingIsOnlyWarned(t *testing.T) {
	m := newSite(t)
	given := inputs{"extraConfig": list("kube-proxy.proxy-mode=ipvs", "kubeadm.node-name=ours")}
	require.Len(t, rules.Check(m.Library, given).Warnings, 2)
	old := parse(t, m, given).Values
	c := madeFrom(t, m, old)

	plan, err := planOf(t, c, old, given)
	require.NoError(t, err)
	require.Empty(t, plan.Edits())
	plan, err = planOf(t, c, old, inputs{})
	require.NoError(t, err)
	require.Equal(t, reconcile.Restart, plan.Needs(), "doing as the warning says keeps the cluster")
}
