//go:build e2e

package tests

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFaultsLateFailures(t *testing.T) {
	const name = "faults-late"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("late", inputs)
	// refused declares one input, expects the cause, and takes the input out again.
	refused := func(input string, value any, cause string) {
		inputs[input] = value
		require.Regexp(h.t, cause, s.upFails())
		h.requireNoWorker()
		delete(inputs, input)
	}
	timeouts := func(limits object) { s.resource("cluster")["options"] = object{"customTimeouts": limits} }

	h.step("a malformed kubeconfig in create", func(t *testing.T) {
		h.write("kubeconfig", "clusters: [")
		require.Contains(t, s.upFails(), "can't use the kubeconfig "+h.kubeconfig)
		require.Equal(t, "clusters: [", h.read(h.kubeconfig))
		h.write("kubeconfig", bystanderKubeconfig)
		h.requireGone(name)
	})
	h.step("a base image that is not there", func(*testing.T) {
		refused("baseImage", "localhost:1/no-such-image:1",
			`baseImage "localhost:1/no-such-image:1" is not in the container engine`)
		s.destroy()
		h.requireGone(name)
	})
	h.step("a host port in use", func(t *testing.T) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		refused("ports", []string{listener.Addr().String() + ":80"}, "the host's port .* is in use")
	})
	h.step("customTimeouts in create", func(t *testing.T) {
		timeouts(object{"create": "8s"})
		require.Contains(t, s.upFails(), "the create timed out")
		h.requireNoWorker()
		timeouts(object{})
	})
	h.step("waitTimeout in create", func(*testing.T) { refused("waitTimeout", "3s", `waitTimeout|timed out in 3`) })
	h.step("an API server flag that does not exist, in create", func(*testing.T) {
		refused("extraConfig", []string{"apiserver.no-such-flag=1"},
			"extraConfig has a setting.*unknown flag: --no-such-flag")
		s.up()
		h.requireUsable(name, "cluster.local")
	})

	requireIntact := h.markData(name)
	heals := func() {
		s.up()
		requireIntact()
		require.Empty(h.t, s.preview())
	}
	h.step("an API server flag that does not exist, in update", func(t *testing.T) {
		refused("extraConfig", []string{"apiserver.no-such-flag=1"},
			"extraConfig has a setting.*unknown flag: --no-such-flag")
		heals()
		require.NotContains(t, h.apiServerFlags(name), "no-such-flag")
	})
	h.step("a feature gate that does not exist, in update", func(*testing.T) {
		refused("featureGates", "NoSuchGate=true", "featureGates has a setting.*NoSuchGate")
		heals()
	})
	h.step("customTimeouts in update", func(t *testing.T) {
		timeouts(object{"update": "7s"})
		refused("extraConfig", []string{"kubelet.max-pods=50", restartingFlag}, "the update timed out")
		timeouts(object{})
		heals()
		require.Equal(t, "110", h.get(name, "node/"+name, ".status.capacity.pods"))
	})
	h.step("an addon whose pods never start", func(t *testing.T) {
		// A cordoned node takes no pod, wherever the test runs.
		h.kubectl(name, "cordon", name)
		inputs["waitTimeout"] = "10s"
		refused("addons", []string{"ingress"},
			`after 10s \(waitTimeout\), the addons ingress were not all up: the pod ingress-nginx`)
		delete(inputs, "waitTimeout")
		h.kubectl(name, "uncordon", name)
		heals()
		require.Empty(t, h.get(name, "deployments", ".items[*].metadata.name", "--namespace=ingress-nginx"))
	})
	s.destroy()
	h.requireGone(name)
}

func TestFaultsDamagedFiles(t *testing.T) {
	const name = "faults-files"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("files", inputs)
	s.up()
	requireIntact := h.markData(name)

	h.step("a node that minikube would rebuild", func(t *testing.T) {
		machine, away := filepath.Join(h.home, "machines", name), filepath.Join(h.folder, "away")
		require.NoError(t, os.Rename(machine, away))
		inputs["apiserverNames"] = []string{"dev.example.test"}
		require.Contains(t, s.upFails(), `machine "`+name+`" does not exist`)
		requireIntact()
		inputs["extraConfig"] = []string{"kubelet.max-pods=50", restartingFlag} // only a start would rebuild it
		require.Contains(t, s.upFails(), "about to wipe a node, and was stopped")
		require.Equal(t, "yes", h.inVolume(name, "precious"))
		require.NoError(t, os.Rename(away, machine))
		s.up()
		requireIntact()
	})
	h.step("an unreadable kubeconfig in update", func(t *testing.T) {
		require.NoError(t, os.Rename(h.kubeconfig, h.kubeconfig+".away"))
		require.NoError(t, os.Symlink(h.kubeconfig, h.kubeconfig)) // root can read any file, but not a loop
		require.Contains(t, s.upFails(), "can't use the kubeconfig")
		require.NoError(t, os.Remove(h.kubeconfig))
		require.NoError(t, os.Rename(h.kubeconfig+".away", h.kubeconfig))
		s.resource("cluster")["options"] = object{"customTimeouts": object{"delete": "1s"}}
		s.up()
		require.Empty(t, s.preview())
	})
	h.step("customTimeouts in delete", func(t *testing.T) {
		s.extraEnv = []string{s.slowDocker("volume rm")}
		require.Contains(t, s.fails("destroy", "--skip-preview"), "the delete timed out")
		s.extraEnv = nil
		require.NotNil(t, s.state("cluster"))
	})
	h.step("a malformed kubeconfig in delete", func(t *testing.T) {
		h.eventually("the engine has finished what it began",
			func() bool { return h.run("docker", "ps", "--all", "--quiet", "--filter", "name="+name) == "" })
		s.editState(`"delete": 1`, `"delete": 0`)
		intact := h.read(h.kubeconfig)
		h.write("kubeconfig", intact+"\n: [")
		require.Contains(t, s.fails("destroy", "--skip-preview"), "can't use the kubeconfig")
		require.NotNil(t, s.state("cluster"))
		h.write("kubeconfig", intact)
		s.destroy()
		h.requireGone(name)
		h.requireOwnContextIntact()
	})
}

// editState changes the stack's state as a user might by hand.
func (s *stack) editState(old, replacement string) {
	state := s.pulumi("stack", "export")
	require.Contains(s.t, state, old)
	s.pulumi("stack", "import", "--file", s.write("edited.json", strings.ReplaceAll(state, old, replacement)))
}

func TestFaultsFullDisk(t *testing.T) {
	const name = "faults-disk"
	if os.Geteuid() != 0 {
		t.Skip("mounting a small tmpfs takes root")
	}
	h := newHost(t)
	require.NoError(t, os.Remove(filepath.Join(h.home, "cache")))
	h.run("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", h.home)
	t.Cleanup(func() { h.run("umount", "--lazy", h.home) })
	h.makeHome()
	filler := filepath.Join(h.home, "filler")
	fill := func() { _, _ = h.try("dd", "if=/dev/zero", "of="+filler, "bs=4k", "oflag=append", "conv=notrunc") }
	free := func() { require.NoError(h.t, os.Remove(filler)) }
	full := fault{
		cause:  "(?i)no space left on device",
		strike: func(*stack, string, int) func() { fill(); return free },
	}

	inputs := object{"clusterName": name}
	s := h.clusterStack("disk", inputs)
	h.step("before create", func(t *testing.T) {
		fill()
		require.Regexp(t, full.cause, s.upFails())
		free()
		h.requireGone(name)
	})
	h.step("in create", func(*testing.T) {
		s.interrupt(full, name, "Preparing Kubernetes", "up")
		s.up()
		h.requireUsable(name, "cluster.local")
	})
	requireIntact := h.markData(name)
	for i, point := range []string{"Stopping the cluster", "Preparing Kubernetes"} {
		h.step("in update at "+point, func(t *testing.T) {
			inputs["extraConfig"] = []string{
				fmt.Sprint("kubelet.max-pods=", 50+i), fmt.Sprintf("kubelet.runtime-request-timeout=%dm", 13+i),
			}
			s.interrupt(full, name, point, "up")
			s.up()
			require.Equal(t, fmt.Sprint(50+i), h.get(name, "node/"+name, ".status.capacity.pods"))
			requireIntact()
		})
	}
	h.step("in delete", func(*testing.T) {
		fill()
		s.destroy()
		h.requireGone(name)
	})
}
