package linked

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/cni"
	"k8s.io/minikube/pkg/minikube/command"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/cruntime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// clusterConfiguration returns that document of kubeadm's configuration, as minikube writes it for the entries.
func clusterConfiguration(t *testing.T, release string, entries []string) (map[string]any, error) {
	runner := command.NewFakeCommandRunner()
	runner.SetCommandToOutput(map[string]string{"docker info --format {{.CgroupDriver}}": "systemd"})
	runtime, err := cruntime.New(cruntime.Config{Type: "docker", Runner: runner})
	require.NoError(t, err)
	profile := config.ClusterConfig{Name: "a", Nodes: []config.Node{{IP: "192.0.2.2", ControlPlane: true}}}
	profile.KubernetesConfig = config.KubernetesConfig{
		KubernetesVersion: release, ContainerRuntime: "docker", DNSDomain: "a.test",
	}
	for _, entry := range entries {
		require.NoError(t, profile.KubernetesConfig.ExtraOptions.Set(entry))
	}
	written, err := bsutil.GenerateKubeadmYAML(profile, profile.Nodes[0], runtime)
	require.NoError(t, err)

	documents := strings.Split(string(written), "\n---\n")
	var cluster, proxy map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(documents[3]), &proxy), "%s", written)
	err = yaml.Unmarshal([]byte(documents[1]), &cluster)
	return cluster, err
}

// takeEtcdFlags removes them from the configuration, in either of kubeadm's formats.
func takeEtcdFlags(configuration map[string]any) map[string]any {
	local := configuration["etcd"].(map[string]any)["local"].(map[string]any)
	defer delete(local, "extraArgs")
	flags, isMap := local["extraArgs"].(map[string]any)
	if isMap {
		return flags
	}
	flags = map[string]any{}
	listed, _ := local["extraArgs"].([]any)
	for _, flag := range listed {
		flags[flag.(map[string]any)["name"].(string)] = flag.(map[string]any)["value"]
	}
	return flags
}

func TestEtcdsFlagsReachKubeadmOnEveryRelease(t *testing.T) {
	const awkward = "http://0.0.0.0:2381,{a}: #b 'c' %s"
	etcd := []string{"etcd.listen-metrics-urls=" + awkward, "etcd.quota-backend-bytes=4294967296"}
	mounted := WithMounts([]string{"scheduler.config=/etc/s"}, map[string][]string{"scheduler": {"/etc/s"}})
	mixed := append(mounted, "kubeadm.pod-network-cidr=10.10.0.0/16", "kube-proxy.mode=ipvs")
	minors := slices.CompactFunc(slices.Clone(Builtin().Versions), func(a, b string) bool {
		return a[:strings.LastIndex(a, ".")] == b[:strings.LastIndex(b, ".")]
	})
	for _, release := range minors {
		for _, others := range [][]string{nil, mixed} {
			without, err := clusterConfiguration(t, release, others)
			require.NoError(t, err)
			takeEtcdFlags(without)

			with, err := clusterConfiguration(
				t,
				release,
				WithEtcdCarrier(slices.Concat(etcd, others), release, "a.test"),
			)
			require.NoError(t, err, release)
			want := map[string]any{"listen-metrics-urls": awkward, "quota-backend-bytes": "4294967296"}
			require.Subset(t, takeEtcdFlags(with), want, release)
			require.Equal(t, without, with, "all else stays as minikube writes it on %s", release)
		}
	}
}

func TestMinikubeStillNeedsTheEtcdCarrier(t *testing.T) {
	_, err := clusterConfiguration(t, constants.NewestKubernetesVersion, []string{"etcd.a=1"})
	require.Error(t, err, "minikube has repaired its template, so new profiles can have plain entries")
}

func TestEveryCNIHasTheRangeThatTheEtcdCarrierRepeats(t *testing.T) {
	plugins := []cni.Manager{
		cni.Bridge{}, cni.Calico{}, cni.Cilium{}, cni.Custom{}, cni.Disabled{}, cni.Flannel{}, cni.KindNet{},
	}
	for _, plugin := range plugins {
		require.Equal(t, cni.DefaultPodCIDR, plugin.CIDR(), "%T", plugin)
	}
}

func TestTheEtcdCarrierLosesNothing(t *testing.T) {
	entry := rapid.StringMatching(`(etcd|apiserver)\.[a-z.-]{1,6}=[ !#-\[\]-~]{0,12}|` +
		`kubeadm\.pod-network-cidr=10\.1\.0\.0/16`)
	setting := func(entry string) string { return entry[:strings.Index(entry, "=")] }
	release := rapid.SampledFrom([]string{"v1.30.5", "v1.30", "v1.31.0", "stable", ""})
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfDistinct(entry, setting).Draw(t, "entries")
		carried := WithEtcdCarrier(entries, release.Draw(t, "first"), "a.test")
		carried = WithEtcdCarrier(carried, release.Draw(t, "second"), "a.test")
		require.ElementsMatch(t, entries, WithoutEtcdCarrier(carried))
	})
}
