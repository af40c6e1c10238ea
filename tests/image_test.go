//go:build e2e

package tests

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// buildImage builds the example's Dockerfile with another page, and returns the image's ID.
func (h *host) buildImage(name, page string) string {
	h.write("build/Dockerfile", h.read(filepath.Join(root, "examples/local-image/Dockerfile")))
	return h.build(name, filepath.Dir(h.write("build/index.html", page)))
}

// build returns the image's ID.
func (h *host) build(name, context string) string {
	if inLab {
		h.env = append(h.env, "DOCKER_BUILDKIT=0") // the lab's engine has no builder plugin
	}
	h.run("docker", "build", "--quiet", "--build-arg", "BASE="+webImage, "--tag", name, context)
	return h.run("docker", "image", "inspect", "--format", "{{.Id}}", name)
}

// slowImage is for pods that take time to stop. The lab's own image ends at once.
const slowImage = "e2e-slow:1"

func (h *host) buildSlowImage() {
	h.build(slowImage, filepath.Dir(h.write("slow/Dockerfile", "ARG BASE\nFROM $BASE\nSTOPSIGNAL SIGTERM\n")))
	h.t.Cleanup(func() { _, _ = h.try("docker", "rmi", slowImage) })
}

func (h *host) nodeImages(node string) string {
	return h.run("docker", "exec", node, "crictl", "images", "--no-trunc")
}

func (s *stack) addImage(name, cluster string, source object) {
	source["clusterName"] = cluster
	s.resources[name] = object{"type": "minikube:Image", "properties": source}
}

const agentManifest = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent},
  spec: {selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: %q}]}}}}`

func TestE2EImage(t *testing.T) {
	h := newHost(t)
	t.Cleanup(func() { _, _ = h.try("docker", "rmi", "greeter:dev", "registry.example.test/team/other") })
	h.buildImage("greeter:dev", "first")
	e := h.example("local-image")
	e.deploy()
	cluster := e.pulumi("stack", "output", "clusterName")
	require.Equal(t, []string{"first"}, h.answers(cluster))
	tagOfRef := func() string {
		_, tag, _ := strings.Cut(e.pulumi("stack", "output", "ref"), ":")
		return tag
	}

	// The Kubernetes provider can take the old revision's status for the new one's, and return at once.
	requireRolledOut := func(page string) {
		h.t.Helper()
		limit := scaled(90 * time.Second).String()
		h.kubectl(cluster, "rollout", "status", "deployment/web", "--request-timeout=0", "--timeout", limit)
		require.Equal(h.t, []string{page}, h.answers(cluster))
		h.eventually("the old pod is gone", func() bool {
			return len(strings.Fields(h.get(cluster, "pods", ".items[*].metadata.name", "--selector=app=web"))) == 1
		})
	}
	first := tagOfRef()

	h.step("a new build rolls out, and can be undone", func(t *testing.T) {
		h.buildImage("greeter:dev", "between")
		e.up()
		requireRolledOut("between")
		require.Empty(t, e.preview())
		for _, page := range []string{"first", "between"} {
			h.kubectl(cluster, "rollout", "undo", "deployment/web")
			requireRolledOut(page)
		}
	})
	h.step("the build before the last two goes once no workload names it", func(t *testing.T) {
		between := tagOfRef()
		h.kubectl(cluster, "create", "cronjob", "yearly", "--schedule=@yearly",
			"--image=minikube.invalid/greeter:"+first)
		h.buildImage("greeter:dev", "second")
		e.up()
		requireRolledOut("second")
		require.Contains(t, h.nodeImages(cluster), first)
		require.Empty(t, e.preview())

		h.kubectl(cluster, "delete", "cronjob/yearly")
		require.Equal(t, steps{"dev": "update"}, e.preview())
		e.up()
		require.NotContains(t, h.nodeImages(cluster), first)
		require.Contains(t, h.nodeImages(cluster), between)
		require.Empty(t, e.preview())
	})
	h.step("a node that lacks it gets it again", func(t *testing.T) {
		ref := e.pulumi("stack", "output", "ref")
		// With the docker runtime, crictl removes nothing by a name.
		h.run("docker", "exec", cluster, "sh", "-c",
			`if systemctl is-active docker; then docker rmi --force "$0"; else crictl rmi "$0"; fi`, ref)
		require.Equal(t, steps{"app": "update"}, e.preview())
		e.up()
		require.Contains(t, h.nodeImages(cluster), tagOfRef())
	})
	h.step("the host's copy may go", func(t *testing.T) {
		h.run("docker", "tag", "greeter:dev", "greeter:kept")
		h.run("docker", "rmi", "greeter:dev")
		require.Empty(t, e.preview())
		e.up("--refresh")
		require.Equal(t, []string{"second"}, h.answers(cluster))
		h.run("sh", "-c", "docker tag greeter:kept greeter:dev && docker rmi greeter:kept")
	})

	s := h.newStack("images")
	other := h.buildImage("registry.example.test/team/other", "other")
	archive := filepath.Join(h.folder, "other image.tar")
	h.run("docker", "save", "--output", archive, "registry.example.test/team/other:latest")
	h.run("gzip", "-1", "--keep", archive)
	h.step("every way to name an image", func(t *testing.T) {
		s.addImage("untagged", cluster, object{"name": " registry.example.test/team/other "})
		s.addImage("id", cluster, object{"name": other})
		s.addImage("short-id", cluster, object{"name": other[len("sha256:"):][:12]})
		s.addImage("plain", cluster, object{"archive": archive})
		s.addImage("gzipped", cluster, object{"archive": archive + ".gz"})
		s.addImage("shared", cluster, object{"name": "docker.io/library/greeter:dev"})
		// The name is an output, so the preview does not know it.
		s.addImage("late", cluster, object{"name": "${id.imageId}"})
		// In another stack than the cluster's, the ID alone has to be looked up.
		delete(s.inputs("untagged"), "clusterName")
		s.inputs("untagged")["clusterId"] = e.state("dev").text("clusterId")
		require.Len(t, s.preview(), 7)
		s.up()
		require.Regexp(t,
			`(?s)minikube.invalid/image .*minikube.invalid/team/other .*registry.example.test/team/other +latest`,
			h.nodeImages(cluster))
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("a layer travels once, and never to a node that has it", func(t *testing.T) {
		const megabytes = 40
		h.importLargeImage("e2e-base", strconv.Itoa(megabytes))
		sent := h.write("sent", "")
		s.extraEnv = []string{h.dockerShim(`*'images import'*) tee -a '` + sent + `' | REAL "$@"; exit ;;`)}
		defer func() { s.extraEnv = nil }()
		builds := 0
		build := func(name string) {
			builds++
			h.write("layered/page", fmt.Sprint("build ", builds))
			h.build(
				name,
				filepath.Dir(
					h.write("layered/Dockerfile",
						"FROM e2e-base AS base\nFROM "+webImage+"\nCOPY --from=base noise /\nCOPY page /\n"),
				),
			)
		}
		megabytesSent := func() int {
			s.up()
			defer h.write("sent", "")
			return len(h.read(sent)) >> 20
		}
		for _, name := range []string{"layered-a", "layered-b", "layered-c"} {
			build(name)
			t.Cleanup(func() { _, _ = h.try("docker", "rmi", name) })
			s.addImage(name, cluster, object{"name": name})
		}
		require.InDelta(t, megabytes, megabytesSent(), 3)
		build("layered-b")
		require.Zero(t, megabytesSent())
		build("layered-c")
		h.run("sh", "-c", `docker save layered-c | gzip -1 >"$0"`, archive+".2.gz")
		s.addImage("layered-c", cluster, object{"archive": archive + ".2.gz"})
		require.Zero(t, megabytesSent())
		pages := map[string]string{"layered-a": "build 1", "layered-b": "build 4", "layered-c": "build 5"}
		for name, want := range pages {
			h.kubectl(cluster, "run", name, "--image", s.state(name).text("ref"), "--restart=Never", "--command", "--",
				"sh", "-c", "test -s /noise && cat /page")
			h.eventually(name+" has run",
				func() bool { return h.get(cluster, "pod/"+name, ".status.phase") == "Succeeded" })
			require.Equal(t, want, h.kubectl(cluster, "logs", name))
		}
	})
	h.step("an image that can't be unpacked fails each time, and changes nothing on the node", func(t *testing.T) {
		const name = "docker.io/library/layered-a:latest"
		before := h.nodeImages(cluster)
		s.addImage("bad", cluster, object{"archive": h.archiveWithWrongLayer(name)})
		for range 2 {
			require.Contains(t, s.upFails(), "wrong diff id")
			require.Equal(t, before, h.nodeImages(cluster))
		}
		delete(s.resources, "bad")
	})
	h.step("a missing image and a broken archive are clear errors", func(t *testing.T) {
		s.addImage("bad", cluster, object{"name": "no-such-image:1"})
		require.Contains(t, s.upFails(), `the host's Docker has no "no-such-image:1"`)
		s.addImage("bad", cluster, object{"archive": h.write("cut.tar", h.read(archive)[:5000])})
		require.Contains(t, s.fails("preview"), "cut short")
		delete(s.resources, "bad")
	})
	h.step("delete leaves what another Image uses", func(t *testing.T) {
		s.resources = object{"plain": s.resources["plain"]}
		s.up()
		require.Contains(t, h.nodeImages(cluster), "minikube.invalid/team/other")
		require.NotContains(t, h.nodeImages(cluster), "minikube.invalid/image ")
		s.resources = object{}
		s.addImage("shared", cluster, object{"name": "greeter:dev"})
		s.up()
		require.NotContains(t, h.nodeImages(cluster), "team/other")
		require.Contains(t, h.nodeImages(cluster), tagOfRef())
	})
	h.step("a DaemonSet's new build can be undone too", func(t *testing.T) {
		var refs []string
		for _, page := range []string{"one", "two", "three"} {
			h.buildImage("registry.example.test/team/other", page)
			s.addImage("agent", cluster, object{"name": "registry.example.test/team/other"})
			s.up()
			refs = append(refs, s.state("agent").text("ref"))
			h.kubectl(cluster, "apply", "--filename",
				h.write("agent.yaml", fmt.Sprintf(agentManifest, refs[len(refs)-1])))
			h.kubectl(cluster, "rollout", "status", "daemonset/agent", "--request-timeout=0", "--timeout=90s")
		}
		e.up()
		require.NotContains(t, h.nodeImages(cluster), strings.Split(refs[0], ":")[1])
		h.kubectl(cluster, "rollout", "undo", "daemonset/agent")
		h.kubectl(cluster, "rollout", "status", "daemonset/agent", "--request-timeout=0", "--timeout=90s")
		require.Equal(t, "two", h.kubectl(cluster, "exec", "daemonset/agent", "--", "cat", "/www/index.html"))
		h.kubectl(cluster, "delete", "daemonset/agent", "--cascade=foreground")
	})
	h.step("one that is deleted on a stopped cluster goes at the start", func(t *testing.T) {
		h.run("docker", "stop", cluster)
		s.destroy()
		e.up()
		require.NotContains(t, h.nodeImages(cluster), "team/other")
		require.Contains(t, h.nodeImages(cluster), tagOfRef())
		require.Empty(t, e.preview())
	})
	h.step("delete succeeds on a cluster that is stopped or gone", func(*testing.T) {
		s.up()
		h.run("docker", "kill", cluster)
		s.destroy()
		h.run("docker", "rm", cluster)
		e.remove(cluster)
	})
}

// importLargeImage makes an image of that many megabytes that don't compress.
func (h *host) importLargeImage(name, megabytes string) {
	h.run("sh", "-ec", `cd "$1"; head -c "$2"M /dev/urandom >noise; tar -c noise | docker import - "$3"; rm noise`,
		"sh", h.folder, megabytes, name)
	h.t.Cleanup(func() { _, _ = h.try("docker", "rmi", name) })
}

// archiveWithWrongLayer writes an archive that is whole, but whose one layer is not the one that its image lists.
func (h *host) archiveWithWrongLayer(name string) string {
	config := fmt.Sprintf(
		`{"architecture": %q, "os": "linux", "rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`,
		runtime.GOARCH, sha256.Sum256([]byte("another layer")))
	configFile := fmt.Sprintf("%x.json", sha256.Sum256([]byte(config)))
	h.write("wrong/"+configFile, config)
	manifest := h.write("wrong/manifest.json",
		fmt.Sprintf(`[{"Config": %q, "RepoTags": [%q], "Layers": ["layer.tar"]}]`, configFile, name))

	archive := filepath.Join(h.folder, "wrong.tar")
	h.run("sh", "-ec", `cd "$1"; tar -cf layer.tar manifest.json; tar -cf "$2" *`,
		"sh", filepath.Dir(manifest), archive)
	return archive
}

func TestFaultsImage(t *testing.T) {
	const name = "faults-image"
	h := newHost(t)
	h.importLargeImage("e2e-large", "300")
	platform, s := h.clusterStack("platform", object{"clusterName": name}), h.newStack("image")
	platform.up()
	s.addImage("large", name, object{"name": "e2e-large"})
	for _, f := range processFaults {
		if f.name == "worker killed" { // loading into a container takes no worker
			continue
		}
		h.step(f.name+" in load", func(t *testing.T) {
			s.interrupt(f, name, "Loading docker.io/library/e2e-large", "up")
			platform.up()
			s.up()
			require.Contains(t, h.nodeImages(name), "minikube.invalid/e2e-large")
			s.destroy()
			require.NotContains(t, h.nodeImages(name), "e2e-large")
		})
	}
	platform.destroy()
}
