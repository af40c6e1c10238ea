//go:build e2e

package tests

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// systemContainers lists those that run, so that any restart changes it.
func (h *host) systemContainers(cluster string) string {
	return h.run("docker", "exec", cluster, "sh", "-c",
		"crictl ps --quiet --name 'kube-apiserver|etcd|coredns' | sort; pidof containerd")
}

func TestLongAUsersMachine(t *testing.T) {
	const name = "long-machine"
	if os.Geteuid() == 0 {
		t.Skip("no file is read-only to root")
	}
	h := newHost(t)
	managed := h.write("dotfiles/kubeconfig", bystanderKubeconfig)
	require.NoError(t, os.Chmod(managed, 0o400))
	require.NoError(t, os.Chmod(filepath.Dir(managed), 0o500))
	t.Cleanup(func() { _ = os.Chmod(filepath.Dir(managed), 0o700) })
	inputs := object{
		"clusterName": name,
		"subnet":      "192.168.77.0",
		"ports":       []string{"30000-30010:30000-30010"},
		"addons":      []string{"metrics-server,metallb"},
	}
	s := h.clusterStack("machine", inputs)
	s.extraEnv = []string{"KUBECONFIG=" + managed}

	h.step("a subnet that is taken is refused, with its holder", func(t *testing.T) {
		h.run("docker", "network", "create", "--subnet", "192.168.77.0/25", "long-holder")
		defer h.run("docker", "network", "rm", "long-holder")
		require.Contains(t, s.upFails(), `subnet: 192.168.77.0/24 is taken by the docker network "long-holder"`)
		h.requireGone(name)
	})
	h.step("a read-only kubeconfig costs only the context", func(t *testing.T) {
		require.Contains(t, s.up(), "can't be written, so no context was added")
		h.requireKubeconfigWorks(s.state("cluster").text("kubeconfig"), name)
		require.Equal(t, bystanderKubeconfig, h.read(managed))
		require.Empty(t, s.preview())
	})
	h.step("the usable file of a list gets the context", func(t *testing.T) {
		s.extraEnv = []string{
			"KUBECONFIG=" + strings.Join([]string{"/no/such/dir/a", h.folder, managed, h.kubeconfig}, ":"),
		}
		s.up()
		h.requireUsable(name, "cluster.local")
	})
	h.step("spellings from public configurations take effect", func(t *testing.T) {
		require.Equal(t, "192.168.77.2", h.get(name, "nodes", ".items[0].status.addresses[0].address"))
		require.Subset(t, strings.Fields(h.get(name, "deployments", ".items[*].metadata.name", "--all-namespaces")),
			[]string{"metrics-server", "controller"})
		h.kubectl(name, "create", "deployment", "web", "--image", exampleImage())
		h.kubectl(name, "create", "service", "nodeport", "web", "--tcp=80", "--node-port=30007")
		h.eventually("a port of the range answers", func() bool { return page("http://127.0.0.1:30007") != "" })
	})
	h.step("new names, a pause and a lost provisioner restart nothing", func(t *testing.T) {
		before := h.systemContainers(name)
		inputs["apiserverNames"] = []string{"dev.example.test"}
		s.up()
		require.Contains(t, certificateNames(t, s.state("cluster")), "dev.example.test")
		h.kubectl(name, "delete", "pod/storage-provisioner", "--namespace=kube-system", "--now")
		s.up()
		require.Equal(t, "Running", h.get(name, "pod/storage-provisioner", ".status.phase", "--namespace=kube-system"))
		h.minikube(name, "pause")
		s.up()
		h.requireUsable(name, "cluster.local")
		require.Equal(t, before, h.systemContainers(name))
	})
	h.step("a flag that Kubernetes removed is quoted", func(t *testing.T) {
		inputs["extraConfig"] = []string{"scheduler.address=0.0.0.0"}
		require.Regexp(t, "has a setting that Kubernetes refuses.*unknown flag: --address", s.upFails())
	})
	h.step("destroy goes on when the context can't be removed", func(t *testing.T) {
		require.NoError(t, os.Chmod(h.kubeconfig, 0o400))
		require.Contains(t, s.destroy(), "so the context stays there")
		require.NoError(t, os.Remove(h.kubeconfig))
		h.write("kubeconfig", bystanderKubeconfig)
		h.requireGone(name)
	})
}

func TestLongAutoPause(t *testing.T) {
	const name = "long-pause"
	h := newHost(t)
	inputs := object{"clusterName": name, "autoPauseInterval": "6s"}
	s := h.clusterStack("pause", inputs)
	s.up()
	if inLab { // minikube's own base image has the program
		h.run("docker", "cp", filepath.Join(root, ".build", "auto-pause"), name+":/usr/bin/")
	}
	awaitPause := func() {
		h.eventually("the addon pauses the cluster",
			func() bool { _, err := h.try("docker", "exec", name, "test", "-e", "/paused"); return err == nil })
	}
	inputs["addons"] = []string{"auto-pause"}
	s.up()
	awaitPause()
	require.Empty(t, s.preview("--refresh"), "a cluster that rests as declared needs no update")

	awaitPause()
	s.addWorkloads()
	// It outlasts the interval three times over.
	s.resource("web")["properties"].(object)["spec"].(object)["minReadySeconds"] = 20
	began := time.Now()
	s.up()
	require.Greater(t, time.Since(began), 20*time.Second)
	require.Equal(t, "1", h.run("kubectl", "--kubeconfig", h.write("output", s.state("cluster").text("kubeconfig")),
		"get", "deployment/web", "-o", "jsonpath={.status.availableReplicas}"))
	awaitPause()
	s.destroy()
	h.requireGone(name)
}

func TestLongRemoteContext(t *testing.T) {
	const name, remote = "long-remote", "127.0.0.2"
	if !inLab {
		t.Skip("it puts the engine on a port with no password, which only the lab's own network may have")
	}
	h := newHost(t)
	listener, err := net.Listen("tcp", remote+":0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, &net.UnixAddr{Net: "unix", Name: strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")})
		}
	}()
	settings := "DOCKER_CONFIG=" + filepath.Join(h.folder, "docker")
	h.run("env", settings, "docker", "context", "create", "far", "--docker", "host=tcp://"+listener.Addr().String())
	h.run("env", "-u", "DOCKER_HOST", settings, "docker", "context", "use", "far")
	inputs := object{"clusterName": name}
	s := h.clusterStack("remote", inputs)
	s.extraEnv = []string{settings, "DOCKER_HOST="}

	for _, addresses := range [][]string{nil, {"192.0.2.10"}} {
		inputs["apiserverIps"] = addresses
		s.up()
		require.Contains(t, s.state("cluster").text("host"), "https://"+remote+":")
		require.Contains(t, h.read(h.kubeconfig), s.state("cluster").text("host"))
		h.requireKubeconfigWorks(s.state("cluster").text("kubeconfig"), name)
		h.requireUsable(name, "cluster.local")
		require.Empty(t, s.preview())
	}
	s.destroy()
	h.requireGone(name)
}
