//go:build e2e

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The self-test runs beside things of other clusters, with minikube's labels and names that hold its own.
func TestLongSelftest(t *testing.T) {
	const name = "long-self"
	h, engine := newHost(t), []string{"docker"}
	if os.Getenv("LAB_ENGINE") == "podman" {
		engine = []string{"sudo", "-n", "podman"}
	}
	ask := func(args ...string) string { return h.run(engine[0], append(engine[1:], args...)...) }
	image, others := os.Getenv("MINIKUBE_BASE_IMAGE"), []string{name + "2", "x" + name}
	if !inLab {
		image = webImage
	}
	for _, other := range others {
		labels := []string{"--label=created_by.minikube.sigs.k8s.io=true", "--label=name.minikube.sigs.k8s.io=" + other}
		for _, kind := range []string{"volume", "network"} {
			ask(kind, "create", labels[0], labels[1], other)
			t.Cleanup(func() { ask(kind, "rm", other) })
		}
		ask("create", labels[0], labels[1], "--name", other, "--entrypoint", "true", image)
		t.Cleanup(func() { ask("rm", "--volumes", other) })
	}

	selftest := exec.Command(filepath.Join(root, ".build", "selftest"), "-name", name, "-driver", engine[len(engine)-1])
	selftest.Env, selftest.Stderr = append(h.env, pathWithoutMinikube()), os.Stderr
	table, err := selftest.Output()
	t.Log("\n" + string(table))
	h.keepGuestLogs(filepath.Join(h.home, "selftest*", ".minikube", "logs"))
	require.NoError(t, err)
	require.Equal(t, 10, strings.Count(string(table), "| passed |"))
	require.Equal(t, bystanderKubeconfig, h.read(h.kubeconfig))
	require.Subset(t, strings.Fields(ask("ps", "--all", "--format", "{{.Names}}")), others)
	require.Subset(t, strings.Fields(ask("volume", "ls", "--quiet")), others)
	require.Subset(t, strings.Fields(ask("network", "ls", "--format", "{{.Name}}")), others)
}
