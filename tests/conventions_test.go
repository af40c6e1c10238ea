//go:build e2e

package tests

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// What users know from other providers holds here too.
func TestLongConventions(t *testing.T) {
	h := newHost(t)
	inputs := object{"kubernetesVersion": oldRelease, "addons": []string{"metrics-server"}, "dockerEnv": object{"fn::secret": []string{"TOKEN=hidden-value"}}}
	s := h.clusterStack("party", inputs)
	s.outputs["addons"], s.outputs["dockerEnv"] = "${cluster.addons}", "${cluster.dockerEnv}"
	const name = "e2e-party-cluster"
	autonaming := func(key, value string) { s.pulumi("config", "set", "--path", "pulumi:autonaming."+key, value) }

	h.step("pulumi:autonaming counts in all its modes", func(t *testing.T) {
		for mode, want := range map[string]string{"disabled": "is required, because pulumi:autonaming", "verbatim": `clusterName +: "cluster"`, "default": `"cluster-[0-9a-f]{8}"`} {
			autonaming("mode", mode)
			printed, _ := output(s.pulumiCommand("preview", "--diff"))
			require.Regexp(t, want, printed, mode)
		}
		s.pulumi("config", "rm", "--path", "pulumi:autonaming.mode")
		autonaming("pattern", "E2E_${project}-${name}")
		s.up()
		require.Equal(t, "running", h.inspect(name, "{{.State.Status}}"))
		autonaming("pattern", "other-${name}")
		require.Empty(t, s.preview(), "a generated name stays")
	})
	h.step("inputs are outputs, with their secret marks", func(t *testing.T) {
		require.Equal(t, []any{"metrics-server"}, s.state("cluster").Outputs["addons"])
		require.Equal(t, "[secret]", s.pulumi("stack", "output", "dockerEnv"))
		require.NotContains(t, s.pulumi("stack", "export"), "hidden-value")
	})
	h.step("ignoreChanges keeps an addon that was disabled outside", func(t *testing.T) {
		h.minikube(name, "addons", "disable", "metrics-server")
		s.resource("cluster")["options"] = object{"ignoreChanges": []string{"addons"}}
		s.up()
		require.Empty(t, s.preview("--refresh"))
		inputs["namespace"] = "kube-public"
		s.up()
		require.Empty(t, h.get(name, "deployment/metrics-server", ".kind", "--namespace=kube-system"))
	})
	h.step("on another machine, refresh and destroy don't forget the cluster", func(t *testing.T) {
		state := s.pulumi("stack", "export")
		host, err := os.Hostname()
		require.NoError(t, err)
		s.editState("@"+host, "@elsewhere")
		s.editState(h.home, "/home/someone/.minikube")
		s.extraEnv = []string{s.dockerShim(`ps*|volume*|network*) exit ;; info*) echo another; exit ;;`)}
		require.Contains(t, s.pulumi("refresh", "--skip-preview"), "@elsewhere in /home/someone/.minikube")
		require.Contains(t, s.fails("destroy", "--skip-preview"), "pulumi state delete")
		require.Contains(t, s.fails("destroy", "--skip-preview", "--refresh"), "pulumi state delete")
		require.Regexp(t, "^replace", s.preview()["cluster"])
		s.extraEnv = nil
		s.pulumi("stack", "import", "--file", s.write("state.json", state))
	})
	h.step("an upgrade with the CLI shows in a refresh, and costs no data", func(t *testing.T) {
		id := s.clusterID()
		h.minikube(name, "start", "--kubernetes-version", newRelease, "--wait=apiserver")
		require.Regexp(t, `kubernetesVersion *: "`+oldRelease+`" => "`+newRelease+`"`, s.pulumi("refresh", "--yes", "--diff"))
		require.Equal(t, clusterAlone, s.preview())
		require.Contains(t, s.pulumi("preview"), "upgraded outside Pulumi")
		require.Equal(t, id, s.clusterID())
	})
	s.destroy()
	h.requireGone(name)
}
