//go:build e2e

package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// addRelease adds a Helm release, as the recipe has it, of a chart with one ConfigMap.
func (s *stack) addRelease() {
	s.write("chart/templates/map.yaml",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: charted}, data: {from: helm, text: "{{ .Values.text }}"}}`)
	chart := filepath.Dir(s.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 0.1.0\n"))
	s.resources["release"] = object{
		"type": "kubernetes:helm.sh/v3:Release", "properties": object{"name": "release", "chart": chart},
		"options": object{"provider": "${k8s}", "deletedWith": "${cluster}"},
	}
}

func (h *host) markNode(cluster string) (requireIntact func()) {
	requireData, requireFile := h.markData(cluster), h.markContainer(cluster)
	return func() {
		h.t.Helper()
		requireData()
		requireFile()
	}
}

// markContainer writes a file outside the node's volume, where many put a hostPath volume.
func (h *host) markContainer(cluster string) (requireIntact func()) {
	h.run("docker", "exec", cluster, "sh", "-c",
		"mkdir -p /mnt/data && echo yes >/mnt/data/precious && chown 1234 /mnt/data/precious")
	return func() {
		h.t.Helper()
		require.Equal(h.t, "yes\n1234",
			h.run("docker", "exec", cluster, "sh", "-c", "cat /mnt/data/precious; stat -c %u /mnt/data/precious"))
	}
}

func (h *host) keptVolumes(cluster string) []string {
	return strings.Fields(h.run("docker", "volume", "ls", "--quiet", "--filter", "name="+cluster+"_kept_"))
}

// inVolume reads a file of a node's /var from its volume alone.
func (h *host) inVolume(volume, file string) string {
	h.t.Helper()
	return h.run("docker", "run", "--rm", "--network=none", "--volume", volume+":/volume:ro", "--entrypoint=cat",
		webImage, "/volume/"+file)
}

func (s *stack) clusterID() string { return s.state("cluster").text("clusterId") }

func TestE2ECoreReplacement(t *testing.T) {
	const name = "e2e-replace"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("replace", inputs)
	s.addWorkloads()
	s.addRelease()
	s.addImage("image", "${cluster.clusterName}", object{"name": webImage})
	s.up()
	requireNode, requireWorkloads, first := h.markNode(name), s.markWorkloads(name), s.state("cluster")
	tag := first.text("clusterId")[:12]

	h.step("the preview says that the data goes, and why", func(t *testing.T) {
		inputs["dnsDomain"] = "second.test"
		require.Regexp(t, `The change of dnsDomain replaces the cluster "e2e-replace". Its data will be erased`,
			s.pulumi("preview"))
	})
	h.step("a successor that can't be built is taken back", func(t *testing.T) {
		inputs["baseImage"] = "localhost:1/mistyped:1"
		require.Contains(t, s.upFails(), "The replacement was taken back")
		h.requireDNSStays(name)
		h.requireUsable(name, "cluster.local")
		requireWorkloads()
		requireNode()
		require.Empty(t, h.keptVolumes(name))
		delete(inputs, "baseImage")
		delete(inputs, "dnsDomain")
		require.Equal(t, first, s.state("cluster"))
		require.Empty(t, s.preview())
		h.requireKubeconfigWorks(first.text("kubeconfig"), name)
	})
	h.step("retainOnDelete keeps the old cluster, and workloads, releases and images follow", func(t *testing.T) {
		s.resource("cluster")["options"] = object{"retainOnDelete": true}
		s.up()
		inputs["dnsDomain"] = "second.test"
		require.Contains(t, s.up(), "It can be imported as "+name+"@"+tag)
		h.requireUsable(name, "second.test")
		require.Empty(t, s.inWeb(name, "ls /data"))
		require.Equal(t, "helm", h.get(name, "configmap/charted", ".data.from"))
		require.Contains(t, h.nodeImages(name), "minikube.invalid/")
		require.Equal(t, "yes", h.inVolume(name+"_kept_"+tag, "precious"))
		require.Empty(t, s.preview("--refresh"))
		delete(s.resource("cluster"), "options")
		s.up()
	})
	h.step("a forced replacement works, and Pulumi's delete erases the old data", func(t *testing.T) {
		h.markData(name)
		second := s.state("cluster")
		s.up("--replace", second.URN)
		require.NotEqual(t, second.text("clusterId"), s.clusterID())
		require.Empty(t, h.get(name, "configmap/precious", ".kind"))
		require.Equal(t, "green", h.get(name, "configmap/settings", ".data.colour"))
		require.Equal(t, []string{name + "_kept_" + tag}, h.keptVolumes(name))
	})
	h.step("what was kept can be imported and used again", func(t *testing.T) {
		again := h.newStack("again")
		again.pulumi("import", "minikube:index:Cluster", "cluster", name+"@"+tag, "--protect=false",
			"--generate-code=false", "--skip-preview")
		imported := again.state("cluster").Inputs
		delete(imported, "__internal")
		again.resources["cluster"] = object{"type": "minikube:Cluster", "properties": imported}
		require.Contains(t, again.upFails(), "needs its name back")
		h.requireUsable(name, "second.test")

		s.destroy()
		require.Equal(t, clusterAlone, again.preview())
		again.up()
		require.Equal(t, first.text("clusterId"), again.clusterID())
		requireWorkloads()
		requireNode()
		again.destroy()
		h.requireGone(name)
		h.requireOwnContextIntact()
	})
}

func TestFaultsSafeguards(t *testing.T) {
	const name, renamed = "faults-guard", "faults-renamed"
	h := newHost(t)
	inputs := object{"clusterName": name, "cni": "bridge"}
	s := h.clusterStack("guards", inputs)
	s.addWorkloads()
	guarded := s.resource("settings")["options"].(object)
	guarded["protect"] = true
	s.up()

	h.step("a protected workload keeps its cluster's data", func(t *testing.T) {
		h.markData(name)
		tag := s.clusterID()[:12]
		inputs["dnsDomain"] = "second.test"
		require.Contains(t, s.upFails(), "protect")
		require.Equal(t, "yes", h.inVolume(name+"_kept_"+tag, "precious"))
		s.pulumi("refresh", "--skip-preview")
		require.Equal(t, "yes", h.inVolume(name+"_kept_"+tag, "precious"))
		s.pulumi("state", "unprotect", "--all")
		s.resources = object{"cluster": s.resources["cluster"]}
		s.up()
		require.Empty(t, h.keptVolumes(name))
	})
	for way, force := range map[string]func(){
		"a taint": func() { s.pulumi("state", "taint", s.state("cluster").URN) },
		"replaceOnChanges": func() {
			inputs["waitTimeout"] = "7m"
			s.resource("cluster")["options"] = object{"replaceOnChanges": []string{"waitTimeout"}}
		},
	} {
		h.step(way+" replaces", func(t *testing.T) {
			h.markData(name)
			force()
			require.Regexp(t, "^replace", s.preview()["cluster"])
			require.Regexp(t, "data (is|will be) erased", s.pulumi("preview"))
			s.up()
			require.Empty(t, h.get(name, "configmap/precious", ".kind"))
			require.Empty(t, h.keptVolumes(name))
		})
	}
	h.step("a rename that fails starts the old cluster again", func(t *testing.T) {
		requireIntact, before := h.markData(name), s.clusterID()
		inputs["clusterName"], inputs["extraConfig"] = renamed, []string{"apiserver.no-such-flag=1"}
		require.Contains(t, s.upFails(), "The replacement was taken back")
		requireIntact()
		require.Equal(t, before, s.clusterID())
		h.requireGone(renamed)
		delete(inputs, "extraConfig")
	})
	h.step("retainOnDelete keeps a renamed cluster as an ordinary profile", func(t *testing.T) {
		inputs["clusterName"], s.resource("cluster")["options"] = name, object{"retainOnDelete": true}
		s.up()
		inputs["clusterName"] = renamed
		s.up()
		require.Equal(t, "exited", h.inspect(name, "{{.State.Status}}"))
		require.Equal(t, "yes", h.inVolume(name, "precious"))
		h.minikube(name, "delete")
		h.requireGone(name)
		delete(s.resource("cluster"), "options")
		s.up()
	})
	h.step("a new home takes the same name, and a new image follows it there", func(t *testing.T) {
		old := h.home
		h.home = filepath.Join(h.folder, "other", ".minikube")
		h.makeHome()
		s.pulumi("config", "set", "minikube:minikubeHome", h.home)
		require.Equal(t, "replace minikubeHome", s.preview()["cluster"])
		s.up()
		h.requireUsable(renamed, "second.test")
		require.NoDirExists(t, filepath.Join(old, "profiles", renamed))
		require.Empty(t, h.keptVolumes(renamed))

		s.pulumi("config", "rm", "minikube:minikubeHome")
		s.addImage("image", "${cluster.clusterName}", object{"name": webImage})
		s.resources["pool"] = object{
			"type":       "minikube:NodePool",
			"properties": object{"clusterName": "${cluster.clusterName}", "nodeCount": 0},
		}
		require.Contains(t, s.upFails("--continue-on-error"), "does not support more nodes", "it has found the cluster")
		require.Contains(t, h.nodeImages(renamed), "minikube.invalid/")
		s.destroy()
		h.requireGone(renamed)
	})
}

// Each kill is followed by the old inputs, so the same cluster must come through them all.
func TestFaultsInReplacement(t *testing.T) {
	const name = "faults-replace"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("replace", inputs)
	s.up()
	requireIntact, id := h.markNode(name), s.clusterID()

	h.step("plugin killed between stopping the kubelet and the pods", func(t *testing.T) {
		kubelet := func() string {
			return h.run("docker", "exec", name, "sh", "-c", "systemctl is-active kubelet || true")
		}
		s.extraEnv = []string{s.dockerShim(`*"crictl stop"*) while kill -0 $PPID; do sleep 0.1; done; exit 1 ;;`)}
		inputs["dnsDomain"] = "second.test"
		s.interrupt(fault{cause: pluginKilled.cause, strike: func(s *stack, cluster string, cli int) func() {
			h.eventually("the kubelet has stopped", func() bool { return kubelet() == "inactive" })
			return pluginKilled.strike(s, cluster, cli)
		}}, name, "Stopping the cluster", "up")
		s.extraEnv = nil
		delete(inputs, "dnsDomain")
		require.Equal(t, "True", h.get(name, "node/"+name, `.status.conditions[?(@.type=="Ready")].status`),
			"the fault came too late")
		s.up()
		require.Equal(t, "active", kubelet())
		h.requireUsable(name, "cluster.local")
		requireIntact()
	})
	for i, point := range []string{
		"Stopping the cluster", "Saving the files of the node", "Moving the data of the node",
		"Running docker volume rm",
		"Creating docker container", "Waiting, because",
	} {
		f := killingFaults[i%len(killingFaults)]
		h.step(fmt.Sprintf("%s at %s", f.name, point), func(t *testing.T) {
			inputs["dnsDomain"] = "second.test"
			s.interrupt(f, name, point, "up")
			delete(inputs, "dnsDomain")
			require.Equal(t, clusterAlone, s.preview())
			s.up()
			require.Equal(t, id, s.clusterID())
			requireIntact()
		})
	}
	h.step("plugin killed while a failed one is taken back, by copying", func(t *testing.T) {
		s.extraEnv = []string{s.dockerShim(`*target=/folder*) exit 125 ;;`)}
		inputs["dnsDomain"], inputs["baseImage"] = "second.test", "localhost:1/mistyped:1"
		s.interrupt(pluginKilled, name, "Moving the data of the node "+name+" back", "up")
		delete(inputs, "dnsDomain")
		delete(inputs, "baseImage")
		require.Contains(t, s.up(), "Copying the data")
		s.extraEnv = nil
		require.Equal(t, id, s.clusterID())
		requireIntact()
	})
	h.step("a successor that was built before the kill keeps what was put on it", func(t *testing.T) {
		inputs["dnsDomain"] = "second.test"
		s.interrupt(pluginKilled, name, "Waiting, because", "up")
		h.run("docker", "exec", name, "sh", "-c", "echo since >/var/since")
		require.Equal(t, "yes", h.inVolume(name+"_kept_"+id[:12], "precious"))
		s.up()
		require.Equal(t, "since", h.run("docker", "exec", name, "cat", "/var/since"))
		require.NotEqual(t, id, s.clusterID())
		require.Empty(t, s.preview("--refresh"))
		require.Empty(t, h.keptVolumes(name))
	})
	h.step("destroy after a kill leaves neither cluster", func(*testing.T) {
		delete(inputs, "dnsDomain")
		s.interrupt(pluginKilled, name, "Creating docker container", "up")
		s.destroy()
		h.requireGone(name)
	})
}
