package linked

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/command"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/cruntime"
	"sigs.k8s.io/yaml"
)

func TestMountsReachKubeadmsConfiguration(t *testing.T) {
	const awkward = "/etc/a b/#c: {d}.yaml"
	entries := []string{
		"apiserver.audit-policy-file=" + awkward,
		"apiserver.watch-cache=true",
		"apiserver.v=2",
		"scheduler.config=/etc/s",
	}
	filesRead := map[string][]string{
		"apiserver": {awkward, "/etc/other"},
		"scheduler": {"/etc/s"},
		"kubelet":   {"/etc/k"},
	}
	mounted := WithMounts(entries, filesRead)
	require.Equal(t, entries, WithoutMounts(mounted))

	runner := command.NewFakeCommandRunner()
	runner.SetCommandToOutput(map[string]string{"docker info --format {{.CgroupDriver}}": "systemd"})
	runtime, err := cruntime.New(cruntime.Config{Type: "docker", Runner: runner})
	require.NoError(t, err)
	for _, release := range []string{constants.OldestKubernetesVersion, constants.NewestKubernetesVersion} {
		profile := config.ClusterConfig{Name: "a", Nodes: []config.Node{{IP: "192.0.2.2", ControlPlane: true}}}
		profile.KubernetesConfig = config.KubernetesConfig{
			KubernetesVersion: release,
			FeatureGates:      "Some=true",
			ContainerRuntime:  "docker",
		}
		for _, entry := range mounted {
			require.NoError(t, profile.KubernetesConfig.ExtraOptions.Set(entry))
		}
		written, err := bsutil.GenerateKubeadmYAML(profile, profile.Nodes[0], runtime)
		require.NoError(t, err)
		type volume struct{ HostPath, MountPath string }
		var read struct {
			APIServer, ControllerManager, Scheduler struct {
				ExtraArgs    any
				ExtraVolumes []volume
			}
		}
		require.NoError(t, yaml.Unmarshal([]byte(strings.Split(string(written), "\n---\n")[1]), &read), "%s", written)
		want := []volume{{NodeStore + "/files" + awkward, awkward}, {NodeStore + "/files/etc/other", "/etc/other"}}
		require.Equal(t, want, read.APIServer.ExtraVolumes, release)
		require.Equal(t, []volume{{NodeStore + "/files/etc/s", "/etc/s"}}, read.Scheduler.ExtraVolumes, release)
		require.Empty(t, read.ControllerManager.ExtraVolumes)
		require.Len(t, read.APIServer.ExtraArgs, 5, "three of ours, the gates, and minikube's admission plugins")
	}
}

func TestEachNodeAnnouncesKubernetesBetweenItsRuntimeAndKubeadm(t *testing.T) {
	for _, u := range []use{
		{nodeFile, "Start", "configureRuntimes(*sv) ... showVersionInfo( ... " +
			"startPrimaryControlPlane( ... joinCluster("},
		{"minikube/node/config.go", "showVersionInfo", "SetStep(register.PreparingKubernetes)\n*out.Step("},
	} {
		require.Regexp(t, u.matcher(""), u.source(t))
	}
}
