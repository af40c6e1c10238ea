//go:build e2e

package tests

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// addSnapshot saves the resource "cluster" after all that the stack has so far.
func (s *stack) addSnapshot(path string) (inputs, options object) {
	var others []string
	for name := range s.resources {
		others = append(others, "${"+name+"}")
	}
	inputs = object{"clusterId": "${cluster.clusterId}", "path": path}
	options = object{"dependsOn": others}
	s.resources["snapshot"] = object{"type": "minikube:Snapshot", "properties": inputs, "options": options}
	return inputs, options
}

func (h *host) digestOf(path string) string {
	file, err := os.Open(path)
	require.NoError(h.t, err)
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	require.NoError(h.t, err)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// listSnapshot uses the tar and LZ4 of that node's image.
func (h *host) listSnapshot(path, node string) string {
	return h.run("docker", "run", "--rm", "--network=none", "--volume", path+":/snapshot:ro", "--entrypoint=tar",
		h.inspect(node, "{{.Image}}"), "-I", "lz4", "-tf", "/snapshot")
}

// byHand is what no controller would bring to another node: a bare pod, a volume that is tied to the node, and a token.
const byHand = `
{apiVersion: v1, kind: PersistentVolume, metadata: {name: tied},
  spec: {capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce], storageClassName: tied,
  local: {path: /mnt/data}, nodeAffinity: {required: {nodeSelectorTerms:
    [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: tied},
  spec: {accessModes: [ReadWriteOnce], storageClassName: tied, resources: {requests: {storage: 1Mi}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {terminationGracePeriodSeconds: 1, nodeSelector: {team: blue},
  volumes: [{name: data, persistentVolumeClaim: {claimName: tied}}],
  containers: [{name: bare, image: "%s", imagePullPolicy: Never, command: [sleep, 1d],
    volumeMounts: [{name: data, mountPath: /data}]}]}}
---
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
  metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}}
`

func (h *host) token(cluster string) string {
	return h.kubectl(cluster, "get", "secret/token", "-o", `go-template={{.data.token | base64decode}}`)
}

func TestE2ESnapshot(t *testing.T) {
	const saved, restored = "e2e-saved", "e2e-restored"
	h, other := newHost(t), newHost(t)
	path := filepath.Join(h.folder, "cache", "dev.snapshot")
	s := h.clusterStack("save", object{"clusterName": saved, "dnsDomain": "saved.test", "subnet": "192.168.71.0/24"})
	s.addWorkloads()
	s.addRelease()
	s.addImage("image", "${cluster.clusterName}", object{"name": h.buildImage("e2e-saved-image", "saved")})
	s.up()
	s.markWorkloads(saved)
	h.markContainer(saved)
	h.kubectl(saved, "label", "node", saved, "team=blue")
	h.kubectl(saved, "apply", "--filename",
		h.write("by-hand.yaml", fmt.Sprintf(byHand, saved, s.state("image").text("ref"))))
	h.kubectl(saved, "wait", "--for=condition=Ready", "pod/bare", "--timeout=2m")
	old, oldToken, deployment := s.state("cluster"), h.token(saved), h.get(saved, "deployment/web", ".metadata.uid")

	h.step("save", func(t *testing.T) {
		booted := h.inspect(saved, "{{.State.StartedAt}}")
		_, options := s.addSnapshot(path)
		options["retainOnDelete"] = true
		s.up()
		require.Equal(t, "precious", h.kubectl(saved, "exec", "deployment/web", "--", "cat", "/data/file"))
		h.requireUsable(saved, "saved.test")
		require.Equal(t, booted, h.inspect(saved, "{{.State.StartedAt}}"))
		require.Empty(t, s.preview())

		info, err := os.Stat(path)
		require.NoError(t, err)
		outputs := s.state("snapshot").Outputs
		require.Equal(t, []any{path, h.digestOf(path), float64(info.Size()), os.FileMode(0o600)},
			[]any{outputs["path"], outputs["digest"], outputs["sizeBytes"], info.Mode()})
		listing := h.listSnapshot(path, saved)
		require.Contains(t, listing, "\nvar/lib/minikube/etcd/member/snap/db\n")
		for line := range strings.Lines(listing) {
			if !strings.HasPrefix(line, "var/lib/containerd/") {
				require.NotRegexp(t, `\.key$|\.conf$|\.pem$|kubeconfig|authorized_keys`, strings.TrimSpace(line))
			}
		}
		s.destroy()
		h.requireGone(saved)
	})

	inputs := object{"clusterName": restored, "fromSnapshot": path, "dnsDomain": "other.test"}
	r := other.clusterStack("restore", inputs)
	other.step("refusals", func(t *testing.T) {
		require.Regexp(t, `dnsDomain: is "other.test".*"saved.test"`, r.fails("preview"))
		delete(inputs, "dnsDomain")
		inputs["fromSnapshot"] = path + ".cut"
		other.run("sh", "-c", `head -c 5000000 "$1" >"$1.cut"`, "sh", path)
		require.Contains(t, r.upFails(), "is cut or altered")
		other.requireGone(restored)
	})
	other.step("restore under another name, in another home, at another address", func(t *testing.T) {
		inputs["fromSnapshot"], inputs["extraConfig"] = path, []string{"kubelet.max-pods=50"}
		r.addWorkloads()
		r.addRelease()
		r.inputs("k8s")["upsertExistingObjects"] = true
		r.up()
		require.Equal(t, "precious", other.kubectl(restored, "exec", "deployment/web", "--", "cat", "/data/file"))
		require.Equal(t, "yes", other.kubectl(restored, "exec", "bare", "--", "cat", "/data/precious"))
		require.Equal(t, deployment, other.get(restored, "deployments", ".items[*].metadata.uid"))
		require.Equal(t, restored, other.get(restored, "nodes", ".items[*].metadata.name"))
		require.Equal(t, "50", other.get(restored, "node/"+restored, ".status.capacity.pods"))
		other.requireUsable(restored, "saved.test")
		require.Contains(t,
			other.kubectl(restored, "exec", "bare", "--", "nslookup", "-type=a", "host.minikube.internal."),
			other.inspect(restored, "{{range .NetworkSettings.Networks}}{{.Gateway}}{{end}}"))
		require.NotContains(t, other.read(other.profilePath(restored, "config.json")), "skip-phases")

		// A further node would join by these.
		joining := other.run("docker", "exec", restored, "sh", "-c", `PATH=$(echo /var/lib/minikube/binaries/*):$PATH
			$(kubeadm token create --print-join-command | sed 's/ join / join phase preflight /') \
				--ignore-preflight-errors=all 2>&1`)
		require.Contains(t, joining, "Reading configuration from")

		now := r.state("cluster")
		require.NotEqual(t, old.text("clusterId"), now.text("clusterId"))
		require.NotEqual(t, old.text("clientKey"), now.text("clientKey"))
		whoAmI := func(flags ...string) error {
			_, err := other.try("kubectl", append(flags, "--server", now.text("host"), "auth", "whoami")...)
			return err
		}
		anonymous := []string{"--kubeconfig", os.DevNull, "--insecure-skip-tls-verify"}
		require.Error(t, whoAmI("--kubeconfig", other.write("old-kubeconfig", old.text("kubeconfig"))))
		require.Error(t, whoAmI(append(anonymous, "--token", oldToken)...))
		require.NoError(t, whoAmI(append(anonymous, "--token", other.token(restored))...))
	})
	other.step("the file may go", func(t *testing.T) {
		require.NoError(t, os.Remove(path))
		require.Empty(t, r.preview())
		r.inputs("settings")["data"], r.inputs("release")["values"] = object{"colour": "red"}, object{"text": "red"}
		delete(inputs, "fromSnapshot")
		require.Equal(t, "update", r.preview()["cluster"])
		r.up()
		require.Equal(t, "red", other.get(restored, "configmap/settings", ".data.colour"))
		require.Equal(t, "red", other.get(restored, "configmap/charted", ".data.text"))
		r.destroy()
		other.requireGone(restored)
	})
}

func TestLongSnapshot(t *testing.T) {
	const name = "long-snapshot"
	h := newHost(t)
	path := filepath.Join(h.folder, "dev.snapshot")
	inputs := object{
		"clusterName":       name,
		"kubernetesVersion": oldRelease,
		"loadBalancer":      true,
		"addons":            []string{"metrics-server"},
	}
	s := h.clusterStack("snapshot", inputs)
	s.up()
	requireIntact := h.markNode(name)
	h.kubectl(name, "create", "deployment", "web", "--image", webImage, "--", "sh", "-c", serveVolume)
	h.kubectl(name, "expose", "deployment", "web", "--port=80", "--type=LoadBalancer")
	h.kubectl(name, "rollout", "status", "deployment/web")
	saving, options := s.addSnapshot(path)

	h.step("a stopped cluster stays so; triggers, a new path and a lost file", func(t *testing.T) {
		inputs["running"], saving["triggers"] = false, []any{"one", object{"n": 1}}
		s.up()
		require.Equal(t, "false", h.inspect(name, "{{.State.Running}}"))
		saving["triggers"] = []any{"one", object{"n": 2}}
		require.Equal(t, steps{"snapshot": "update"}, s.preview())
		saving["path"] = path + ".moved"
		s.up()
		require.NoFileExists(t, path)
		path += ".moved"
		require.NoError(t, os.Remove(path))
		require.Equal(t, steps{"snapshot": "update"}, s.preview())
		options["retainOnDelete"] = true
		s.up()
		require.Equal(t, h.digestOf(path), s.state("snapshot").text("digest"))
		delete(s.resources, "snapshot")
	})
	var first string
	h.step("a replacement from the file, under the same name, with an upgrade and another network", func(t *testing.T) {
		first = s.clusterID()
		delete(inputs, "running")
		delete(inputs, "addons")
		inputs["fromSnapshot"], inputs["kubernetesVersion"], inputs["subnet"] = path, newRelease, "192.168.72.0/24"
		s.up()
		require.NotEqual(t, first, s.clusterID())
		requireIntact()
		h.requireUsable(name, "cluster.local")
		require.Equal(t, newRelease, h.get(name, "node/"+name, ".status.nodeInfo.kubeletVersion"))
		h.eventually("the Service has an address of the new network",
			func() bool { return strings.HasPrefix(h.balanced(name, "web"), "192.168.72.") })
		require.Contains(t, h.awaitPage("http://"+h.balanced(name, "web")), "web-")
		require.Equal(t, true, h.profile(name)["Addons"].(object)["metrics-server"])
		h.minikube(name, "addons", "disable", "metrics-server")
		require.Empty(t, h.get(name, "deployment/metrics-server", ".kind", "--namespace=kube-system"))
		require.Empty(t, s.preview())
	})
	h.step("what a replacement has set aside", func(t *testing.T) {
		first = s.clusterID()
		s.resource("cluster")["options"] = object{"retainOnDelete": true}
		s.up()
		delete(inputs, "fromSnapshot")
		inputs["dnsDomain"], inputs["running"] = "empty.test", false
		s.up()

		const again = "long-again"
		restoring := object{
			"clusterName":  again,
			"fromSnapshot": filepath.Join(h.home, "set-aside", name+"-"+first[:12]),
		}
		r := h.clusterStack("again", restoring)
		r.up()
		require.Equal(t, "yes", h.get(again, "configmap/precious", ".data.kept"))
		require.Equal(t, "yes\nyes", h.run("docker", "exec", again, "cat", "/var/precious", "/mnt/data/precious"))
		require.Equal(t, "1", h.get(again, "deployment/web", ".status.readyReplicas"))
		require.Empty(t, h.get(again, "service/web", ".status.loadBalancer.ingress"))
		require.Len(t, h.keptVolumes(name), 1)

		for _, running := range []bool{false, true} {
			restoring["running"] = running
			r.up()
		}
		h.requireUsable(again, "cluster.local")
		h.requireOrdinary(again)
		r.destroy()
		h.requireGone(again)
	})
}

func TestLongCIExample(t *testing.T) {
	var path string
	var deployments []string
	for range 2 {
		h := newHost(t)
		e := h.example("ci")
		if path == "" {
			path = filepath.Join(h.folder, "cluster.snapshot")
		}
		e.pulumi("config", "set-all", "--plaintext", "snapshot="+path, "--secret", "snapshotPassphrase=sesame")
		require.Equal(t, map[string]int{"create": 5}, e.perform("up"),
			"the stack, the cluster, the provider, the Deployment and the snapshot")
		cluster := e.pulumi("stack", "output", "clusterName")
		require.Len(t, h.answers(cluster), 2)
		deployments = append(deployments, h.get(cluster, "deployments", ".items[*].metadata.uid"))
		e.remove(cluster)
		require.FileExists(t, path)
	}
	require.Equal(t, deployments[0], deployments[1])
}

func (h *host) smallDisk(name, size string) string {
	folder := filepath.Join(h.folder, name)
	require.NoError(h.t, os.Mkdir(folder, 0o755))
	h.run("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", folder)
	h.t.Cleanup(func() { _, _ = h.try("umount", "--lazy", folder) })
	return folder
}

func TestFaultsSnapshot(t *testing.T) {
	const name, restored = "faults-snapshot", "faults-restored"
	if os.Geteuid() != 0 {
		t.Skip("mounting a small tmpfs takes root")
	}
	h := newHost(t)
	folder := filepath.Join(h.folder, "snapshots")
	path := filepath.Join(folder, "dev.snapshot")
	s := h.clusterStack("save", object{"clusterName": name})
	s.up()
	requireIntact := h.markData(name)
	saving, options := s.addSnapshot(path)
	s.up()
	requireOnly := func(digest string) {
		require.Equal(h.t, "dev.snapshot", h.run("ls", "-A", folder))
		require.Equal(h.t, digest, h.digestOf(path))
	}

	for i, f := range append(killingFaults, processFaults[4]) {
		points := []string{
			"Writing the snapshot", "Writing the snapshot",
			"Stopping the cluster's pods", "Starting the cluster's pods again",
		}
		point := points[i]
		h.step(f.name+" in save at "+point, func(t *testing.T) {
			before := h.digestOf(path)
			saving["triggers"] = []int{i}
			f.cause += "|is not running"
			s.interrupt(f, name, point, "up")
			if i < 3 {
				require.Equal(t, before, h.digestOf(path))
			}
			s.up()
			requireOnly(s.state("snapshot").text("digest"))
			requireIntact()
			require.Empty(t, h.run("docker", "images", "--quiet", "minikube.invalid/packing"))
		})
	}
	h.step("a full disk in save", func(t *testing.T) {
		small := h.smallDisk("for-the-file", "8m")
		saving["path"] = filepath.Join(small, "dev.snapshot")
		require.Regexp(t, "(?i)no space left on device", s.upFails())
		require.Empty(t, h.run("ls", "-A", small))
		h.requireUsable(name, "cluster.local")
		require.Empty(t, h.run("docker", "ps", "--all", "--quiet", "--filter", "name="+name+"_task"))
		saving["path"], options["retainOnDelete"] = path, true
		s.up()
		requireOnly(s.state("snapshot").text("digest"))
		s.destroy()
		h.requireGone(name)
	})

	r := h.clusterStack("restore", object{"clusterName": restored, "fromSnapshot": path})
	requireRestored := func() {
		r.up()
		require.Equal(h.t, "yes", h.get(restored, "configmap/precious", ".data.kept"))
		h.requireUsable(restored, "cluster.local")
		r.destroy()
		h.requireGone(restored)
	}
	for i, f := range append(killingFaults, processFaults[1]) {
		points := []string{
			"Unpacking the snapshot", "Giving the node the snapshot's data",
			"Verifying Kubernetes", "Booting up control plane",
		}
		point := points[i]
		h.step(f.name+" in restore at "+point, func(*testing.T) {
			r.interrupt(f, restored, point, "up")
			requireRestored()
		})
	}
	h.step("a full disk in restore", func(t *testing.T) {
		onSmallDisk := "--opt type=none --opt o=bind --opt device=" + h.smallDisk("for-the-volume", "300m")
		r.extraEnv = []string{h.dockerShim(`"volume create ` + restored + ` "*) set -- "$@" ` + onSmallDisk + ` ;;`)}
		require.Regexp(t, "(?s)unpacking the snapshot.*No space left on device", r.upFails())
		r.destroy()
		h.requireGone(restored)
		r.extraEnv = nil
		requireRestored()
	})
}
