//go:build e2e

package tests

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// example is a folder of examples/, as `make examples` installed it outside the checkout.
type example struct {
	*stack
	// runner runs the program inline, where that takes a language host.
	runner []string
}

var runners = map[string][]string{
	"typescript": {"node", "run.cjs"}, "fleet": {"node", "run.cjs"}, "ci": {"node", "run.cjs"},
	"python": {"venv/bin/python", "run.py"}, "go": {"./run"},
}

func (h *host) example(name string) *example {
	require.NotEmpty(h.t, os.Getenv("EXAMPLES"), "run this through make, which installs the examples")
	e := &example{&stack{host: h, project: filepath.Join(os.Getenv("EXAMPLES"), name)}, runners[name]}
	// The stack's settings start as the checkout has them.
	settings := filepath.Join(e.project, "Pulumi.dev.yaml")
	original, _ := os.ReadFile(filepath.Join(root, "examples", name, "Pulumi.dev.yaml"))
	require.NoError(h.t, os.WriteFile(settings, original, 0o600))
	e.pulumi("stack", "init", "dev")
	if name != "local-image" && name != "registry" && name != "two-stacks/cluster" {
		e.pulumi("config", "set", "image", exampleImage())
	}
	return e
}

// exampleImage serves a page with no command given.
func exampleImage() string {
	if inLab {
		return webImage
	}
	return "nginx:1.29"
}

// perform returns the count of each kind of step, for a program with a runner.
func (e *example) perform(operation string) (counts map[string]int) {
	e.t.Helper()
	command := exec.Command(e.runner[0], slices.Concat(e.runner[1:], []string{operation, "dev"})...)
	command.Dir, command.Env = e.project, e.pulumiCommand().Env
	printed, err := output(command)
	require.NoError(e.t, err, printed)
	require.NoError(e.t, json.Unmarshal([]byte(printed[strings.LastIndex(printed, "\n")+1:]), &counts), printed)
	return counts
}

func (e *example) deploy() {
	e.t.Helper()
	if e.runner == nil {
		e.up()
		require.Empty(e.t, e.preview())
		return
	}
	e.perform("up")
	counts := e.perform("preview")
	delete(counts, "same")
	require.Empty(e.t, counts)
}

func (e *example) remove(clusters ...string) {
	e.t.Helper()
	if e.runner == nil {
		e.destroy()
	} else {
		e.perform("destroy")
	}
	for _, cluster := range clusters {
		e.requireGone(cluster)
	}
}

// answers returns the page of each running pod of the Deployment.
func (h *host) answers(cluster string) (pages []string) {
	h.t.Helper()
	pods := h.kubectl(cluster, "get", "pods", "--selector=app=web", "--field-selector=status.phase=Running", "-o",
		`go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{end}}{{end}}`)
	for pod := range strings.FieldsSeq(pods) {
		pages = append(pages, h.kubectl(cluster, "get", "--raw", "/api/v1/namespaces/default/pods/"+pod+":80/proxy/"))
	}
	return pages
}

func (h *host) requireAnswers(cluster string, replicas int) {
	h.t.Helper()
	h.eventually("every replica runs", func() bool { return len(h.answers(cluster)) == replicas })
	for _, page := range h.answers(cluster) {
		require.Regexp(h.t, "hello|nginx", page)
	}
}

// withoutCheckout takes this checkout's plugin off PATH, and gives Pulumi an empty plugin cache.
func (e *example) withoutCheckout(more ...string) {
	folders := slices.DeleteFunc(
		filepath.SplitList(strings.TrimPrefix(pathWithoutMinikube(), "PATH=")),
		func(folder string) bool {
			return fileExists(filepath.Join(folder, plugin))
		},
	)
	e.extraEnv = []string{
		"PULUMI_HOME=" + filepath.Join(e.folder, "pulumi-home"),
		"PATH=" + strings.Join(append(more, folders...), ":"),
	}
	e.pulumi("stack", "select", "dev")
}

func installArchive(e *example) {
	e.withoutCheckout()
	archives, _ := filepath.Glob(filepath.Join(root, "dist", plugin+"-v*.tar.gz"))
	require.Len(e.t, archives, 1, "dist/ should hold one archive")
	e.pulumi("plugin", "install", "resource", "minikube",
		strings.Split(archives[0][strings.LastIndex(archives[0], plugin+"-v")+len(plugin)+2:], "-")[0], "--file",
		archives[0])
}

func (e *example) inClone(name string, args ...string) {
	clone := filepath.Join(e.folder, "clone")
	e.run("git", "clone", "--quiet", "file://"+root, clone)
	command := exec.Command(name, args...)
	command.Dir, command.Env = clone, append(e.pulumiCommand().Env, "GOBIN="+filepath.Join(e.folder, "gobin"))
	printed, err := output(command)
	require.NoError(e.t, err, printed)
}

func TestE2EExamples(t *testing.T) {
	for _, way := range []struct {
		name    string
		install func(*example)
	}{
		{"typescript", installArchive},
		{"python", installArchive},
		{"go", func(e *example) { e.withoutCheckout(); e.inClone("make", "install") }},
		{"yaml", func(e *example) {
			e.withoutCheckout(filepath.Join(e.folder, "gobin"))
			e.inClone("go", "install", "./provider/cmd/"+plugin)
		}},
	} {
		t.Run(way.name, func(t *testing.T) {
			e := newHost(t).example(way.name)
			way.install(e)
			e.deploy()
			cluster := e.pulumi("stack", "output", "clusterName")
			e.requireAnswers(cluster, 2)
			require.Regexp(t, "hello|nginx", page(e.pulumi("stack", "output", "url")))
			require.Equal(t, "128Mi",
				e.get(cluster, "deployment/web", ".spec.template.spec.containers[0].resources.limits.memory"))
			require.Equal(t, "[secret]", e.pulumi("stack", "output", "kubeconfig"))
			e.remove(cluster)
		})
	}
}

// fleet returns each cluster's context and version, by its key in the configuration.
func (e *example) fleet() (clusters map[string]struct{ Context, Version string }) {
	require.NoError(e.t, json.Unmarshal([]byte(e.pulumi("stack", "output", "clusters", "--json")), &clusters))
	return clusters
}

func TestLongFleet(t *testing.T) {
	e := newHost(t).example("fleet")
	require.Equal(t, map[string]int{"create": 1 + 3*3}, e.perform("preview"))

	for _, other := range []string{"next", "staging"} {
		e.pulumi("config", "rm", "--path", "clusters."+other)
	}
	e.deploy()
	edge := e.fleet()["edge"]
	require.Contains(t, e.kubectl(edge.Context, "get", "--raw", "/version"), oldRelease, "the provider's default")
	e.requireAnswers(edge.Context, 1)
	e.remove(edge.Context)
}

func TestLongTwoStacks(t *testing.T) {
	h := newHost(t)
	platform, app := h.example("two-stacks/cluster"), h.example("two-stacks/app")
	platform.deploy()
	cluster := platform.pulumi("stack", "output", "clusterName")
	app.pulumi("config", "set", "clusterStack", platform.pulumi("stack", "--show-name", "--fully-qualify-stack-names"))
	app.deploy()
	h.requireAnswers(cluster, 1)

	h.run("docker", "kill", cluster)
	app.pulumi("refresh", "--skip-preview")
	require.NotNil(t, app.state("web"))
	platform.up("--replace", platform.state("shared").URN)
	app.extraEnv = []string{deleteUnreachable}
	app.up()
	app.extraEnv = nil
	h.requireAnswers(cluster, 1)
	app.remove()
	require.Empty(t, h.get(cluster, "deployment/web", ".kind"))
	platform.remove(cluster)
}

func TestE2ECoreDemo(t *testing.T) {
	h := newHost(t)
	demo := h.write("demo/scripts/demo", h.read(filepath.Join(root, "scripts/demo")))
	h.write("demo/Pulumi.yaml", h.read(filepath.Join(root, "Pulumi.yaml")))
	h.env = append(h.env, "WEB_IMAGE="+exampleImage())
	printed := h.run("env", pathWithoutMinikube(), "bash", "-c", `bash "$0" up 2>&1`, demo)
	require.NotContains(t, printed, "from $PATH")
	require.Regexp(t, `(?s)The workload answers:.*(hello|nginx)`, printed)
	cluster := regexp.MustCompile(`--context (\S+) get pods`).FindStringSubmatch(printed)[1]
	require.Regexp(
		t,
		"hello|nginx",
		h.run("curl", "--silent", "--cacert", filepath.Join(h.folder, "demo/.demo/ca.pem"),
			regexp.MustCompile(`https://\S+$`).FindString(printed)),
	)
	h.run("bash", demo, "down")
	h.requireGone(cluster)
}
