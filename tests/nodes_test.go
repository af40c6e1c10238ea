//go:build e2e

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// newNodesHost is for tests that run several nodes at once.
func newNodesHost(t *testing.T) *host {
	require.False(t, inLab && os.Getenv("LAB_GUEST") == "",
		"the lab's host runs one node at a time; tests/lab/README.md says how to use its virtual machine")
	h := newHost(t)
	h.keepGuestLogs(filepath.Join(h.home, "logs"))
	return h
}

// keepGuestLogs copies a failed test's logs out of the lab's guest, whose disk goes with it.
func (h *host) keepGuestLogs(pattern string) {
	t := h.t
	t.Cleanup(func() {
		folders, _ := filepath.Glob(pattern)
		if kept := filepath.Join(root, ".build", filepath.Base(h.folder)); t.Failed() && os.Getenv("LAB_GUEST") != "" &&
			folders != nil {
			t.Logf("logs copied to %s: %v", kept, os.CopyFS(kept, os.DirFS(folders[0])))
		}
	})
}

func (h *host) nodeNames(cluster string, flags ...string) []string {
	return strings.Fields(h.get(cluster, "nodes", ".items[*].metadata.name", flags...))
}

// serveOn starts a web server on one node, and returns its address.
func (h *host) serveOn(cluster, node string) string {
	pod := "on-" + node
	h.kubectl(cluster, "run", pod, "--image", webImage, "--overrides",
		fmt.Sprintf(`{"spec":{"nodeName":%q,"terminationGracePeriodSeconds":1}}`, node), "--command", "--", "sh", "-c",
		serveVolume)
	h.eventually(pod+" runs", func() bool { return h.get(cluster, "pod/"+pod, ".status.phase") == "Running" })
	return h.get(cluster, "pod/"+pod, ".status.podIP")
}

// TestNodesByDefault is the shortest way through all that differs with a second node, and with the guest's cgroup v2.
func TestNodesByDefault(t *testing.T) {
	const name = "nodes-plain"
	second := name + "-m02"
	h := newNodesHost(t)
	inputs := object{"clusterName": name, "memory": "2500mb", "cpus": 2}
	s := h.clusterStack("plain", inputs)
	s.up()
	created := s.state("cluster").text("clusterId")
	// A user's pod, which is not root and may have a file of its node's in the claim.
	useClaim := func(node, script string) string {
		pod := "claim-" + strconv.FormatInt(time.Now().UnixMilli(), 36)
		h.kubectl(name, "run", pod, "--image", webImage, "--restart=Never", "--overrides", fmt.Sprintf(`{"spec": {
			"nodeName": %q, "securityContext": {"runAsUser": 1234},
			"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
			"containers": [{"name": "main", "image": %q, "command": ["sh", "-c", %q],
				"volumeMounts": [{"name": "data", "mountPath": "/data"}]}]}}`,
			node, webImage, script))
		h.eventually(pod+" ends", func() bool {
			return slices.Contains([]string{"Succeeded", "Failed"}, h.get(name, "pod/"+pod, ".status.phase"))
		})
		return h.kubectl(name, "logs", pod)
	}

	h.step("a second node joins the same cluster, with the same limit", func(t *testing.T) {
		inputs["nodes"] = 2
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		require.Equal(t, created, s.state("cluster").text("clusterId"))
		require.Equal(t, []string{name, second}, h.nodeNames(name))
		for _, node := range []string{name, second} {
			require.Equal(t, fmt.Sprint(2500<<20, 2_000_000_000), h.limits(node))
		}
	})
	h.step("a claim's data follows its pod", func(t *testing.T) {
		h.kubectl(name, "apply", "--filename", h.write(
			"claim.yaml",
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, "+
				"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}",
		))
		require.Empty(t, useClaim(second, "echo precious >/data/file"))
		require.Equal(t, "precious", useClaim(name, "cat /data/file"))
	})
	h.step("a worker's new container runs pods, with that data", func(t *testing.T) {
		h.run("docker", "exec", second, "sync")
		inputs["ports"] = []string{"30080"}
		s.up()
		require.Equal(t, "precious", useClaim(second, "cat /data/file"))
		require.Equal(t, fmt.Sprint(2500<<20, 2_000_000_000), h.limits(second))
		require.Equal(
			t,
			"on-"+second,
			h.run("docker", "exec", name, "curl", "-s", "--retry", "20", "--retry-all-errors",
				"http://"+h.serveOn(name, second)),
		)
	})
	h.step("the node can go, and the data stays", func(t *testing.T) {
		inputs["nodes"] = 1
		s.up()
		require.Equal(t, []string{name}, h.nodeNames(name))
		require.Equal(t, "precious", useClaim(name, "cat /data/file"))
		s.destroy()
		h.requireGone(name)
	})
}

func TestNodesLifecycle(t *testing.T) {
	const name = "nodes-life"
	second, third := name+"-m02", name+"-m03"
	h := newNodesHost(t)
	h.run("docker", "tag", webImage, "nodes-image:1")
	inputs := object{
		"clusterName":       name,
		"nodes":             3,
		"memory":            "2500mb",
		"kubernetesVersion": oldRelease,
		"addons":            []string{"metrics-server"},
	}
	s := h.clusterStack("life", inputs)
	s.addImage("image", "${cluster.clusterName}", object{"name": "nodes-image:1", "clusterId": "${cluster.clusterId}"})
	requireNodes := func(nodes ...string) {
		h.t.Helper()
		require.Equal(h.t, nodes, h.nodeNames(name))
		h.requireUsable(name, "cluster.local")
		for _, node := range nodes {
			require.Contains(h.t, h.nodeImages(node), "minikube.invalid/nodes-image")
			require.Equal(h.t, fmt.Sprint(2500<<20), h.inspect(node, "{{.HostConfig.Memory}}"))
		}
		require.Equal(h.t, true, h.profile(name)["Addons"].(object)["metrics-server"])
		require.Empty(h.t, s.preview())
	}

	h.step("three nodes with addons, an image, and pods that talk across them", func(t *testing.T) {
		s.up()
		requireNodes(name, second, third)
		h.serveOn(name, second)
		require.Equal(t, "on-"+third,
			h.kubectl(name, "exec", "on-"+second, "--", "wget", "-qO-", "http://"+h.serveOn(name, third)))
		require.NotEmpty(t, h.get(name, "deployment/metrics-server", ".kind", "--namespace=kube-system"))
	})
	h.step("scaling down drains a node, and spares the one with a volume's data", func(t *testing.T) {
		s.addWorkloads()
		// Unlike one of the default class, this volume is a folder of whichever node has the pod.
		s.resources["volume"] = object{
			"type":    "kubernetes:core/v1:PersistentVolume",
			"options": s.resource("claim")["options"],
			"properties": object{"spec": object{
				"storageClassName": "manual",
				"accessModes":      []string{"ReadWriteOnce"},
				"capacity":         object{"storage": "1Mi"},
				"hostPath":         object{"path": "/data/web"},
			}},
		}
		s.inputs("claim")["spec"].(object)["storageClassName"] = "manual"
		pod := s.inputs("web")["spec"].(object)["template"].(object)["spec"].(object)
		pod["nodeSelector"] = object{"kubernetes.io/hostname": third}
		s.up()
		requireIntact := s.markWorkloads(name)
		inputs["nodes"] = 2
		require.Equal(t, clusterAlone, s.preview())
		require.Contains(t, s.up(), "Draining the node "+second)
		requireNodes(name, third)
		require.Empty(t, h.run("docker", "volume", "ls", "--quiet", "--filter", "name="+second))
		inputs["nodes"] = 1
		require.Contains(t, s.upFails(), "holds the data of the volume claims default/claim")
		inputs["nodes"] = 2
		s.up()
		requireIntact()
	})
	h.step("an upgrade reaches every node", func(t *testing.T) {
		inputs["kubernetesVersion"] = newRelease
		s.up()
		require.Equal(t, 2, strings.Count(h.get(name, "nodes", ".items[*].status.nodeInfo.kubeletVersion"), newRelease))
		require.NotContains(t, fmt.Sprint(h.profile(name)["Nodes"]), oldRelease)
		require.Equal(t, "precious", s.inWeb(name, "cat /data/file"))
		requireNodes(name, third)
	})
	h.step("a node stopped by hand comes back", func(t *testing.T) {
		h.run("docker", "kill", third)
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		requireNodes(name, third)
	})
	h.step("a node deleted by hand is made anew, and scaling up adds one", func(*testing.T) {
		for _, workload := range []string{"web", "claim", "volume", "settings", "k8s"} {
			delete(s.resources, workload)
		}
		s.up()
		h.run("docker", "rm", "--force", third)
		h.run("docker", "volume", "rm", third)
		inputs["nodes"] = 3
		s.up()
		requireNodes(name, second, third)
	})
	h.step("destroy leaves no network", func(*testing.T) {
		s.destroy()
		h.requireGone(name)
	})
}

// Two of the fleet's clusters are created at once, from an empty minikube home. It is cut to three nodes.
func TestNodesFleet(t *testing.T) {
	e := newNodesHost(t).example("fleet")
	e.pulumi("config", "rm", "--path", "clusters.edge")
	e.pulumi("config", "set", "--path", "clusters.staging.nodes", "2")
	e.deploy()
	var contexts []string
	for key, want := range map[string]struct {
		nodes   int
		version string
	}{"next": {1, newRelease}, "staging": {2, oldRelease}} {
		cluster := e.fleet()[key].Context
		require.Len(t, e.nodeNames(cluster), want.nodes)
		require.Contains(t, e.kubectl(cluster, "get", "--raw", "/version"), want.version)
		e.requireAnswers(cluster, 1)
		contexts = append(contexts, cluster)
	}
	for _, key := range []string{"next", "staging"} {
		cluster := e.state("minikube:index:Cluster::" + key)
		e.requireKubeconfigWorks(cluster.text("kubeconfig"), cluster.ID)
	}
	e.remove(contexts...)
	e.requireOwnContextIntact()
}

func TestNodesStacksAtOnce(t *testing.T) {
	h := newNodesHost(t)
	names := []string{"nodes-alone", "nodes-wanted", "nodes-wanted"}
	var (
		stacks  [3]*stack
		printed [3]string
		errs    [3]error
		running sync.WaitGroup
	)
	for i, name := range names {
		stacks[i] = h.clusterStack(fmt.Sprint("stack", i), object{"clusterName": name, "memory": "2g"})
	}
	for i, s := range stacks {
		command := s.pulumiCommand("up", "--skip-preview")
		running.Go(func() { printed[i], errs[i] = output(command) })
	}
	running.Wait()

	winner, loser := 1, 2
	if errs[winner] != nil {
		winner, loser = loser, winner
	}
	require.Contains(t, printed[loser], "the name is taken")
	stacks[loser].destroy()
	for _, i := range []int{0, winner} {
		require.NoError(t, errs[i], printed[i])
		h.requireKubeconfigWorks(stacks[i].state("cluster").text("kubeconfig"), names[i])
		h.requireUsable(names[i], "cluster.local")
		stacks[i].destroy()
		h.requireGone(names[i])
	}
	h.requireOwnContextIntact()
}

func TestNodesHA(t *testing.T) {
	const name = "nodes-ha"
	h := newNodesHost(t)
	inputs := object{"clusterName": name, "ha": true, "memory": "2200mb"}
	if inLab {
		inputs["baseImage"] = "lab/ha-node:1"
	}
	s := h.clusterStack("ha", inputs)

	h.step("three control planes answer at one address", func(t *testing.T) {
		s.up()
		require.Len(t, h.nodeNames(name, "--selector=node-role.kubernetes.io/control-plane"), 3)
		require.Regexp(t, `\.254:8443$`, s.state("cluster").text("host"))
		h.requireKubeconfigWorks(s.state("cluster").text("kubeconfig"), name+"-m03")
		h.requireUsable(name, "cluster.local")
		require.Empty(t, s.preview())
	})
	h.step("the address outlives the first, and up brings that back", func(t *testing.T) {
		h.kubectl(name, "create", "configmap", "precious")
		h.run("docker", "kill", name)
		h.eventually("another control plane takes over", func() bool {
			_, err := h.try("kubectl", "--context", name, "--request-timeout=10s", "get", "configmap/precious")
			return err == nil
		})
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		h.requireUsable(name, "cluster.local")
		require.Equal(t, "ConfigMap", h.get(name, "configmap/precious", ".kind"))
	})
	h.step("destroy leaves nothing", func(*testing.T) {
		s.destroy()
		h.requireGone(name)
	})
}
