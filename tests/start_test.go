//go:build e2e

package tests

import (
	"encoding/json"
	"encoding/pem"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func certificateOf(server *httptest.Server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// serveRepository returns the URL of a copy of this one. Pulumi clones only over HTTPS or SSH.
func (h *host) serveRepository() string {
	h.run("git", "clone", "--quiet", "--bare", "file://"+root, filepath.Join(h.folder, "git/team/provider.git"))
	server := httptest.NewTLSServer(&cgi.Handler{
		Path: filepath.Join(h.run("git", "--exec-path"), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + filepath.Join(h.folder, "git"), "GIT_HTTP_EXPORT_ALL=1"},
	})
	h.t.Cleanup(server.Close)
	h.env = append(h.env, "SSL_CERT_FILE="+h.write("git.pem", certificateOf(server)))
	return server.URL + "/team/provider.git"
}

// action runs a step of action.yml as a runner would, and returns its outputs.
func (e *example) action(command string, inputs ...string) (outputs map[string]string, printed string, err error) {
	outputFile, envFile := e.write("runner/output", ""), e.write("runner/env", "")
	step := e.command(filepath.Join(root, "scripts/action"), command)
	step.Dir, step.Env = e.folder, slices.Concat(e.pulumiCommand().Env, []string{
		"RUNNER_TEMP=" + filepath.Dir(
			envFile,
		),
		"GITHUB_OUTPUT=" + outputFile,
		"GITHUB_ENV=" + envFile,
		"INPUT_STACK=ci",
		"INPUT_WORK_DIR=" + filepath.Base(e.project),
	}, inputs)
	combined, err := step.CombinedOutput()
	e.env, outputs = append(e.env, strings.Fields(e.read(envFile))...), map[string]string{}
	for line := range strings.Lines(e.read(outputFile)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return outputs, string(combined), err
}

func TestE2EATemplateInTheAction(t *testing.T) {
	h := newHost(t)
	e := &example{stack: &stack{host: h, project: filepath.Join(h.folder, "-my $(project)")}}
	require.NoError(t, os.Mkdir(e.project, 0o700))
	must := func(command string, inputs ...string) (map[string]string, string) {
		outputs, printed, err := e.action(command, inputs...)
		require.NoError(h.t, err, printed)
		return outputs, printed
	}

	h.step("pulumi new from a git URL", func(t *testing.T) {
		e.pulumi("new", h.serveRepository()+"/examples/yaml", "--yes", "--name", "hello", "--stack", "dev")
		require.Contains(t, h.read(filepath.Join(e.project, "Pulumi.yaml")), "name: hello")
		require.NotContains(t, h.read(filepath.Join(e.project, "Pulumi.yaml")), "displayName")
	})
	e.withoutCheckout()
	h.step("the action installs the plugin, and package add takes it", func(t *testing.T) {
		outputs, _ := must("identify")
		must("install")
		for _, source := range []string{filepath.Join(root, "bin", plugin), "minikube"} {
			e.pulumi("package", "add", source)
			require.Contains(t, h.read(filepath.Join(e.project, "Pulumi.yaml")), "minikube@"+outputs["version"])
			require.Equal(t, "create", e.preview()["forward"])
		}
	})
	h.env = slices.DeleteFunc(h.env, func(variable string) bool {
		return strings.HasPrefix(variable, "PULUMI_BACKEND_URL=") ||
			strings.HasPrefix(variable, "PULUMI_CONFIG_PASSPHRASE=")
	})
	h.step("it refuses bad inputs", func(t *testing.T) {
		for _, c := range [][2]string{
			{"INPUT_STACK=dev", "has an encryptionsalt"},
			{"INPUT_STACK=a; touch x", "stack: must be"},
			{"INPUT_SNAPSHOT=a", "cache-key: is needed"},
			{"INPUT_WORK_DIR=.", "work-dir: has no"},
		} {
			_, printed, err := e.action("up", c[0])
			require.Error(t, err)
			require.Contains(t, printed, c[1])
		}
		must("destroy")
	})
	h.write(filepath.Base(e.project)+"/Pulumi.ci.yaml", "config:\n  hello:image: "+exampleImage()+"\n")
	h.step("it keeps logs after a failure", func(t *testing.T) {
		outputs, _, err := e.action("up", "MINIKUBE_BASE_IMAGE=minikube.invalid/missing:1")
		require.Error(t, err)
		logs, _ := filepath.Glob(filepath.Join(outputs["logs"], "*-create*"))
		require.NotEmpty(t, logs)
	})
	var stack struct{ URL, ClusterName, Kubeconfig string }
	h.step("it gives a kubeconfig and the outputs, and no secret", func(t *testing.T) {
		outputs, printed := must("up")
		require.NoError(t, json.Unmarshal([]byte(outputs["outputs"]), &stack))
		require.Regexp(t, "hello|nginx", page(stack.URL))
		require.Equal(t, "[secret]", stack.Kubeconfig)
		require.Contains(t, h.run("kubectl", "--kubeconfig", outputs["kubeconfig"], "get", "deployments"), "web")
		require.NotRegexp(t, "client-key-data|PRIVATE KEY", printed)
		require.NotContains(t, printed,
			strings.TrimSpace(h.read(filepath.Join(h.folder, "runner/pulumi-minikube/passphrase"))))
	})
	h.step("and destroys, with the logs of a job that failed", func(t *testing.T) {
		outputs, _ := must("destroy", "JOB_STATUS=failure")
		require.Contains(t, h.read(filepath.Join(outputs["logs"], "cluster.txt")), "pod/web-")
		h.kubeconfig = filepath.Join(h.folder, "runner/pulumi-minikube/kubeconfig")
		h.requireGone(stack.ClusterName)
	})
}
