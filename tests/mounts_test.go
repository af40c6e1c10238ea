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

func TestE2EMounts(t *testing.T) {
	const name, odd = "e2e-mounts", `a b, "c": d`
	h := newHost(t)
	web, single := h.write("mounts/web/src/page", "first"), h.write("mounts/app.conf", "one")
	h.write("mounts/"+odd+"/file", "odd")
	locked := mount("./"+odd+"/", "/src/"+odd)
	locked["readOnly"] = true
	inputs := object{"clusterName": name, "mountString": filepath.Dir(h.write("old/file", "old")) + ":/old", "mounts": []object{mount("./web/src", "/src/web"), locked}}
	s := h.clusterStack("mounts", inputs)
	s.addWorkloads()
	onNode := func(path string) string { return h.run("docker", "exec", name, "cat", path) }
	s.up()
	requireWorkloads := s.markWorkloads(name)

	h.step("a pod reads and writes the host's folders", func(t *testing.T) {
		h.kubectl(name, "run", "reader", "--image", webImage, "--restart=Never", "--overrides", `{"spec": {
			"volumes": [{"name": "src", "hostPath": {"path": "/src/web"}}],
			"containers": [{"name": "reader", "image": "`+webImage+`", "command": ["sh", "-c", "cat /web/page >/web/copy"], "volumeMounts": [{"name": "src", "mountPath": "/web"}]}]}}`)
		copied := filepath.Join(filepath.Dir(web), "copy")
		h.eventually("the pod has copied the page", func() bool { return fileExists(copied) && h.read(copied) == "first" })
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
		require.Regexp(t, `(?s)entry 1 has the nodePath /src, which clashes.*entry 2 has the nodePath /var/lib, but the node needs`, s.fails("preview"))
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
	h.step("they hold through the CLI's stop and start", func(t *testing.T) {
		h.minikube(name, "stop")
		h.minikube(name, "start")
		require.Equal(t, []string{"first", "two"}, []string{onNode("/src/web/page"), onNode("/etc/app.conf")})
		requireWorkloads()
	})
	s.destroy()
	h.requireGone(name)
	require.Equal(t, "first", h.read(web))
}
