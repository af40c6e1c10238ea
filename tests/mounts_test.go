//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func mount(hostPath, nodePath string) object {
	return object{"hostPath": hostPath, "nodePath": nodePath}
}

// copyingPod returns the overrides for a pod that copies the page in /src/web.
func copyingPod(name string) string {
	return `{"spec": {
			"volumes": [{"name": "src", "hostPath": {"path": "/src/web"}}],
			"containers": [{"name": "` + name + `", "image": "` + webImage + `",
				"command": ["sh", "-c", "cat /web/page >/web/copy"],
				"volumeMounts": [{"name": "src", "mountPath": "/web"}]}]}}`
}

func TestE2EMounts(t *testing.T) {
	const name, odd = "e2e-mounts", `a b, "c": d`
	h := newHost(t)
	web, single := h.write("mounts/web/src/page", "first"), h.write("mounts/app.conf", "one")
	h.write("mounts/"+odd+"/file", "odd")
	locked := mount("./"+odd+"/", "/src/"+odd)
	locked["readOnly"] = true
	inputs := object{
		"clusterName": name,
		"mountString": filepath.Dir(h.write("old/file", "old")) + ":/old",
		"mounts":      []object{mount("./web/src", "/src/web"), locked},
	}
	s := h.clusterStack("mounts", inputs)
	s.addWorkloads()
	onNode := func(path string) string { return h.run("docker", "exec", name, "cat", path) }
	s.up()
	requireWorkloads := s.markWorkloads(name)

	h.step("a pod reads and writes the host's folders", func(t *testing.T) {
		h.kubectl(name, "run", "reader", "--image", webImage, "--restart=Never", "--overrides", copyingPod("reader"))
		copied := filepath.Join(filepath.Dir(web), "copy")
		h.eventually("the pod has copied the page",
			func() bool { return fileExists(copied) && h.read(copied) == "first" })
		require.Equal(t, []string{"odd", "old"}, []string{onNode("/src/" + odd + "/file"), onNode("/old/file")})
		printed, _ := h.try("docker", "exec", name, "touch", "/src/"+odd+"/new")
		require.Contains(t, printed, "Read-only")
	})
	h.step("another spelling is no change, and bad entries are named", func(t *testing.T) {
		inputs["mounts"] = []object{locked, mount(" "+filepath.Dir(web)+"/../src/ ", "/src//web/")}
		require.Empty(t, s.preview())
		inputs["mounts"] = []object{mount("./missing", "/src/web")}
		require.Contains(t, s.fails("preview"), "missing, for /src/web, can't be found")
		inputs["mounts"] = []object{mount("./web", "/src"), mount("./web", "/src/"), mount("./web", "/var/lib")}
		require.Regexp(t,
			`(?s)entry 1 has the nodePath /src, which clashes.*entry 2 has the nodePath /var/lib, but the node needs`,
			s.fails("preview"))
	})
	h.step("they change in place", func(t *testing.T) {
		inputs["mounts"] = []object{mount("web/src", "/src/web"), mount("app.conf", "/etc/app.conf")}
		require.Equal(t, "update", s.preview()["cluster"])
		s.up()
		requireWorkloads()
		require.Equal(t, "one", onNode("/etc/app.conf"))
		_, err := h.try("docker", "exec", name, "cat", "/src/"+odd+"/file")
		require.Error(t, err)
		require.Equal(t, "odd", h.read(filepath.Join(s.project, odd, "file")))
	})
	h.step("a file that an editor has replaced is mounted again", func(t *testing.T) {
		require.NoError(t, os.Rename(h.write("mounts/app.conf.new", "two"), single))
		require.Contains(t, s.up(), "the host has replaced what is mounted at /etc/app.conf")
		require.Equal(t, "two", onNode("/etc/app.conf"))
		require.Empty(t, s.preview())
	})
	h.step("so is what the host has renamed, with its parent or in mountString", func(t *testing.T) {
		h.run("sed", "-i.bak", "s/two/three/", single)
		for _, folder := range []string{"mounts/web", "old"} {
			require.NoError(t, os.Rename(filepath.Join(h.folder, folder), filepath.Join(h.folder, folder+".old")))
		}
		h.write("mounts/web/src/page", "second")
		h.write("old/file", "new")
		require.Contains(t, s.up(), "the host has replaced what is mounted at /etc/app.conf, /src/web, /old")
		require.Equal(t, []string{"three", "new"}, []string{onNode("/etc/app.conf"), onNode("/old/file")})
		h.kubectl(name, "run", "second", "--image", webImage, "--restart=Never", "--overrides", copyingPod("second"))
		copied := filepath.Join(filepath.Dir(web), "copy")
		h.eventually("a pod has copied the new page",
			func() bool { return fileExists(copied) && h.read(copied) == "second" })
		require.Empty(t, s.preview())
	})
	h.step("inode numbers that are not the host's are no reason for a restart", func(t *testing.T) {
		// This engine has a folder of its own at the path, as one in a virtual machine has.
		asked := h.write("asked", "")
		require.NoError(t, os.Rename(filepath.Join(h.folder, "old"), filepath.Join(h.folder, "guest")))
		h.write("old/file", "the host's")
		s.extraEnv = []string{h.dockerShim(`run*) echo >>'` + asked + `'
			for word; do shift; set -- "$@" "$(printf %s "$word" | sed 's,/old",/guest",')"; done ;;`)}
		require.Empty(t, s.preview())
		require.Equal(t, "\n", h.read(asked), "a new container is asked once")
		s.extraEnv = nil
	})
	h.step("a folder of mountString that is gone is named, and not made again", func(t *testing.T) {
		require.NoError(t, os.RemoveAll(filepath.Join(h.folder, "old")))
		require.Contains(t, s.up(), "The mount at /old has no source")
		require.NoDirExists(t, filepath.Join(h.folder, "old"))
		h.write("old/file", "newer")
	})
	h.step("they hold through the CLI's stop and start, which mounts them anew", func(t *testing.T) {
		h.minikube(name, "stop")
		h.minikube(name, "start")
		require.Equal(t, []string{"second", "three", "newer"},
			[]string{onNode("/src/web/page"), onNode("/etc/app.conf"), onNode("/old/file")})
		requireWorkloads()
		require.NotContains(t, s.pulumi("preview"), "is mounted at")
	})
	s.destroy()
	h.requireGone(name)
	require.Equal(t, "second", h.read(web))
}
