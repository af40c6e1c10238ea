//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What users know from other providers holds here too.
func TestLongConventions(t *testing.T) {
	h := newHost(t)
	inputs := object{
		"kubernetesVersion": oldRelease,
		"addons":            []string{"metrics-server"},
		"dockerEnv":         object{"fn::secret": []string{"TOKEN=hidden-value"}},
	}
	s := h.clusterStack("party", inputs)
	s.outputs["addons"], s.outputs["dockerEnv"] = "${cluster.addons}", "${cluster.dockerEnv}"
	const name = "e2e-party-cluster"
	autonaming := func(key, value string) { s.pulumi("config", "set", "--path", "pulumi:autonaming."+key, value) }

	h.step("pulumi:autonaming counts in all its modes", func(t *testing.T) {
		modes := map[string]string{
			"disabled": "is required, because pulumi:autonaming",
			"verbatim": `clusterName +: "cluster"`,
			"default":  `"cluster-[0-9a-f]{8}"`,
		}
		for mode, want := range modes {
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
		require.Regexp(t, `kubernetesVersion *: "`+oldRelease+`" => "`+newRelease+`"`,
			s.pulumi("refresh", "--yes", "--diff"))
		require.Equal(t, clusterAlone, s.preview())
		require.Contains(t, s.pulumi("preview"), "upgraded outside Pulumi")
		require.Equal(t, id, s.clusterID())
	})
	s.destroy()
	h.requireGone(name)
}

// Each secret has the word "topsecret", and the kubeconfig is a link to a file in a folder that does not exist yet.
func TestE2ESecrets(t *testing.T) {
	const name, image = "e2e-secrets", "registry.example.test/topsecret-team/topsecret-app:dev"
	h := newHost(t)
	link, target := filepath.Join(h.folder, "linked-config"), filepath.Join(h.folder, "dotfiles", "kube", "config")
	require.NoError(t, os.Symlink("dotfiles/kube/config", link))
	h.env = append(h.env, "KUBECONFIG="+link)
	h.run("docker", "tag", webImage, image)
	t.Cleanup(func() { _, _ = h.try("docker", "rmi", image) })
	s := h.clusterStack("secrets", object{"clusterName": name})

	add := func(resource, kind string, properties object) {
		properties["clusterId"] = "${cluster.clusterId}"
		s.resources[resource] = object{"type": "minikube:" + kind, "properties": properties}
	}
	declare := func(mark func(any) any) {
		add("edge", "IngressController", object{"domain": mark("TopSecret.Localhost")})
		add("app", "Image", object{"name": mark(image)})
		add("seed", "Snapshot", object{"path": mark("topsecret.snapshot"), "claims": mark([]string{"topsecret-data"})})
		add("reset", "Restore",
			object{"path": "${seed.path}", "claims": mark([]string{"topsecret-data"}), "triggers": []int{1}})
	}
	secret := func(value any) any { return object{"fn::secret": value} }
	requireHidden := func(printed string) {
		h.t.Helper()
		require.NotContains(h.t, strings.ToLower(printed), "topsecret")
		require.NotContains(h.t,
			strings.ToLower(h.read(filepath.Join(h.folder, ".pulumi", "stacks", "secrets", "test.json"))), "topsecret")
		logs, err := filepath.Glob(filepath.Join(h.home, "logs", "pulumi", "*"))
		require.NoError(h.t, err)
		for _, log := range logs {
			for line := range strings.Lines(h.read(log)) {
				assert.NotContains(h.t, strings.ToLower(line), "topsecret", log)
			}
		}
	}
	// With --diff, Pulumi prints warnings on standard error.
	pulumi := func(args ...string) string {
		printed, err := s.pulumiCommand(append(args, "--diff")...).CombinedOutput()
		require.NoError(h.t, err, "%s", printed)
		return string(printed)
	}
	inPod := func(script string) string { return h.kubectl(name, "exec", "deployment/db", "--", "sh", "-c", script) }

	h.step("a domain that hides the names of a planned cluster is refused", func(t *testing.T) {
		add("edge", "IngressController", object{"domain": "cluster.local"})
		require.Contains(t, s.fails("preview"), "would hide the cluster's own names")
		delete(s.resources, "edge")
	})
	h.step("the kubeconfig's target is written", func(t *testing.T) {
		s.up()
		require.Contains(t, h.read(target), name)
		h.kubectl(name, "apply", "--filename", h.write("db.yaml", strings.ReplaceAll(claimWithPod, "IMAGE", webImage)))
		h.kubectl(name, "rollout", "status", "deployment/db")
		inPod("echo saved >/data/rows")
	})
	h.step("a domain that hides the names of the cluster as it is is refused", func(t *testing.T) {
		add("edge", "IngressController", object{"domain": "svc.cluster.local"})
		require.Contains(t, s.fails("preview"), "would hide the cluster's own names")
	})
	h.step("nothing shows in a create, an update, a refresh or a delete", func(t *testing.T) {
		declare(secret)
		printed := pulumi("up")
		require.Contains(t, printed, "overwrites the data of the claims [secret]")
		requireHidden(printed)
		require.Equal(t, "ingress-topsecret-localhost", s.state("edge").text("gatewayName"))

		h.kubectl(name, "delete", "--namespace=kube-system", "deployment/ingress-topsecret-localhost")
		s.inputs("reset")["triggers"] = []int{2}
		printed = pulumi("up", "--refresh")
		require.Contains(t, printed, "The ingress controller needs an update")
		requireHidden(printed)
		require.Empty(t, s.preview())

		for _, running := range []bool{false, true} {
			s.inputs("cluster")["running"] = running
			requireHidden(pulumi("up"))
		}

		s.resources = object{"cluster": s.resources["cluster"]}
		requireHidden(pulumi("up"))
	})
	h.step("a state in the clear becomes secret, and nothing else happens", func(t *testing.T) {
		declare(func(value any) any { return value })
		s.up()
		inPod("echo later >/data/rows")
		saved := h.read(filepath.Join(s.project, "topsecret.snapshot"))
		require.NoError(t, os.RemoveAll(filepath.Join(h.home, "logs", "pulumi")))

		declare(secret)
		require.Equal(t, steps{"edge": "update", "app": "update", "seed": "update", "reset": "update"}, s.preview())
		requireHidden(s.up())
		require.Equal(t, "later", inPod("cat /data/rows"))
		require.True(t, saved == h.read(filepath.Join(s.project, "topsecret.snapshot")), "the snapshot was saved again")
		require.Empty(t, s.preview())
	})
	h.step("the link outlasts the cluster", func(t *testing.T) {
		requireHidden(pulumi("destroy"))
		require.NotContains(t, h.read(target), name)
		found, err := os.Readlink(link)
		require.NoError(t, err)
		require.Equal(t, "dotfiles/kube/config", found)
	})
	h.requireGone(name)
}

const claimWithPod = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: topsecret-data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: data, persistentVolumeClaim: {claimName: topsecret-data}}]
      containers: [{name: db, image: "IMAGE", command: [httpd, -f], volumeMounts: [{name: data, mountPath: /data}]}]
`
