//go:build e2e

package tests

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// siteManifest takes an image. Its claims lie around a mount and inside one.
const siteManifest = `
apiVersion: v1
kind: Pod
metadata: {name: site}
spec:
  terminationGracePeriodSeconds: 5
  volumes:
    - {name: site, persistentVolumeClaim: {claimName: site}}
    - {name: uploads, persistentVolumeClaim: {claimName: uploads}}
    - {name: notes, hostPath: {path: /data/notes, type: DirectoryOrCreate}}
  containers:
    - name: site
      image: %[1]s
      command: [sleep, 1d]
      lifecycle: {preStop: {exec: {command: [sh, -c, 'echo exec >>/notes/hooks']}}}
      volumeMounts: [{name: site, mountPath: /site}, {name: uploads, mountPath: /uploads},
        {name: notes, mountPath: /notes}]
    - name: admin
      image: %[1]s
      command: [sh, -c, 'exec httpd -f -vv -p 8000 2>>/notes/hooks']
      ports: [{name: admin, containerPort: 8000}]
      lifecycle: {preStop: {httpGet: {port: admin, path: /drain}}}
      volumeMounts: [{name: notes, mountPath: /notes}]
`

const claimAtPath = `---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
  spec: {capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce],
  storageClassName: by-hand, hostPath: {path: %[2]s}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[1]s},
  spec: {accessModes: [ReadWriteOnce], storageClassName: by-hand,
  volumeName: %[1]s, resources: {requests: {storage: 1Mi}}}}
`

func TestE2ECoreClaimsAndMounts(t *testing.T) {
	const name = "e2e-site"
	h := newHost(t)
	head, upload := h.write("theme/.git/HEAD", "the host's"), h.write("files/uploads/first", "saved")
	theme, files := filepath.Join(h.folder, "theme"), filepath.Join(h.folder, "files")
	s := h.clusterStack(
		"site",
		object{
			"clusterName": name,
			"mounts":      []object{mount(theme, "/var/www/site/theme"), mount(files, "/src/files")},
		},
	)
	s.up()
	manifest := fmt.Sprintf(siteManifest, webImage) + fmt.Sprintf(claimAtPath, "site", "/var/www/site") +
		fmt.Sprintf(claimAtPath, "uploads", "/src/files/uploads")
	h.kubectl(name, "apply", "--filename", h.write("site.yaml", manifest))
	h.kubectl(name, "wait", "--for=condition=Ready", "pod/site", "--timeout=2m")
	inPod := func(script string) string {
		return h.kubectl(name, "exec", "site", "-c", "site", "--", "sh", "-ec", script)
	}
	inPod("echo saved >/site/rows")
	requireHooks := func(count int) {
		h.t.Helper()
		require.Equal(h.t, fmt.Sprintf("%d\n%[1]d", count),
			inPod("grep -c exec /notes/hooks; grep -c url:/drain /notes/hooks"))
	}
	saving := object{
		"clusterId": "${cluster.clusterId}",
		"path":      "site.snapshot",
		"claims":    []string{"site", "uploads"},
	}
	s.resources["rows"] = object{"type": "minikube:Snapshot", "properties": saving}

	h.step("a save leaves a mounted folder out, and runs the hooks", func(t *testing.T) {
		s.up()
		listing := h.run("docker", "run", "--rm", "--volume", s.project+":/project:ro", "--entrypoint", "tar",
			h.inspect(name, "{{.Image}}"), "-I", "lz4", "--ignore-zeros", "-tf", "/project/site.snapshot")
		require.Contains(t, listing, "default/site/rows")
		require.NotContains(t, listing, ".git")
		requireHooks(1)
	})
	h.step("a reset keeps the mount, and its preview names the host's folder that it overwrites", func(t *testing.T) {
		inPod("echo later | tee /site/rows /uploads/first >/site/theme/edited")
		s.resources["reset"] = object{
			"type":       "minikube:Restore",
			"properties": object{"clusterId": "${cluster.clusterId}", "path": "${rows.path}"},
		}
		previewed := s.pulumi("preview")
		require.Contains(t, previewed, "That overwrites these folders of the host: "+filepath.Dir(upload))
		require.NotContains(t, previewed, theme)
		s.up()
		require.Equal(t, "saved\nlater", inPod("cat /site/rows /site/theme/edited"))
		require.Equal(t, []string{"the host's", "saved", "uploads"},
			[]string{h.read(head), h.read(upload), h.run("ls", "-A", files)})
		require.Empty(t, s.preview())
		requireHooks(2)
	})
	h.step("a claim that is a mount is refused before a save", func(t *testing.T) {
		h.kubectl(name, "apply", "--filename",
			h.write("theme.yaml", fmt.Sprintf(claimAtPath, "theme", "/var/www/site/theme")))
		h.kubectl(name, "wait", "--for=jsonpath={.status.phase}=Bound", "pvc/theme", "--timeout=1m")
		saving["claims"] = []string{"theme"}
		require.Contains(t, s.fails("preview"), "is a mount point")
		require.Contains(t, s.upFails(), "is a mount point")
		saving["claims"] = []string{"site", "uploads"}
	})
	h.step("a save of the whole cluster runs the hooks too", func(*testing.T) {
		s.addSnapshot("whole.snapshot")
		s.up()
		requireHooks(3)
	})
	s.destroy()
	require.Equal(t, "the host's", h.read(head))
}
