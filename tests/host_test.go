//go:build e2e

package tests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
)

type object = map[string]any

var (
	root, _ = filepath.Abs("..")
	// webImage needs sh, httpd, wget and nslookup.
	webImage = cmp.Or(os.Getenv("WEB_IMAGE"), "busybox:1.36")
	inLab    = os.Getenv("LAB_DIR") != ""
)

// The lab has these two releases.
const oldRelease, newRelease = "v1.33.4", "v1.34.3"

// scaled stretches a time limit for slow machines, such as the lab's virtual one.
func scaled(limit time.Duration) time.Duration {
	factor, _ := strconv.Atoi(os.Getenv("TEST_TIME_SCALE"))
	return limit * time.Duration(max(factor, 1))
}

const bystanderKubeconfig = `apiVersion: v1
kind: Config
current-context: work
clusters: [{name: work, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: work, context: {cluster: work, user: work, namespace: team}}]
users: [{name: work, user: {token: work-token}}]
`

// host is a user's machine: an empty minikube home that shares only the download cache, and a
// kubeconfig with one context of the user's own.
type host struct {
	t                        *testing.T
	folder, home, kubeconfig string
	env                      []string
}

func newHost(t *testing.T, env ...string) *host {
	// Short paths, because sockets of the ssh program live under them.
	folder, err := os.MkdirTemp("", "e2e")
	require.NoError(t, err)
	h := &host{
		t:          t,
		folder:     folder,
		home:       filepath.Join(folder, ".minikube"),
		kubeconfig: filepath.Join(folder, "kubeconfig"),
	}
	h.makeHome()
	if !inLab {
		require.NoError(t, exec.Command("docker", "pull", webImage).Run())
	}
	h.write("kubeconfig", bystanderKubeconfig)
	h.env = slices.Concat(os.Environ(), []string{
		"MINIKUBE_HOME=" + h.home, "KUBECONFIG=" + h.kubeconfig, "MINIKUBE_WANTUPDATENOTIFICATION=false",
		"PULUMI_BACKEND_URL=file://" + folder, "PULUMI_CONFIG_PASSPHRASE=test", "PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_SKIP_CONFIRMATIONS=true", "MINIKUBE_DRIVER=docker",
	}, env)
	t.Cleanup(func() {
		// Whatever a failed test left would block the next one's node.
		profiles, _ := os.ReadDir(filepath.Join(h.home, "profiles"))
		for _, profile := range profiles {
			_, _ = h.try(
				"sh",
				"-c",
				`docker ps -aq --filter "name=^/?$1(-m[0-9]+|_forward_.*|_hostservice_.*)?$" | xargs docker rm -fv; `+
					`minikube delete -p "$1"`,
				"sh",
				profile.Name(),
			)
		}
		_, _ = h.try(
			"sh",
			"-c",
			`docker ps -aq --filter "name=^/?$1" | xargs docker rm -f; `+
				`docker volume ls -q --filter "name=^$1" | xargs docker volume rm`,
			"sh",
			testRegistry,
		)
		kept, _ := filepath.Glob(filepath.Join(h.home, "set-aside", "*"))
		for _, folder := range kept {
			_, _ = h.try("sh", "-c", `docker volume ls -q --filter "name=_kept_${1##*-}$" | xargs docker volume rm`,
				"sh", folder)
		}
		if t.Failed() {
			t.Logf("files kept in %s", folder)
		} else {
			_ = os.RemoveAll(folder)
		}
	})
	return h
}

func (h *host) makeHome() {
	userHome, _ := os.UserHomeDir()
	cache := filepath.Join(cmp.Or(os.Getenv("MINIKUBE_HOME"), filepath.Join(userHome, ".minikube")), "cache")
	require.NoError(h.t, os.MkdirAll(cache, 0o755))
	require.NoError(h.t, os.MkdirAll(h.home, 0o755))
	require.NoError(h.t, os.Symlink(cache, filepath.Join(h.home, "cache")))
}

// step runs a part of a scenario as a subtest, and ends the scenario if it fails.
func (h *host) step(name string, part func(t *testing.T)) {
	outer := h.t
	defer func() { h.t = outer }()
	if !outer.Run(name, func(t *testing.T) { h.t = t; part(t) }) {
		outer.FailNow()
	}
}

func (h *host) write(name, content string) string {
	path := filepath.Join(h.folder, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(h.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (h *host) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(h.t, err)
	return string(content)
}

func (h *host) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Env = slices.Clone(h.env)
	return command
}

// output returns the standard output of a command that succeeds, and everything of one that fails.
func output(command *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return stdout.String() + stderr.String(), err
	}
	return strings.TrimSpace(stdout.String()), nil
}

func (h *host) try(name string, args ...string) (string, error) {
	return output(h.command(name, args...))
}

func (h *host) run(name string, args ...string) string {
	h.t.Helper()
	printed, err := h.try(name, args...)
	require.NoError(h.t, err, "%s %q:\n%s", name, args, printed)
	return printed
}

// minikube runs the CLI, as a user might beside Pulumi.
func (h *host) minikube(cluster string, args ...string) string {
	h.t.Helper()
	return h.run("minikube", append([]string{"--profile", cluster}, args...)...)
}

func (h *host) kubectl(cluster string, args ...string) string {
	h.t.Helper()
	return h.run(
		"kubectl",
		append([]string{"--context", cluster, "--request-timeout", scaled(30 * time.Second).String()}, args...)...)
}

func (h *host) get(cluster, what, path string, flags ...string) string {
	h.t.Helper()
	return h.kubectl(
		cluster,
		append([]string{"get", what, "--ignore-not-found", "-o", "jsonpath={" + path + "}"}, flags...)...)
}

func (h *host) inspect(container, format string) string {
	h.t.Helper()
	return h.run("docker", "container", "inspect", "--format", format, container)
}

func (h *host) profilePath(cluster, file string) string {
	return filepath.Join(h.home, "profiles", cluster, file)
}

func (h *host) profile(cluster string) (profile object) {
	require.NoError(h.t, json.Unmarshal([]byte(h.read(h.profilePath(cluster, "config.json"))), &profile))
	return profile
}

func (h *host) eventually(what string, holds func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(scaled(90 * time.Second)); !holds(); time.Sleep(250 * time.Millisecond) {
		require.True(h.t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// requireUsable checks that the cluster is usable, with no retry: a new pod needs a Ready
// node and the default service account, and then resolves a Service.
func (h *host) requireUsable(cluster, domain string) {
	h.t.Helper()
	require.Regexp(h.t, "^True( True)*$",
		h.get(cluster, "nodes", `.items[*].status.conditions[?(@.type=="Ready")].status`))
	h.requireResolves(cluster, "kubernetes.default.svc."+domain)
}

// requireDNSStays is for right after an `up` in which kubeadm has rewritten CoreDNS's Deployment.
func (h *host) requireDNSStays(cluster string) {
	h.t.Helper()
	pods := func() string {
		return h.kubectl(
			cluster,
			"get",
			"pods",
			"--namespace=kube-system",
			"--selector=k8s-app=kube-dns",
			"--output=go-template",
			"--template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} "+
				"{{range .status.containerStatuses}}{{.ready}}{{end}}{{end}}{{end}}",
		)
	}
	first := pods()
	require.Regexp(h.t, `^\S+ true$`, first)
	h.kubectl(cluster, "rollout", "status", "deployment/coredns", "--namespace=kube-system", "--timeout=1m")
	require.Equal(h.t, first, pods())
}

func (h *host) requireResolves(cluster, name string) {
	h.t.Helper()
	pod := "lookup-" + strconv.FormatInt(time.Now().UnixMilli(), 36)
	h.kubectl(cluster, "run", pod, "--namespace=default", "--image", webImage, "--restart=Never", "--command", "--",
		"nslookup", "-type=a", name+".")
	phase := ""
	h.eventually("the lookup ends", func() bool {
		phase = h.get(cluster, "pod/"+pod, ".status.phase", "--namespace=default")
		return phase == "Succeeded" || phase == "Failed"
	})
	require.Equal(h.t, "Succeeded", phase)
}

// engineObjects lists the engine's containers, volumes and networks.
func (h *host) engineObjects() string {
	return h.run("sh", "-c", "(docker ps -a --format '{{.Names}}'; docker volume ls -q; docker network ls -q) | sort")
}

// requireGone looks everywhere that a cluster leaves something.
func (h *host) requireGone(cluster string) {
	h.t.Helper()
	require.Empty(h.t, h.run("docker", "ps", "--all", "--quiet", "--filter", "name="+cluster), "containers")
	require.Empty(h.t, h.run("docker", "volume", "ls", "--quiet", "--filter", "name="+cluster), "volumes")
	require.Empty(h.t, h.run("docker", "network", "ls", "--quiet", "--filter", "name="+cluster), "networks")
	for _, pattern := range []string{
		filepath.Join(h.home, "profiles", cluster),
		filepath.Join(h.home, "machines", cluster+"*"),
		filepath.Join(h.home, "set-aside", cluster+"*"),
		filepath.Join(os.TempDir(), "pulumi-minikube-*", cluster+".lock"),
	} {
		left, err := filepath.Glob(pattern)
		require.NoError(h.t, err)
		require.Empty(h.t, left)
	}
	require.NotContains(h.t, h.read(h.kubeconfig), cluster)
}

func (h *host) requireOwnContextIntact() {
	h.t.Helper()
	want, err := clientcmd.Load([]byte(bystanderKubeconfig))
	require.NoError(h.t, err)
	got, err := clientcmd.Load([]byte(h.read(h.kubeconfig)))
	require.NoError(h.t, err)
	require.Equal(h.t, "work", got.CurrentContext)
	require.Equal(h.t, []any{want.Clusters["work"], want.Contexts["work"], want.AuthInfos["work"]},
		[]any{got.Clusters["work"], got.Contexts["work"], got.AuthInfos["work"]})
}
