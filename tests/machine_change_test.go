//go:build e2e

package tests

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func nanoCPUs(count int) int { return count * 1_000_000_000 }

func (h *host) limits(node string) string {
	return h.inspect(node, "{{.HostConfig.Memory}} {{.HostConfig.NanoCpus}}")
}

func (h *host) requirePage(url, want string) {
	h.t.Helper()
	h.eventually(url+" answers", func() bool {
		response, err := http.Get(url)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		return strings.HasPrefix(string(page), want)
	})
}

func (h *host) requireOneContainer(cluster string) {
	h.t.Helper()
	require.Equal(h.t, cluster, h.run("docker", "ps", "--all", "--filter", "name="+cluster, "--format", "{{.Names}}"))
	require.Empty(h.t, h.run("docker", "images", "--quiet", "minikube.invalid/packing"))
}

func TestLongMachineChange(t *testing.T) {
	const name = "e2e-machine"
	h := newHost(t)
	inputs := object{"clusterName": name, "memory": "2500mb", "insecureRegistry": []string{"192.0.2.20:5000"}}
	s := h.clusterStack("machine", inputs)
	s.addWorkloads()
	s.addImage("image", "${cluster.clusterName}", object{"name": webImage, "clusterId": "${cluster.clusterId}"})
	s.up()
	h.kubectl(name, "create", "service", "nodeport", "web", "--tcp=80", "--node-port=30080")
	requireWorkloads, created := s.markWorkloads(name), s.state("cluster")
	requireSame := func() {
		h.t.Helper()
		now := s.state("cluster")
		for _, output := range []string{"clusterId", "ip", "kubeconfig"} {
			require.Equal(h.t, created.text(output), now.text(output), output)
		}
		requireWorkloads()
		require.Contains(h.t, h.nodeImages(name), "minikube.invalid/")
		h.requireOneContainer(name)
	}
	container := func() string { return h.inspect(name, "{{.Id}} {{.State.StartedAt}}") }

	h.step("a pruned container comes back as minikube made it, with its network", func(t *testing.T) {
		const settings = "{{json .HostConfig}} {{json .Config.ExposedPorts}} " +
			"{{.Config.Env}} {{.Config.Hostname}} {{.Config.Image}}"
		before := h.inspect(name, settings)
		h.run("docker", "exec", name, "sync")
		h.run("docker", "stop", name)
		h.run("docker", "rm", name)
		h.run("docker", "network", "rm", name)
		shown := s.preview()
		require.Equal(t, clusterAlone["cluster"], shown["cluster"])
		require.NotRegexp(t, "replace|create|delete", fmt.Sprint(shown))
		s.up()
		h.requireUsable(name, "cluster.local")
		require.Equal(t, before, h.inspect(name, settings))
		requireSame()
		require.Empty(t, s.preview("--refresh"))
	})
	requireFile := h.markContainer(name)
	h.step("memory and cpus change live", func(t *testing.T) {
		before := container()
		inputs["memory"], inputs["cpus"], inputs["force"] = "3g", 1, true
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		require.Equal(t, fmt.Sprint(3<<30, nanoCPUs(1)), h.limits(name))
		inputs["cpus"] = 2
		s.up()
		require.Equal(t, fmt.Sprint(3<<30, nanoCPUs(2)), h.limits(name))
		require.Equal(t, before, container())
		requireSame()
	})
	h.step("what can't work is refused at preview", func(t *testing.T) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		s.resource("cluster")["properties"] = object{
			"clusterName": name, "memory": "4000g", "cpus": 4000, "listenAddress": "192.0.2.1",
			"ports": []string{listener.Addr().String() + ":80"}, "mountString": h.folder + "/missing:/app",
		}
		require.Regexp(
			t,
			`(?s)cpus: 4000 is more.*listenAddress: this host does not.*memory: .* is more.*`+
				`mountString: the folder.*ports: the host's port \d+/tcp is in use`,
			s.fails("preview"),
		)
		s.resource("cluster")["properties"] = inputs
	})
	h.step("a port, a folder and the runtime's settings keep the cluster", func(t *testing.T) {
		shared := filepath.Dir(h.write("shared folder/greeting", "from the host"))
		inputs["ports"], inputs["mountString"], inputs["listenAddress"] = []string{
			"127.0.0.1:18080:30080",
		}, shared+":/app", "0.0.0.0"
		inputs["registryMirror"] = []string{"https://mirror.example.test"}
		require.Contains(t, s.fails("preview"),
			"registryMirror: is for the docker runtime, and the cluster has containerd")
		delete(inputs, "registryMirror")
		inputs["insecureRegistry"] = []string{"192.0.2.21:5000"}
		inputs["disableMetrics"], inputs["disableCorednsLog"] = true, true
		require.Contains(t, h.get(name, "configmap/coredns", ".data.Corefile", "--namespace=kube-system"), "    log\n")
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		h.requireUsable(name, "cluster.local")
		h.requirePage("http://127.0.0.1:18080", "web-")
		require.Equal(t, "from the host", h.run("docker", "exec", name, "cat", "/app/greeting"))
		require.Contains(t, h.run("docker", "port", name, "22"), "0.0.0.0:")
		require.Equal(t, "192.0.2.21:5000",
			h.run("docker", "exec", name, "sh", "-c", "ls /etc/containerd/certs.d | grep 192"))
		require.Contains(t, h.run("docker", "exec", name, "pgrep", "-a", "kubelet"), "--housekeeping-interval=5m")
		require.NotContains(t, h.get(name, "configmap/coredns", ".data.Corefile", "--namespace=kube-system"),
			"    log\n")
		require.Equal(t, fmt.Sprint(3<<30, nanoCPUs(2)), h.limits(name))
		requireFile()
		requireSame()
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("a change that fails puts the old container back", func(t *testing.T) {
		before := h.inspect(name, "{{.Id}}")
		inputs["baseImage"] = "localhost:1/mistyped:1"
		require.Contains(t, s.upFails(), "The nodes were put back as they were")
		require.Equal(t, before, h.inspect(name, "{{.Id}}"))
		require.NotContains(t, h.profile(name)["KicBaseImage"], "mistyped")
		requireSame()
		delete(inputs, "baseImage")
	})
	h.step("it is still an ordinary profile", func(t *testing.T) {
		h.minikube(name, "stop")
		h.minikube(name, "start")
		require.Equal(t, fmt.Sprint(3<<30, nanoCPUs(2)), h.limits(name))
		require.EqualValues(t, 3072, h.profile(name)["Memory"])
		requireWorkloads()
		h.minikube(name, "delete")
		s.destroy()
		h.requireGone(name)
	})
}

func TestFaultsInMachineChange(t *testing.T) {
	const name = "faults-machine"
	h := newHost(t)
	inputs := object{"clusterName": name, "memory": "2500mb"}
	s := h.clusterStack("machine", inputs)
	s.up()
	requireNode, id := h.markNode(name), s.clusterID()
	requireIntact := func() {
		h.t.Helper()
		requireNode()
		require.Equal(h.t, id, s.clusterID())
		h.requireOneContainer(name)
	}

	for i, point := range []string{
		"Stopping the cluster", "Saving the files of the node", "Making a new container",
		"Preparing Kubernetes", "Running docker rm",
	} {
		f := killingFaults[i%len(killingFaults)]
		h.step(fmt.Sprintf("%s at %s", f.name, point), func(t *testing.T) {
			port := fmt.Sprint(18080 + i)
			inputs["ports"] = []string{"127.0.0.1:" + port + ":30080"}
			inputs["mounts"] = []object{mount(filepath.Dir(h.write(port+"/port", port)), "/src")}
			s.interrupt(f, name, point, "up")
			s.up()
			require.Equal(t, "127.0.0.1:"+port, h.run("docker", "port", name, "30080"))
			require.Equal(t, port, h.run("docker", "exec", name, "cat", "/src/port"))
			requireIntact()
		})
	}
	putBack := func(t *testing.T, fail func()) {
		before := h.inspect(name, "{{.Id}} {{.HostConfig.Memory}}")
		fail()
		require.Equal(t, before, h.inspect(name, "{{.Id}} {{.HostConfig.Memory}}"))
		h.requireUsable(name, "cluster.local")
		requireIntact()
	}
	h.step("a port that is taken after the preview", func(t *testing.T) {
		inputs["ports"] = []string{"127.0.0.1:18090:30080"}
		putBack(t, func() {
			s.interrupt(fault{cause: "(?s)address already in use.*put back", strike: func(*stack, string, int) func() {
				listener, err := net.Listen("tcp", "127.0.0.1:18090")
				require.NoError(t, err)
				return func() { listener.Close() }
			}}, name, "Stopping the cluster", "up")
		})
		delete(inputs, "ports")
	})
	h.step("no limit, another base image and no port", func(t *testing.T) {
		image := h.inspect(name, "{{.Config.Image}}")
		h.run("docker", "tag", image, "faults-base:2")
		t.Cleanup(func() { h.run("docker", "rmi", "--force", "faults-base:2") })
		inputs["memory"], inputs["baseImage"] = "no-limit", "faults-base:2"
		s.up()
		require.Equal(t, "0 faults-base:2", h.inspect(name, "{{.HostConfig.Memory}} {{.Config.Image}}"))
		require.NotContains(t, h.run("docker", "port", name), "30080")
		requireIntact()
		inputs["memory"], inputs["baseImage"] = "2500mb", image
		s.up()
	})
	h.step("too little memory", func(t *testing.T) {
		inputs["memory"], inputs["force"], inputs["waitTimeout"] = "30mb", true, "60s"
		putBack(t, func() { require.Contains(t, s.upFails(), "The nodes were put back as they were") })
		inputs["memory"] = "2500mb"
		s.up()
		require.Empty(t, s.preview())
	})
	h.step("a namesake's lone volume is not touched", func(t *testing.T) {
		h.run("docker", "rm", "--force", name)
		caFile := filepath.Join(h.home, "ca.crt")
		ours := h.read(caFile)
		require.NoError(t, os.WriteFile(caFile, []byte("another home's"), 0o600))
		require.Contains(t, s.upFails(), "someone else's cluster")
		require.NoError(t, os.WriteFile(caFile, []byte(ours), 0o600))
		require.Equal(t, "yes", h.inVolume(name, "precious"))
	})
	s.destroy()
	h.requireGone(name)
}

func TestNodesMachineChange(t *testing.T) {
	const name = "nodes-machine"
	s := newPoolStack(t, object{"clusterName": name, "memory": "2500mb"})
	h := s.host
	batch := s.addPool("batch", object{"memory": "1g"})
	s.up()
	node := s.nodesOf("batch")[0]
	h.run("docker", "exec", node, "sh", "-c", "echo yes >/var/precious && sync")
	identity := h.get(name, "node/"+node, ".metadata.uid")
	requireSameNode := func() {
		h.t.Helper()
		require.Equal(h.t, "yes", h.run("docker", "exec", node, "cat", "/var/precious"))
		require.Equal(h.t, identity, h.get(name, "node/"+node, ".metadata.uid"))
		require.Empty(h.t, s.preview())
	}

	h.step("a pool's size changes live", func(t *testing.T) {
		before := h.inspect(node, "{{.Id}} {{.State.StartedAt}}")
		batch["memory"], batch["cpus"] = "1200mb", 1
		require.Equal(t, steps{"batch": "update"}, s.preview())
		s.up()
		require.Equal(t, fmt.Sprint(1200<<20, nanoCPUs(1)), h.limits(node))
		require.Equal(t, before, h.inspect(node, "{{.Id}} {{.State.StartedAt}}"))
		requireSameNode()
	})
	h.step("a worker's pruned container comes back with its data", func(t *testing.T) {
		h.run("docker", "rm", "--force", node)
		require.Equal(t, steps{"batch": "update"}, s.preview())
		s.up()
		require.Equal(t, fmt.Sprint(1200<<20, nanoCPUs(1)), h.limits(node))
		requireSameNode()
	})
	h.step("no limit takes a new container", func(t *testing.T) {
		batch["memory"] = "no-limit"
		s.up()
		require.Equal(t, fmt.Sprint(0, nanoCPUs(1)), h.limits(node))
		requireSameNode()
		h.serveOn(name, node)
	})
	s.destroy()
	h.requireGone(name)
}
