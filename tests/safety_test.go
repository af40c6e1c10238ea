//go:build e2e

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// nodePaths lie in the node's memory, in its container, and where a snapshot takes nothing of the system.
var nodePaths = []string{"/tmp/data", "/srv/app/data", "/etc/app", "/var/log/app", "/tmp/shared"}

// addKeeper adds a Deployment that writes to the node's paths, to the last through a subPath. It needs addWorkloads.
func (s *stack) addKeeper(name, image string, paths ...string) {
	var volumes, mounts []object
	for i, path := range paths {
		volumes = append(volumes,
			object{"name": fmt.Sprint("v", i), "hostPath": object{"path": path, "type": "DirectoryOrCreate"}})
		mounts = append(mounts, object{"name": fmt.Sprint("v", i), "mountPath": fmt.Sprint("/kept/", i)})
	}
	mounts[len(mounts)-1]["subPath"] = "part"
	labels := object{"app": name}
	s.resources[name] = object{
		"type": "kubernetes:apps/v1:Deployment", "options": object{"provider": "${k8s}", "deletedWith": "${cluster}"},
		"properties": object{"metadata": object{"name": name}, "spec": object{
			"selector": object{"matchLabels": labels},
			"template": object{"metadata": object{"labels": labels}, "spec": object{
				"terminationGracePeriodSeconds": 12,
				"volumes":                       volumes,
				"containers": []object{
					{"name": name, "image": image, "command": []string{"sleep", "1d"}, "volumeMounts": mounts},
				},
			}},
		}},
	}
}

// markKeeper has the pod write to each of its paths, and returns a check of the content, the owners and the modes.
func (h *host) markKeeper(cluster, text string) (requireIntact func()) {
	inPod := func(script string) (printed string) {
		h.eventually("the keeper runs", func() bool {
			var err error
			printed, err = h.try("kubectl", "--context", cluster, "exec", "deployment/keeper", "--", "sh", "-c", script,
				"sh", text)
			return err == nil
		})
		return printed
	}
	inPod(`for d in /kept/*; do echo "$1" >$d/file; chown 1234:56 $d $d/file; chmod 750 $d; chmod 640 $d/file; done`)
	return func() {
		h.t.Helper()
		require.Equal(h.t, strings.TrimSpace(strings.Repeat(text+" 1234:56:750 1234:56:640\n", len(nodePaths))),
			inPod(`for d in /kept/*; do echo $(cat $d/file; stat -c %u:%g:%a $d $d/file); done`))
	}
}

// One program, with its own snapshot as an optional origin, loses nothing.
func TestE2ENothingIsLost(t *testing.T) {
	h := newHost(t)
	path := filepath.Join(h.folder, "dev.snapshot")
	inputs := object{
		"fromSnapshot":         path,
		"fromSnapshotOptional": true,
		"files":                []object{{"path": "/etc/app/secret", "content": "never-saved"}},
	}
	s := h.clusterStack("safety", inputs)
	s.addWorkloads()
	s.inputs("k8s")["upsertExistingObjects"] = true
	s.addKeeper("keeper", webImage, nodePaths...)
	require.Contains(t, s.up(), "the cluster starts empty")
	name := s.state("cluster").text("clusterName")
	requireIntact := h.markKeeper(name, "first")

	h.step("another checkout gets its own cluster, and is refused this one", func(t *testing.T) {
		twin := &stack{
			host:     h,
			project:  filepath.Join(h.folder, "twin", "safety"),
			extraEnv: []string{"PULUMI_BACKEND_URL=file://" + h.folder + "/twin"},
		}
		program := func(properties string) {
			h.write(
				"twin/safety/Pulumi.yaml",
				"{name: safety, runtime: yaml, "+
					"resources: {cluster: {type: 'minikube:Cluster', properties: "+properties+"}}}",
			)
		}
		program("{}")
		twin.pulumi("stack", "init", "test")
		previewed := twin.pulumi("preview", "--diff")
		require.Regexp(t, `"cluster-[0-9a-f]{8}"`, previewed)
		require.NotContains(t, previewed, name)
		program("{clusterName: " + name + "}")
		require.Contains(t, twin.upFails(), "the name is taken")
		twin.destroy()
		requireIntact()
	})
	h.step("pods' data outlives a crash of the node", func(*testing.T) {
		h.run("docker", "exec", name, "sync")
		h.run("docker", "kill", name)
		s.up()
		requireIntact()
	})
	h.step("pods' data outlives a stop by Docker and a prune", func(*testing.T) {
		h.run("docker", "stop", name)
		h.run("docker", "rm", name)
		s.up()
		requireIntact()
	})
	h.step("and a new container", func(*testing.T) {
		requireIntact = h.markKeeper(name, "second")
		inputs["ports"] = []string{"30080"}
		s.up()
		requireIntact()
	})
	var saving object
	h.step("a snapshot that can't be whole is refused before any pod stops", func(t *testing.T) {
		server := h.apiServerFlags(name)
		saving, _ = s.addSnapshot("/proc/dev.snapshot")
		require.Contains(t, s.upFails(), "can't be written")
		saving["path"] = path
		h.kubectl(
			name,
			"run",
			"greedy",
			"--image",
			webImage,
			"--overrides",
			`{"spec": {"volumes": [{"name": "etc", "hostPath": {"path": "/etc"}}],
			"containers": [{"name": "greedy", "image": "`+webImage+`",
				"volumeMounts": [{"name": "etc", "mountPath": "/host"}]}]}}`,
		)
		require.Contains(t, s.fails("preview"), "the pod default/greedy writes to the node's /etc")
		h.kubectl(name, "delete", "pod/greedy", "--now")
		require.Equal(t, server, h.apiServerFlags(name))
	})
	var digest string
	h.step("a save", func(t *testing.T) {
		s.up()
		requireIntact()
		digest = h.digestOf(path)
		require.NotContains(
			t,
			h.run("docker", "run", "--rm", "--network=none", "--volume", path+":/snapshot:ro", "--entrypoint=sh",
				h.inspect(name, "{{.Image}}"), "-c",
				"tar -I lz4 -xOf /snapshot var/pulumi-minikube-hostpaths.tar | tar -t"),
			"secret",
		)
	})
	h.step("a forced replacement keeps the name and the backup, and restores it", func(t *testing.T) {
		before := s.clusterID()
		h.markKeeper(name, "unsaved")
		s.up("--replace", s.state("cluster").URN)
		require.NotEqual(t, before, s.clusterID())
		require.Equal(t, digest, h.digestOf(path))
		requireIntact()
		require.Empty(t, s.preview())
		saving["triggers"] = []int{1}
		require.Contains(t, s.pulumi("preview"), "overwrites the snapshot")
		delete(saving, "triggers")
	})
	h.step("an import keeps the files, and a teammate's snapshot", func(t *testing.T) {
		other := h.newStack("other")
		other.pulumi("import", "minikube:index:Cluster", "cluster", name, "--protect=false", "--generate-code=false",
			"--skip-preview")
		imported := other.state("cluster").Inputs
		delete(imported, "__internal")
		other.resources["cluster"] = object{"type": "minikube:Cluster", "properties": imported}
		require.Empty(t, other.preview())
		imported["namespace"] = "kube-public"
		other.addSnapshot(path)
		other.up()
		require.Equal(t, "never-saved", h.run("docker", "exec", name, "cat", "/etc/app/secret"))
		require.Equal(t, digest, other.state("snapshot").text("digest"))
		other.destroy()
		require.Equal(t, digest, h.digestOf(path))
	})
	s.destroy()
	require.NoFileExists(t, path)
	h.requireGone(name)
}

func TestFaultsInASaveBesideOthers(t *testing.T) {
	const name = "faults-cut"
	h := newHost(t)
	h.buildSlowImage()
	s := h.clusterStack("cut", object{"clusterName": name})
	s.addWorkloads()
	s.addImage("image", "${cluster.clusterName}", object{"name": slowImage})
	s.addKeeper("keeper", "${image.ref}", nodePaths...)
	s.addService("shop", object{})
	s.addForward("shop", "http")
	s.up()
	requireIntact, url, images := h.markKeeper(
		name,
		"kept",
	), s.url(
		"shop",
	), h.run("docker", "images", "--all", "--quiet")
	saving, _ := s.addSnapshot(filepath.Join(h.folder, "dev.snapshot"))
	snapshot := s.resources["snapshot"]
	later := func(f fault) fault {
		strike := f.strike
		f.strike = func(s *stack, cluster string, cli int) func() {
			time.Sleep(1500 * time.Millisecond)
			return strike(s, cluster, cli)
		}
		return f
	}
	requireWhole := func() {
		h.t.Helper()
		require.Equal(h.t, "active", h.run("docker", "exec", name, "systemctl", "is-active", "kubelet"))
		h.requireUsable(name, "cluster.local")
		requireIntact()
		h.awaitPage(url)
	}

	h.step("a kubelet that was stopped by hand is started", func(t *testing.T) {
		delete(s.resources, "snapshot")
		server := h.apiServerFlags(name)
		h.run("docker", "exec", name, "systemctl", "stop", "kubelet")
		s.up()
		requireWhole()
		require.Equal(t, server, h.apiServerFlags(name))
	})
	for _, f := range killingFaults[:2] {
		h.step(f.name+" while a slow pod stops", func(t *testing.T) {
			s.resources["snapshot"] = snapshot
			s.interrupt(later(f), name, "Stopping the cluster's pods", "up")
			delete(s.resources, "snapshot")
			s.up()
			server := h.apiServerFlags(name)
			h.eventually(
				"the stop script has ended",
				func() bool {
					_, err := h.try("docker", "exec", name, "pgrep", "-f", "crictl stop")
					return err != nil
				},
			)
			require.Equal(t, server, h.apiServerFlags(name))
			requireWhole()
		})
	}
	h.step("plugin killed while the file is written", func(*testing.T) {
		s.resources["snapshot"] = snapshot
		s.interrupt(later(pluginKilled), name, "Writing the snapshot", "up")
		s.preview()
		s.up()
		requireWhole()
	})
	h.step("our other resources wait for a save", func(t *testing.T) {
		saving["triggers"] = []int{1}
		previewed := make(chan error)
		other := h.newStack("other")
		other.addImage("image", name, object{"name": slowImage})
		other.resources["to-shop"] = object{
			"type":       "minikube:Forward",
			"properties": object{"clusterName": name, "service": "svc/shop", "port": 8000},
		}
		other.up()
		preview := other.pulumiCommand("preview", "--expect-no-changes")
		s.interrupt(fault{strike: func(*stack, string, int) func() {
			go func() { _, err := output(preview); previewed <- err }()
			return func() {}
		}}, name, "Writing the snapshot", "up")
		require.NoError(t, <-previewed)
		other.destroy()
	})
	h.step("a kill and a hasty up leave no image of the node", func(t *testing.T) {
		require.NoError(t, os.Remove(saving["path"].(string)))
		s.interrupt(later(pluginKilled), name, "Writing the snapshot", "up")
		s.up()
		s.destroy()
		h.requireGone(name)
		require.ElementsMatch(t, strings.Fields(images), strings.Fields(h.run("docker", "images", "--all", "--quiet")))
	})
}

// A test's stack often has the developer's project, stack name and folder, and only a temporary backend of its own.
func TestE2EStacksInTwoBackends(t *testing.T) {
	h := newHost(t)
	developer := h.clusterStack("two-backends", object{"running": false})
	developer.resources["images"] = object{"type": "minikube:Registry"}
	developer.up()
	cluster, registry := developer.state("cluster").text("clusterName"), developer.state("images").text("name")
	t.Cleanup(func() { _, _ = h.try("docker", "rm", "--force", "--volumes", registry) })
	h.push(developer.state("images").text("address")+"/kept:1", "kept")
	node := h.inspect(cluster, "{{.Id}}")

	test := *developer
	test.extraEnv = []string{"PULUMI_BACKEND_URL=file://" + t.TempDir()}
	test.pulumi("stack", "init", "test")
	test.up()
	require.NotEqual(t, cluster, test.state("cluster").text("clusterName"))
	require.NotEqual(t, registry, test.state("images").text("name"))
	test.destroy()

	require.Equal(t, node, h.inspect(cluster, "{{.Id}}"))
	require.Contains(t, page("http://"+developer.state("images").text("address")+"/v2/_catalog"), "kept")
	developer.up("--replace", developer.state("cluster").URN, "--replace", developer.state("images").URN)
	require.Equal(t, cluster, developer.state("cluster").text("clusterName"), "a forced replacement keeps the name")
	require.Contains(t, page("http://"+developer.state("images").text("address")+"/v2/_catalog"), "kept")
	require.Equal(t, registry, developer.state("images").text("name"))
	require.Empty(t, developer.preview())
	developer.destroy()
	h.requireGone(cluster)
}
