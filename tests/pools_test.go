//go:build e2e

package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// poolStack has the resource "cluster", and pools on it.
type poolStack struct {
	*stack
	cluster string
}

func newPoolStack(t *testing.T, inputs object) poolStack {
	return poolStack{newNodesHost(t).clusterStack("pools", inputs), inputs["clusterName"].(string)}
}

func (s poolStack) addPool(name string, properties object) object {
	properties["clusterId"], properties["name"] = "${cluster.clusterId}", name
	s.resources[name] = object{"type": "minikube:NodePool", "properties": properties}
	return properties
}

func (s poolStack) nodesOf(pool string) []string {
	return s.nodeNames(s.cluster, "--selector=minikube.pulumi.com/pool="+pool)
}

// taintsOf returns the keys of the taints on a pool's first node.
func (s poolStack) taintsOf(pool string) string {
	return s.get(s.cluster, "node/"+s.nodesOf(pool)[0], ".spec.taints[*].key")
}

func TestNodesPoolChanges(t *testing.T) {
	const name = "nodes-pools"
	inputs := object{"clusterName": name, "memory": "2500mb", "kubernetesVersion": oldRelease}
	s := newPoolStack(t, inputs)
	h := s.host
	batch := s.addPool("batch", object{
		"memory": "1g", "labels": object{"workload": "batch", "node-role.kubernetes.io/batch": ""},
		"taints": []object{{"key": "dedicated", "value": "batch", "effect": "NoSchedule"}},
	})
	general := s.addPool("general", object{"nodeCount": 0})

	h.step("a pool's node is tainted before any pod can get there", func(t *testing.T) {
		pools := s.resources
		s.resources = object{"cluster": pools["cluster"]}
		s.up()
		// It tolerates nothing, and would take the node at its first untainted moment.
		h.kubectl(name, "run", "eager", "--image", webImage, "--overrides",
			`{"spec":{"nodeSelector":{"workload":"batch"}}}`)
		s.resources, general["nodeCount"] = pools, 1
		s.up()
		require.Empty(t, h.get(name, "pod/eager", ".spec.nodeName"))
		h.kubectl(name, "delete", "pod/eager")
		require.Equal(t, "dedicated", s.taintsOf("batch"))
		require.Equal(t, fmt.Sprint(1<<30), h.inspect(s.nodesOf("batch")[0], "{{.HostConfig.Memory}}"))
		require.Equal(t, fmt.Sprint(2500<<20), h.inspect(s.nodesOf("general")[0], "{{.HostConfig.Memory}}"))
		require.Len(t, s.state("cluster").Outputs["nodeList"], 1)
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("labels, taints and counts change in place", func(t *testing.T) {
		node, leaving := s.nodesOf("batch")[0], s.nodesOf("general")[0]
		h.kubectl(name, "label", "node", node, "theirs=yes")
		h.serveOn(name, leaving)
		batch["labels"], batch["taints"], general["nodeCount"] = object{
			"tier": "two",
		}, []object{
			{"key": "gpu", "effect": "noexecute"},
		}, 0
		require.Equal(t, steps{"batch": "update", "general": "update"}, s.preview())
		require.Contains(t, s.up(), "Draining the node "+leaving)
		require.Empty(t, h.get(name, "pod/on-"+leaving, ".kind"))
		require.Equal(t, []string{node}, h.nodeNames(name, "--selector=tier=two,theirs=yes,!workload"))
		require.Equal(t, "gpu", s.taintsOf("batch"))
		require.Equal(t, []string{name, node}, h.nodeNames(name))
	})
	h.step("the cluster's own nodes come and go beside a pool", func(t *testing.T) {
		pooled := s.nodesOf("batch")
		for _, count := range []int{2, 1} {
			inputs["nodes"] = count
			require.Equal(t, clusterAlone, s.preview())
			s.up()
			require.Len(t, h.nodeNames(name), count+1)
			require.Equal(t, pooled, s.nodesOf("batch"))
		}
	})
	h.step("a pool follows a stop, a start and an upgrade", func(t *testing.T) {
		inputs["running"] = false
		s.up()
		require.Empty(t, h.run("docker", "ps", "--quiet", "--filter", "name="+name))
		require.Empty(t, s.preview())
		inputs["running"], inputs["kubernetesVersion"] = true, newRelease
		s.up()
		require.Len(t, h.nodeNames(name, "--selector=tier=two,theirs=yes"), 1)
		require.Equal(t, "gpu", s.taintsOf("batch"))
		require.Contains(t, h.get(name, "node/"+s.nodesOf("batch")[0], ".status.nodeInfo.kubeletVersion"), newRelease)
	})
	h.step("destroy removes the pools and the cluster", func(*testing.T) {
		s.destroy()
		h.requireGone(name)
	})
}

func TestNodesPoolRebuilds(t *testing.T) {
	const name = "nodes-rebuilt"
	inputs := object{"clusterName": name, "memory": "2500mb"}
	s := newPoolStack(t, inputs)
	h := s.host
	batch := s.addPool(
		"batch",
		object{
			"memory": "1g",
			"labels": object{"tier": "two"},
			"taints": []object{{"key": "gpu", "effect": "NoExecute"}},
		},
	)
	s.addPool("empty", object{"nodeCount": 0})
	s.up()

	for _, command := range []string{"kill", "rm --force"} {
		h.step("docker "+command+" on a node is the pool's drift alone, and heals", func(t *testing.T) {
			h.run("docker", append(strings.Fields(command), s.nodesOf("batch")[0])...)
			require.Equal(t, steps{"batch": "update"}, s.preview())
			s.up()
			require.Len(t, h.nodeNames(name), 2)
			require.Equal(t, "running", h.inspect(s.nodesOf("batch")[0], "{{.State.Status}}"))
			require.Equal(t, "gpu", s.taintsOf("batch"))
			require.Empty(t, s.preview())
		})
	}
	h.step("a pool can be imported", func(t *testing.T) {
		adopter := h.newStack("adopter")
		adopter.pulumi("import", "minikube:index:NodePool", "batch", name+"/batch", "--protect=false",
			"--generate-code=false", "--skip-preview")
		imported := adopter.state("batch").Inputs
		delete(imported, "__internal")
		require.Subset(t, imported, object{"memory": 1024.0, "nodeCount": 1.0, "labels": object{"tier": "two"}})
		adopter.resources["batch"] = object{"type": "minikube:NodePool", "properties": imported}
		require.Empty(t, adopter.preview())
	})
	h.step("a disruption budget keeps a node, which takes pods again", func(t *testing.T) {
		node := s.nodesOf("batch")[0]
		h.kubectl(
			name,
			"run",
			"guarded",
			"--image",
			webImage,
			"--overrides",
			fmt.Sprintf(
				`{"spec":{"nodeName":%q,"terminationGracePeriodSeconds":1,"tolerations":[{"operator":"Exists"}]}}`,
				node,
			),
		)
		h.kubectl(name, "create", "poddisruptionbudget", "guard", "--selector=run=guarded", "--min-available=1")
		h.eventually("the budget counts the pod",
			func() bool { return h.get(name, "poddisruptionbudget/guard", ".status.currentHealthy") == "1" })
		// The drain goes on for the cluster's waitTimeout.
		inputs["waitTimeout"], batch["nodeCount"] = "15s", 0
		require.Contains(t, s.upFails(), "a PodDisruptionBudget may forbid it")
		require.Equal(t, "Running", h.get(name, "pod/guarded", ".status.phase"))
		require.Equal(t, "gpu", s.taintsOf("batch"))
		require.Empty(t, h.get(name, "node/"+node, ".spec.unschedulable"))
		h.kubectl(name, "delete", "poddisruptionbudget/guard")
		delete(inputs, "waitTimeout")
		batch["nodeCount"] = 1
		s.up()
		require.Empty(t, s.preview())
	})
	h.step("a pool follows a replacement", func(t *testing.T) {
		inputs["memory"], inputs["dnsDomain"] = "2600mb", "second.test"
		require.Equal(t,
			steps{"cluster": "replace dnsDomain", "batch": "replace clusterId", "empty": "replace clusterId"},
			s.preview())
		s.up()
		require.Equal(t, fmt.Sprint(2600<<20), h.inspect(name, "{{.HostConfig.Memory}}"))
		require.Equal(t, "gpu", s.taintsOf("batch"))
		require.Empty(t, s.preview())
	})
	h.step("an image reaches a pool's node", func(t *testing.T) {
		h.run("docker", "tag", webImage, "pool-image:1")
		s.addImage("image", "${cluster.clusterName}", object{"name": "pool-image:1"})
		s.up()
		require.Contains(t, h.nodeImages(s.nodesOf("batch")[0]), "minikube.invalid/pool-image")
	})
	h.step("destroy removes the pools and the cluster", func(*testing.T) {
		s.destroy()
		h.requireGone(name)
	})
}

func TestNodesPoolExample(t *testing.T) {
	e := newNodesHost(t).example("node-pool")
	e.deploy()
	cluster := e.pulumi("stack", "output", "clusterName")
	e.requireAnswers(cluster, 1)
	require.Equal(t, cluster+"-m02", e.get(cluster, "pods", ".items[*].spec.nodeName", "--selector=app=web"))
	e.remove(cluster)
}

func TestNodesKeepTheirData(t *testing.T) {
	const name, node = "nodes-keep", "nodes-keep-m02"
	s := newPoolStack(t, object{"clusterName": name, "memory": "2500mb"})
	h := s.host
	s.inputs("cluster")["mounts"] = []object{mount(h.write("shared", "with all nodes"), "/src/shared")}
	s.up()
	batch := s.addPool("batch", object{"memory": "1g"})
	requireData := func() {
		h.t.Helper()
		require.Equal(h.t, "with all nodes", h.run("docker", "exec", node, "cat", "/src/shared"))
		require.Equal(h.t, "yes", h.run("docker", "exec", node, "cat", "/data/precious"))
		require.Empty(h.t, s.preview())
	}

	h.step("a node that had joined when the plugin was killed stays", func(*testing.T) {
		s.interrupt(pluginKilled, name, "Verifying Kubernetes", "up")
		h.run("docker", "exec", node, "sh", "-c", "echo yes >/data/precious && sync")
		s.up()
		requireData()
	})
	h.step("and so does that of a pool that is renamed", func(t *testing.T) {
		batch["name"] = "renamed"
		require.Equal(t, steps{"batch": "update"}, s.preview())
		s.up()
		require.Equal(t, []string{node}, s.nodesOf("renamed"))
		requireData()
	})
	h.step("a claim is saved and reset under a pod on the further node", func(t *testing.T) {
		h.kubectl(name, "cordon", name)
		h.run("docker", "exec", node, "mkdir", "-p", "/data/logs")
		d := h.newDatabase(name, 0, "/data/logs")
		d.sh("echo saved | tee /data/rows >/logs/log")
		d.save("data-db-0", "logs")
		d.up()
		d.sh("echo later | tee /data/rows >/logs/log")
		d.reset("${seed.path}")
		d.up()
		require.Equal(t, "saved\nsaved", d.sh("cat /data/rows /logs/log"))
		require.Equal(t, node, h.get(name, "pod/db-0", ".spec.nodeName"))
		d.destroy()
	})
	s.destroy()
	h.requireGone(name)
}

// TestNodesMountsClaimsAndIngress keeps the workload on the second node, while Traefik and the claims' folder are on
// the first.
func TestNodesMountsClaimsAndIngress(t *testing.T) {
	const name, worker = "nodes-features", "nodes-features-m02"
	s := newPoolStack(
		t,
		object{"clusterName": name, "memory": "1900mb", "loadBalancerRange": "192.168.60.3-192.168.60.9"},
	)
	h := s.host
	source := h.write("src/page", "from the host")
	s.inputs("cluster")["mounts"] = []object{mount(filepath.Dir(source), "/src")}
	s.addPool("work", object{"memory": "1g"})
	s.addWorkloads()
	pod := s.inputs("web")["spec"].(object)["template"].(object)["spec"].(object)
	pod["nodeSelector"] = object{"minikube.pulumi.com/pool": "${work.name}"}
	pod["volumes"] = append(pod["volumes"].([]object), object{"name": "src", "hostPath": object{"path": "/src"}})
	web := pod["containers"].([]object)[0]
	web["volumeMounts"] = append(web["volumeMounts"].([]object), object{"name": "src", "mountPath": "/src"})
	s.addService("shop", object{})
	s.addForward("shop", "http")
	s.resources["edge"] = object{
		"type":       "minikube:IngressController",
		"properties": object{"clusterId": "${cluster.clusterId}", "domain": "shop.localhost"},
	}
	s.addSite()
	s.up()
	require.Equal(t, worker, h.get(name, "pods", ".items[*].spec.nodeName", "--selector=app=web"))

	h.step("a Forward and an Ingress reach the pod", func(t *testing.T) {
		h.awaitPage(s.url("shop"))
		e := s.edge("edge")
		h.eventually("the Ingress is served", func() bool { return strings.HasPrefix(e.ask("", "/", nil), "web-") })
		require.Empty(t, s.preview())
	})
	h.step("the pod reads and writes the host's folder", func(t *testing.T) {
		s.inWeb(name, "install -m 644 /src/page /src/copy")
		require.Equal(t, "from the host", h.read(filepath.Join(filepath.Dir(source), "copy")))
	})
	h.step("its claim is saved and reset", func(t *testing.T) {
		s.inWeb(name, "echo saved >/data/file")
		data := h.newStack("data")
		data.resources["seed"] = object{"type": "minikube:Snapshot", "properties": object{
			"clusterName": name, "path": "seed.snapshot", "claims": []string{"claim"},
		}}
		data.up()
		s.inWeb(name, "echo spoilt >/data/file")
		data.resources["reset"] = object{
			"type": "minikube:Restore", "properties": object{"clusterName": name, "path": "${seed.path}"},
		}
		data.up()
		require.Equal(t, "saved", s.inWeb(name, "cat /data/file"))
	})
	h.step("the second node stays out of the load balancer's range", func(t *testing.T) {
		require.Equal(
			t,
			"192.168.60.127",
			h.inspect(worker, "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"),
		)
	})
	s.destroy()
	h.requireGone(name)
}
