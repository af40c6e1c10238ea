//go:build e2e

package tests

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const tiltDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
`

// TestLongTilt follows the recipe in docs/registry.md.
func TestLongTilt(t *testing.T) {
	if _, err := exec.LookPath("tilt"); err != nil {
		t.Skip("tilt is not on PATH; conda-forge has it")
	}
	const name = "long-tilt"
	h := newHost(t)
	inputs := object{"clusterName": name, "registries": []string{"${own.name}"}}
	s := h.clusterStack("tilt", inputs)
	s.addRegistry("own", object{})
	s.up()

	h.write("app/Dockerfile", h.read(filepath.Join(root, "examples/local-image/Dockerfile")))
	h.write("app/app.yaml", tiltDeployment)
	// tilt runs `tilt ci` for a user with that home folder, and with a Tiltfile that begins with that line.
	tilt := func(userHome, firstLine, page string) (string, error) {
		h.write("app/index.html", page)
		tiltfile := h.write("app/Tiltfile", firstLine+"\n"+
			"docker_build('app', '.', build_args={'BASE': '"+webImage+"'})\nk8s_yaml('app.yaml')\n")
		command := h.command("tilt", "ci", "--context", name, "--file", tiltfile, "--port=0", "--timeout=1m")
		command.Env = append(command.Env, "HOME="+userHome, "TILT_DISABLE_ANALYTICS=1", pathWithoutMinikube())
		return output(command)
	}
	requireDeploys := func(t *testing.T, userHome, firstLine, page string) {
		printed, err := tilt(userHome, firstLine, page)
		require.NoError(t, err, printed)
		image := h.get(name, "deployment/app", ".spec.template.spec.containers[0].image")
		require.True(t, strings.HasPrefix(image, s.state("own").text("address")+"/app:tilt-"), image)
		h.eventually("the new build runs", func() bool {
			served, _ := h.try("kubectl", "--context", name, "exec", "deployment/app", "--", "cat", "/www/index.html")
			return served == page
		})
	}
	requireNeedsAllowing := func(t *testing.T, userHome, page string) {
		printed, err := tilt(userHome, "", page)
		require.Error(t, err, printed)
		require.Contains(t, printed, "might be production")
		requireDeploys(t, userHome, "allow_k8s_contexts('"+name+"')", page)
	}

	h.step("in the default home, it needs no setting", func(t *testing.T) {
		requireDeploys(t, h.folder, "", "first")
	})
	h.step("in another minikube home, the context must be allowed", func(t *testing.T) {
		requireNeedsAllowing(t, t.TempDir(), "second")
	})
	h.step("with embedCerts, the context must be allowed", func(t *testing.T) {
		inputs["embedCerts"] = true
		s.up()
		requireNeedsAllowing(t, h.folder, "third")
	})
	h.run("sh", "-c", `docker images --format '{{.Repository}}:{{.Tag}}' "$1/app" | xargs -r docker rmi`,
		"sh", s.state("own").text("address"))
	s.destroy()
	h.requireGone(name)
}
