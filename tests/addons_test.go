//go:build e2e

package tests

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLongAddonSettings(t *testing.T) {
	const name, password = "long-addons", "never-in-the-clear"
	h := newHost(t)
	login := object{"dockerServer": "images.example.test", "dockerUser": "me", "dockerPassword": password}
	settings := object{
		"registry-creds":   login,
		"registry-aliases": object{"aliases": []string{"B.example.test", "a.example.test"}},
	}
	inputs := object{
		"clusterName":   name,
		"addons":        []string{"metrics-server", "registry-creds", "registry-aliases"},
		"addonSettings": settings,
	}
	s := h.clusterStack("addons", inputs)
	system := func(what, path string) string { return h.get(name, what, path, "--namespace=kube-system") }
	metricsImage := func() string {
		return system("deployment/metrics-server", ".spec.template.spec.containers[0].image")
	}
	requireTop := func() {
		h.t.Helper()
		h.kubectl(name, "rollout", "status", "deployment/metrics-server", "--namespace=kube-system",
			"--request-timeout=0", "--timeout", scaled(3*time.Minute).String())
		var printed string
		h.eventually("kubectl top answers", func() bool {
			var err error
			printed, err = h.try("kubectl", "--context", name, "top", "nodes", "--no-headers")
			return err == nil
		})
		require.Regexp(h.t, name+` +\d+m +\d+% +\d+Mi`, printed)
	}
	requirePassword := func(want string) {
		h.t.Helper()
		require.Equal(h.t, base64.StdEncoding.EncodeToString([]byte(want)),
			system("secret/registry-creds-dpr", ".data.DOCKER_PRIVATE_REGISTRY_PASSWORD"))
	}

	h.step("a new cluster has them, and no file or output has the credentials", func(t *testing.T) {
		printed := s.pulumi("up", "--yes", "--diff") + s.pulumi("refresh", "--yes", "--diff")
		requirePassword(password)
		require.Equal(t, "a.example.test b.example.test registry.minikube",
			strings.Join(strings.Fields(system("configmap/registry-aliases", ".data.registryAliases")), " "))
		require.NotContains(t, printed+s.pulumi("stack", "export"), password)
		found, _ := h.try("grep", "-rl", password, h.home, h.folder+"/.pulumi")
		require.Empty(t, found)
		require.Empty(t, s.preview())
		requireTop()
	})
	h.step("a change applies in place", func(t *testing.T) {
		const mirrored = "mirror.example.test/team/metrics:1"
		h.run("docker", "exec", name, "sh", "-c",
			`ctr -n k8s.io images tag "$(ctr -n k8s.io images ls -q | grep /metrics-server | head -1)" `+mirrored)
		settings["metrics-server"] = object{
			"images":     object{"metricsserver": "team/metrics:1"},
			"registries": object{"MetricsServer": "https://mirror.example.test/"},
		}
		login["dockerPassword"] = "another-password"
		pod := h.get(name, "pods", ".items[*].metadata.name", "--namespace=kube-system",
			"--selector=name=registry-creds")
		require.NotEmpty(t, pod)
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		require.Equal(t, mirrored, metricsImage())
		requirePassword("another-password")
		h.eventually("the pod that read the old password is gone",
			func() bool { return system("pod/"+pod, ".kind") == "" })
		requireTop()
	})
	h.step("a change with the CLI is undone", func(t *testing.T) {
		h.minikube(name, "addons", "enable", "metrics-server", "--images=MetricsServer=other:1")
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		require.Contains(t, metricsImage(), "team/metrics:1")
	})
	h.step("they can be taken away", func(t *testing.T) {
		delete(inputs, "addonSettings")
		s.up()
		require.Contains(t, metricsImage(), "/metrics-server/metrics-server:v")
		requirePassword("changeme")
		require.NotContains(t, system("configmap/registry-aliases", ".data.registryAliases"), "a.example.test")
	})
	h.step("wait all holds after a restart", func(t *testing.T) {
		inputs["addons"], inputs["running"] = []string{"metrics-server"}, false
		s.up()
		inputs["wait"], inputs["running"] = []string{"all"}, true
		s.up()
		status := h.get(name, "pods", `.items[*].status.containerStatuses[*]['ready','state.running.startedAt']`,
			"--namespace=kube-system", "--selector=k8s-app=metrics-server")
		ready, started, _ := strings.Cut(status, " ")
		require.Equal(t, "true", ready)
		require.GreaterOrEqual(t, started, h.inspect(name, "{{.State.StartedAt}}")[:len(time.DateTime)])
	})
	h.step("an unknown name is refused with the valid ones", func(t *testing.T) {
		inputs["addonSettings"] = object{"metrics-server": object{"images": object{"Server": "a"}}}
		require.Contains(t, s.fails("preview"), "The valid names are MetricsServer")
	})
	s.destroy()
	h.requireGone(name)
}
