//go:build e2e

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// otherCPU is an architecture that this host can't run, unless it has an emulator.
const otherCPU = "s390x"

// mislabel is a script that saves the image $1 as $3.tar, under the name $3, and claims that it is for the CPU $2. Its
// programs still run natively, which stands in for an emulator. With a fourth argument, the image gets a second layer
// with that page. $3.hollow.tar is the same archive without the layers.
const mislabel = `cd "$0"; mkdir -p "$3/www"; cd "$3"
container=$(docker create "$1"); docker export --output 1.tar "$container"; docker rm "$container"
if [ -n "$4" ]; then echo "$4" >www/index.html; tar -cf 2.tar www; fi
ids=$(sha256sum ?.tar | sed 's/\(.\{64\}\).*/"sha256:\1"/' | paste -sd,)
layers=$(ls ?.tar | sed 's/.*/"&"/' | paste -sd,)
echo '{"os":"linux","architecture":"'$2'","config":{"Env":["PATH=/usr/local/bin:/usr/bin:/bin"]},
  "rootfs":{"type":"layers","diff_ids":['$ids']}}' >config
config=$(sha256sum config | cut -c-64).json; mv config "$config"
echo '[{"Config":"'$config'","RepoTags":["'$3':1"],"Layers":['$layers']}]' >manifest.json
tar -cf "../$3.tar" ?.tar "$config" manifest.json; tar -cf "../$3.hollow.tar" "$config" manifest.json`

// requireRuns has a new pod run the image with the default pull policy, and print its page.
func (h *host) requireRuns(cluster, image, page string) {
	h.t.Helper()
	h.requirePulls(cluster, image, page, "--image-pull-policy=")
}

// buildAfresh builds a page as another checkout would: with no cache, and from a file with another time.
func (h *host) buildAfresh(name, page string) string {
	_, _ = h.try("docker", "rmi", name)
	h.write("afresh/Dockerfile", "ARG BASE\nFROM $BASE\nCOPY index.html /www/\n")
	file := h.write("afresh/index.html", page)
	checkedOut := time.Now().Add(-time.Hour)
	require.NoError(h.t, os.Chtimes(file, checkedOut, checkedOut))
	return h.build(name, filepath.Dir(file))
}

func TestE2EImageSources(t *testing.T) {
	const name, teammates = "image-sources", "image-teammate"
	h := newHost(t)
	platform := h.newStack("platform")
	platform.addRegistry("own", object{})
	platform.up()

	// The cluster is not told of the registry, so its node can't pull these by itself.
	address := platform.state("own").text("address")
	pulled, pinned := address+"/pulled:1", address+"/pinned:1"
	pushed := func(image, page string) (digest string) {
		h.buildImage(image, page)
		h.run("docker", "push", image)
		_, digest, _ = strings.Cut(
			h.run("docker", "image", "inspect", "--format", "{{index .RepoDigests 0}}", image),
			"@",
		)
		h.run("docker", "rmi", image)
		return "@" + digest
	}
	pulledDigest, pinnedDigest := pushed(pulled, "pulled"), pushed(pinned, "pinned")
	h.run("sh", "-ec", mislabel, h.folder, webImage, otherCPU, "e2e-foreign")
	h.run("sh", "-ec", mislabel, h.folder, webImage, otherCPU, "e2e-foreign-page", "emulated")
	h.run("docker", "load", "--input", filepath.Join(h.folder, "e2e-foreign.tar"))
	t.Cleanup(func() {
		_, _ = h.try("docker", "rmi", pulled, address+"/pinned"+pinnedDigest, "e2e-foreign:1", "e2e-same:dev",
			"e2e-edited:dev", "e2e-unbuilt:dev")
	})

	s := h.clusterStack("author", object{"clusterName": name})
	declare := func(s *stack, resource string, source object) {
		source["clusterId"] = "${cluster.clusterId}"
		s.resources[resource] = object{"type": "minikube:Image", "properties": source}
	}
	bothCPUs := fmt.Sprintf("is for %s, but .* is %s and has no emulator", otherCPU, runtime.GOARCH)

	h.step("another CPU is refused before the cluster exists", func(t *testing.T) {
		declare(s, "foreign", object{"name": "e2e-foreign:1"})
		defer delete(s.resources, "foreign")
		require.Regexp(t, bothCPUs, s.fails("preview"))
	})
	h.step("the host pulls, and not in a preview", func(t *testing.T) {
		declare(s, "pulled", object{"name": pulled, "pull": true})
		declare(s, "pinned", object{"name": pinned + pinnedDigest, "pull": true})
		for _, app := range []string{"same", "edited", "unbuilt"} {
			h.buildAfresh("e2e-"+app+":dev", app)
			declare(s, app, object{"name": "e2e-" + app + ":dev"})
		}
		previewed := s.pulumi("preview")
		require.Contains(t, previewed, "will pull "+pulled)
		require.Contains(t, previewed, "only with imagePullPolicy IfNotPresent")
		require.NotContains(t, h.run("docker", "images"), address)

		require.Contains(t, s.up(), "Pulling "+pulled)
		require.Contains(t, h.run("docker", "images"), address+"/pulled")
		h.requireRuns(name, s.state("pulled").text("repository")+":"+s.state("pulled").text("tag"), "pulled")
		require.Empty(t, s.preview())
	})
	h.step("every spelling of an own name runs", func(*testing.T) {
		h.requireRuns(name, pinned+pinnedDigest, "pinned")
		h.requireRuns(name, address+"/pinned"+pinnedDigest, "pinned")
		h.requireRuns(name, pinned, "pinned")
		h.requireRuns(name, pulled+pulledDigest, "pulled")
		h.requireRuns(name, "index.docker.io/library/e2e-same:dev", "same")
	})
	h.step("a pod that always pulls is named, with the fix", func(t *testing.T) {
		// Not even a digest that the node has keeps the kubelet from asking a registry.
		for i, image := range []string{pinned + pinnedDigest, s.state("pinned").text("ref")} {
			pod := "always-" + strconv.Itoa(i)
			h.kubectl(name, "run", pod, "--image", image, "--image-pull-policy=Always", "--labels=always=yes")
			h.eventually("the pull fails", func() bool {
				return strings.Contains(h.get(name, "pod/"+pod, ".status.containerStatuses[*].state"), "ImagePull")
			})
		}
		require.Contains(
			t,
			s.pulumi("preview"),
			"default/always-0, default/always-1. Set imagePullPolicy to IfNotPresent",
		)
		h.kubectl(name, "delete", "pods", "--selector=always", "--force")
	})
	h.step("a digest goes with its image", func(t *testing.T) {
		delete(s.resources, "pinned")
		s.up()
		require.NotContains(t, h.run("docker", "exec", name, "ctr", "-n", "k8s.io", "images", "ls"), "/pinned")
	})
	h.step("a failed pull and a save with no layers are explained", func(t *testing.T) {
		defer delete(s.resources, "bad")
		declare(s, "bad", object{"name": address + "/absent:1", "pull": true})
		require.Contains(t, s.upFails(), "the host's Docker can't pull "+address+"/absent:1")

		s.extraEnv = []string{h.dockerShim(`save*) exec cat '` + h.folder + `/e2e-foreign.hollow.tar' ;;`)}
		defer func() { s.extraEnv = nil }()
		declare(s, "bad", object{"name": webImage})
		printed := s.upFails()
		require.Contains(t, printed, "left out the image's layers")
		require.NotContains(t, printed, "damaged")
	})
	h.step("another CPU is refused without an emulator, and runs with one", func(t *testing.T) {
		defer delete(s.resources, "foreign")
		declare(s, "foreign", object{"name": "e2e-foreign:1"})
		require.Regexp(t, bothCPUs, s.fails("preview"))
		require.Regexp(t, bothCPUs, s.upFails())

		s.extraEnv = []string{h.dockerShim(`*'kind of CPU'*) exit ;;`)}
		defer func() { s.extraEnv = nil }()
		s.up()
		h.requireRuns(name, s.state("foreign").text("ref"), "hello")
		// The node has the lower layer of this one by now.
		declare(s, "foreign", object{"archive": filepath.Join(h.folder, "e2e-foreign-page.tar")})
		s.up()
		h.requireRuns(name, s.state("foreign").text("ref"), "emulated")
	})

	snapshot := filepath.Join(h.folder, "team.snapshot")
	_, saving := s.addSnapshot(snapshot)
	saving["retainOnDelete"] = true
	s.up()
	saved := map[string]string{}
	for _, app := range []string{"same", "edited", "unbuilt", "pulled"} {
		saved[app] = s.state(app).text("ref")
	}
	authorsID := s.state("same").text("imageId")
	s.destroy()
	platform.destroy()

	h.step("a teammate keeps the snapshot's refs, except for what has changed", func(t *testing.T) {
		require.NotEqual(t, authorsID, h.buildAfresh("e2e-same:dev", "same"))
		h.buildAfresh("e2e-edited:dev", "EDITED")
		h.run("docker", "rmi", "e2e-unbuilt:dev", pulled)

		team := h.clusterStack("teammate", object{"clusterName": teammates, "fromSnapshot": snapshot})
		for _, app := range []string{"same", "edited", "unbuilt"} {
			declare(team, app, object{"name": "e2e-" + app + ":dev"})
		}
		declare(team, "pulled", object{"name": pulled, "pull": true})
		require.Contains(t, team.pulumi("preview"), "it must be in the snapshot")
		team.up()
		for _, app := range []string{"same", "unbuilt", "pulled"} {
			require.Equal(t, saved[app], team.state(app).text("ref"), app)
			h.requireRuns(teammates, saved[app], app)
		}
		require.NotEqual(t, saved["edited"], team.state("edited").text("ref"))
		h.requireRuns(teammates, team.state("edited").text("ref"), "EDITED")
		require.Empty(t, team.preview("--refresh"))

		h.buildAfresh("e2e-unbuilt:dev", "unbuilt")
		team.up()
		require.Equal(t, saved["unbuilt"], team.state("unbuilt").text("ref"))
		h.buildAfresh("e2e-unbuilt:dev", "changed")
		team.up()
		h.requireRuns(teammates, team.state("unbuilt").text("ref"), "changed")
		team.destroy()
	})
}
