//go:build e2e

package tests

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// privateRegistry asks for a password, which can change, and then passes requests on to one of the test's registries.
type privateRegistry struct {
	*httptest.Server
	password atomic.Value
}

// newPrivateRegistry listens on the lab's own address, which a node reaches from its first start.
func (h *host) newPrivateRegistry(backend, password string) *privateRegistry {
	r, proxy := &privateRegistry{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend})
	r.password.Store(password)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, given, _ := request.BasicAuth(); given == r.password.Load() {
			proxy.ServeHTTP(w, request)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	require.NoError(h.t, r.Listener.Close())
	var err error
	r.Listener, err = net.Listen("tcp", "192.0.2.53:0")
	require.NoError(h.t, err)
	r.Start()
	h.t.Cleanup(r.Close)
	return r
}

// requirePullIsDenied has a new pod try to pull the image.
func (h *host) requirePullIsDenied(cluster, image string) {
	h.t.Helper()
	pod := "denied-" + strconv.FormatInt(time.Now().UnixMilli(), 36)
	h.kubectl(cluster, "run", pod, "--image", image, "--image-pull-policy=Always", "--restart=Never")
	h.eventually("the pull is denied", func() bool {
		status := h.get(cluster, "pod/"+pod, ".status.containerStatuses[*].state")
		require.NotContains(h.t, status, "running")
		return strings.Contains(status, "no basic auth credentials") || strings.Contains(status, "401 Unauthorized")
	})
	h.kubectl(cluster, "delete", "pod/"+pod, "--wait=false")
}

func TestE2ERegistryLogins(t *testing.T) {
	if !inLab {
		t.Skip("the private registry listens on the lab's own address")
	}
	const name, secret = "e2e-logins", "never-shown"
	const first, second = `first: "$x" ` + secret, "second-" + secret
	h := newHost(t)
	platform := h.newStack("platform")
	platform.addRegistry("own", object{})
	platform.up()
	address := platform.state("own").text("address")
	h.push(address+"/app:1", "private")
	private := h.newPrivateRegistry(address, first)
	registry := private.Listener.Addr().String()

	// The nodes find the private registry under its own address, and in the place of Docker Hub.
	var files []object
	for _, host := range []string{registry, "docker.io"} {
		files = append(files, object{
			"path":    "/etc/containerd/certs.d/" + host + "/hosts.toml",
			"content": fmt.Sprintf("server = %q\n[host.%[1]q]\n", private.URL),
		})
	}
	h.run("docker", "pull", address+"/app:1")
	h.run("docker", "tag", address+"/app:1", address+"/team/app:1")
	h.run("docker", "push", address+"/team/app:1")
	h.run("docker", "rmi", address+"/app:1", address+"/team/app:1")
	image, hubImage := registry+"/app:1", "team/app:1"

	inputs := object{"clusterName": name, "registryLogins": []string{registry}, "files": files}
	s := h.clusterStack("logins", inputs)
	commands := h.write("commands", "")
	s.extraEnv = []string{
		h.dockerShim(`*) echo "$*" >>` + commands + ` ;;`),
		"DOCKER_CONFIG=" + filepath.Dir(h.write("docker/config.json", "{}")),
	}
	encoded := base64.StdEncoding.EncodeToString([]byte("me:" + first))
	snapshot := filepath.Join(h.folder, "logins.snapshot")
	printed := ""
	up := func() { printed += s.up("--diff", "--debug") }
	kubelet := func() string {
		return h.run("docker", "exec", name, "systemctl", "show", "kubelet", "--property=MainPID")
	}

	h.step("a registry with no login is refused", func(t *testing.T) {
		require.Contains(t, s.fails("preview"), "run `docker login "+registry+"`")
	})
	h.step("a new cluster pulls with the host's login, and with no other", func(t *testing.T) {
		h.write("docker/config.json", fmt.Sprintf(
			`{"auths": {%q: {"auth": %q}, "https://index.docker.io/v1/": {"auth": %[2]q}}}`, registry, encoded))
		up()
		h.requirePulls(name, image, "private")
		h.requirePullIsDenied(name, hubImage)
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("a helper's new token works at once, with no restart", func(t *testing.T) {
		private.password.Store(second)
		h.requirePullIsDenied(name, image)
		h.write("docker/config.json", `{"credsStore": "test"}`)
		helper := h.write("shim/docker-credential-test", `#!/bin/sh
			[ "$1" = get ] || exit 1
			echo '{"Username": "me", "Secret": "`+second+`"}'`)
		require.NoError(t, os.Chmod(helper, 0o755))

		before := kubelet()
		require.Equal(t, clusterAlone, s.preview())
		up()
		h.requirePulls(name, image, "private")
		require.Equal(t, before, kubelet())
	})
	h.step("Docker Hub is added in place", func(t *testing.T) {
		booted := h.inspect(name, "{{.State.StartedAt}}")
		inputs["registryLogins"] = []string{registry, "docker.io"}
		up()
		h.requirePulls(name, hubImage, "private")
		require.Equal(t, booted, h.inspect(name, "{{.State.StartedAt}}"))
	})
	h.step("a new container has the logins", func(t *testing.T) {
		container := h.inspect(name, "{{.Id}}")
		inputs["ports"] = []string{"127.0.0.1:18580:30080"}
		up()
		require.NotEqual(t, container, h.inspect(name, "{{.Id}}"))
		h.requirePulls(name, image, "private")
	})
	h.step("no snapshot, state, log or command line has them", func(t *testing.T) {
		h.run("docker", "exec", name, "sh", "-c", "echo planted-in-the-node >/var/lib/planted")
		_, options := s.addSnapshot(snapshot)
		options["retainOnDelete"] = true
		up()
		// Finding the planted text proves that the search sees the node's files.
		require.Equal(t, "planted-in-the-node", h.run("sh", "-c",
			`lz4 -dc "$1" | grep -aoF -e "$2" -e "$3" -e planted-in-the-node`, "sh", snapshot, secret, encoded))
		require.NotContains(t, h.run("tar", "-I", "lz4", "-tf", snapshot), "minikube/pulumi")

		for where, text := range map[string]string{
			"Pulumi's output": printed,
			"the state":       s.pulumi("stack", "export", "--show-secrets"),
			"command lines":   h.read(commands),
			"the journal":     h.run("docker", "exec", name, "journalctl", "--no-pager"),
			"the home":        h.run("find", h.home, "-type", "f", "-exec", "cat", "{}", "+"),
		} {
			require.NotEmpty(t, text, where)
			require.False(t, strings.Contains(text, secret) || strings.Contains(text, encoded), where)
		}
		h.requirePulls(name, image, "private")
	})
	h.step("a login that is taken out of the program leaves the node", func(t *testing.T) {
		inputs["registryLogins"] = []string{"docker.io"}
		up()
		h.requirePullIsDenied(name, image)
		delete(inputs, "registryLogins")
		up()
		h.requirePullIsDenied(name, hubImage)
		require.NotContains(
			t,
			h.run("docker", "exec", name, "find", "/etc/systemd", "/var/lib/minikube/pulumi"),
			"logins",
		)
		require.Empty(t, s.preview())
	})
	h.step("a restored cluster gets the host's logins", func(t *testing.T) {
		s.destroy()
		delete(s.resources, "snapshot")
		inputs["fromSnapshot"], inputs["registryLogins"] = snapshot, []string{registry}
		up()
		h.requirePulls(name, image, "private")
		h.requirePullIsDenied(name, hubImage)
	})
	s.destroy()
	platform.destroy()
	h.requireGone(name)
}
