//go:build e2e

package tests

import (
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
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// testRegistry starts the name of each registry that a test makes.
const testRegistry = "e2e-images"

func (s *stack) addRegistry(name string, inputs object) object {
	inputs["name"] = testRegistry + "-" + name
	s.resources[name] = object{"type": "minikube:Registry", "properties": inputs}
	return inputs
}

// push builds an image that serves the page, and leaves it in the registry alone.
func (h *host) push(image, page string) {
	h.buildImage(image, page)
	h.run("docker", "push", image)
	h.run("docker", "rmi", image)
}

// requirePulls has a new pod pull the image and print its page.
func (h *host) requirePulls(cluster, image, page string, flags ...string) {
	h.t.Helper()
	pod := "pull-" + strconv.FormatInt(time.Now().UnixMilli(), 36)
	h.kubectl(
		cluster,
		append(
			append([]string{"run", pod, "--image", image, "--image-pull-policy=Always", "--restart=Never"}, flags...),
			"--command",
			"--",
			"cat",
			"/www/index.html",
		)...)
	h.eventually("the pod ends", func() bool {
		status := h.get(cluster, "pod/"+pod, ".status.containerStatuses[*].state")
		require.NotContains(h.t, status, "ErrImage")
		return strings.Contains(status, `"exitCode":0`)
	})
	require.Equal(h.t, page, h.kubectl(cluster, "logs", pod))
	// A pod that has ended still keeps its image on the node.
	h.kubectl(cluster, "delete", "pod/"+pod)
}

// remote stands for a registry on the internet, in front of one of the test's own.
type remote struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []string
}

// newRemote listens on the host's side of a container's one network. It is not started yet.
func (h *host) newRemote(member, backend, password string) *remote {
	r, proxy := &remote{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend})
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		r.requests = append(r.requests, request.Method+" "+request.URL.Path)
		r.mutex.Unlock()
		switch _, given, _ := request.BasicAuth(); {
		case request.URL.Path == "/token" && given == password:
			_, _ = fmt.Fprint(w, `{"token":"granted"}`)
		case password == "" || request.Header.Get("Authorization") == "Bearer granted":
			proxy.ServeHTTP(w, request)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+r.URL+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	require.NoError(h.t, r.Listener.Close())
	var err error
	r.Listener, err = net.Listen("tcp",
		h.inspect(member, "{{range .NetworkSettings.Networks}}{{.Gateway}}{{end}}")+":0")
	require.NoError(h.t, err)
	return r
}

// seen returns the requests since the last call.
func (r *remote) seen() (requests []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	requests, r.requests = r.requests, nil
	return requests
}

func (h *host) requireNoRegistry() {
	h.t.Helper()
	require.NotContains(h.t, h.run("docker", "ps", "--all")+h.run("docker", "volume", "ls"), testRegistry)
}

func TestLongRegistry(t *testing.T) {
	const name, password = "long-registry", `a: "b" #never-shown`
	h := newHost(t)
	platform := h.newStack("platform")
	own := platform.addRegistry("own", object{})
	platform.up()
	address := platform.state("own").text("address")
	h.push(address+"/app:1", "first")
	h.push(address+"/far:1", "from afar")
	far := h.newRemote(testRegistry+"-own", address, password)
	far.Start()
	defer far.Close()
	farImage := far.Listener.Addr().String() + "/far:1"
	inputs := object{"clusterName": name, "registries": []string{testRegistry + "-own"}}
	s := h.clusterStack("first", inputs)
	announced := func() string {
		return h.get(name, "configmap/local-registry-hosting", ".data", "--namespace=kube-public")
	}

	h.step("pods pull what the host pushed, under the same name", func(t *testing.T) {
		s.up()
		h.requirePulls(name, address+"/app:1", "first")
		require.Contains(t, announced(), `host: \"`+address)
		require.Equal(t, "5000/tcp -> "+strings.Replace(address, "localhost", "127.0.0.1", 1),
			h.run("docker", "port", testRegistry+"-own"))
		require.Empty(t, s.preview("--refresh"))
		require.Empty(t, platform.preview("--refresh"))
	})
	booted := h.inspect(name, "{{.State.StartedAt}}")
	h.step("it heals with its images, and its clusters need nothing", func(t *testing.T) {
		for _, damage := range [][]string{{"stop"}, {"rm", "--force"}} {
			h.run("docker", append(damage, testRegistry+"-own")...)
			require.Equal(t, steps{"own": "update"}, platform.preview())
			platform.up()
			h.requirePulls(name, address+"/app:1", "first")
			require.Empty(t, s.preview())
		}
	})
	h.step("a failed change puts it back, and a forced replacement keeps its images", func(t *testing.T) {
		own["proxy"] = object{"remoteUrl": far.URL}
		h.run("docker", "tag", webImage, "e2e-no-registry")
		defer h.run("docker", "rmi", "e2e-no-registry")
		own["image"] = "e2e-no-registry"
		require.Contains(t, platform.upFails(), "the registry does not answer")
		delete(own, "image")
		delete(own, "proxy")
		require.Empty(t, platform.preview())
		platform.up("--replace", platform.state("own").URN)
		h.requirePulls(name, address+"/app:1", "first")
	})
	h.step("a mirror is added in place, and its password is on no command line", func(t *testing.T) {
		platform.addRegistry("mirror",
			object{"proxy": object{"remoteUrl": far.URL, "username": "me", "password": password}})
		commands := filepath.Join(h.folder, "commands")
		platform.extraEnv = []string{h.dockerShim(`*) echo "$*" >>` + commands + ` ;;`)}
		printed := platform.pulumi("up", "--yes", "--diff") + platform.pulumi("refresh", "--yes", "--diff")
		require.Contains(t, h.read(commands), "--env-file")
		require.NotContains(t, printed+platform.pulumi("stack", "export")+h.read(commands), "never-shown")
		require.Empty(t, platform.preview())

		inputs["registries"] = []string{testRegistry + "-mirror", testRegistry + "-own"}
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		h.requirePulls(name, farImage, "from afar")
		require.Contains(t, fmt.Sprint(far.seen()), "GET /v2/far/blobs/")
		require.Contains(t, announced(), address)
	})
	h.step("one is taken away in place", func(t *testing.T) {
		inputs["registries"] = []string{testRegistry + "-mirror"}
		s.up()
		require.Empty(t, announced())
		require.NotContains(t, h.inspect(testRegistry+"-own", "{{.NetworkSettings.Networks}}"), name)
		require.NotContains(t, h.run("docker", "exec", name, "ls", "/etc/containerd/certs.d"), address)
		require.Equal(t, booted, h.inspect(name, "{{.State.StartedAt}}"))
	})
	h.step("a second cluster pulls nothing from the remote", func(t *testing.T) {
		inputs["running"] = false
		s.up()
		second := h.clusterStack("second",
			object{"clusterName": name + "2", "registries": []string{testRegistry + "-mirror", testRegistry + "-own"}})
		second.up()
		far.seen()
		h.requirePulls(name+"2", farImage, "from afar")
		requests := far.seen()
		t.Logf("the remote saw %q", requests)
		for _, request := range requests {
			require.Regexp(t, "^HEAD /v2/far/manifests/1$|^GET /token$", request,
				"it may only be asked what the tag means now")
		}
		h.requirePulls(name+"2", address+"/app:1", "first")
		second.destroy()
		h.requireGone(name + "2")
	})
	h.step("a name that does not exist costs nothing", func(t *testing.T) {
		s.destroy()
		h.requireGone(name)
		inputs["registries"] = []string{"no-such-registry"}
		require.Contains(t, s.upFails(), `"no-such-registry" does not exist`)
		h.requireGone(name)
	})
	platform.destroy()
	h.requireNoRegistry()
}

func TestE2ERegistryAdoption(t *testing.T) {
	const name = testRegistry + "-theirs"
	h := newHost(t)
	h.run("docker", "run", "--detach", "--name", name, "--publish", "127.0.0.1:18500:5000", "registry:2")
	h.awaitPage("http://127.0.0.1:18500/v2/")
	h.push("localhost:18500/kept:1", "kept")
	id, volume := h.inspect(name, "{{.Id}}"), h.inspect(name, "{{(index .Mounts 0).Name}}")
	s := h.newStack("adoption")
	inputs := s.addRegistry("theirs", object{"port": 18500})

	require.Contains(t, s.upFails(), "is not this resource's")
	s.resource("theirs")["options"] = object{"import": name}
	s.up()
	delete(s.resource("theirs"), "options")
	require.Empty(t, s.preview())
	require.Equal(t, id, h.inspect(name, "{{.Id}}"))

	inputs["port"] = 18501
	s.up("--replace", s.state("theirs").URN)
	require.Contains(t, page("http://127.0.0.1:18501/v2/_catalog"), "kept")

	h.run("docker", "rm", "--force", name)
	h.run("docker", "run", "--detach", "--name", name, webImage)
	require.Contains(t, s.fails("preview"), "is not this resource's")
	s.destroy()
	require.Equal(t, "running", h.inspect(name, "{{.State.Status}}"))
	require.NotContains(t, h.run("docker", "volume", "ls"), volume)
}

// The lab's nodes have Docker, but not the adapter that Kubernetes needs for it.
func TestLongRegistryWithTheDockerRuntime(t *testing.T) {
	const name = "long-docker"
	h := newHost(t)
	inputs := object{
		"clusterName":      name,
		"noKubernetes":     true,
		"containerRuntime": "docker",
		"registries":       []string{"${own.name}"},
	}
	s := h.clusterStack("docker", inputs)
	s.addRegistry("own", object{})
	s.up()
	image := s.state("own").text("address") + "/app:1"
	h.push(image, "first")
	h.run("docker", "exec", name, "docker", "pull", image)

	inputs["running"] = false
	s.up()
	h.minikube(name, "start", "--no-kubernetes", "--container-runtime=docker", "--kubernetes-version=")
	h.run("docker", "exec", name, "docker", "pull", image)
	s.destroy()
	h.requireGone(name)
	h.requireNoRegistry()
}

func TestE2ERegistryExample(t *testing.T) {
	h := newHost(t)
	e := h.example("registry")
	t.Cleanup(func() { _, _ = output(e.pulumiCommand("destroy", "--skip-preview")) })
	e.up("--target", "**::images", "--target", "**::dev")
	h.push("localhost:5001/greeter:v1", "first")
	e.deploy()
	cluster, url := e.pulumi("stack", "output", "clusterName"), e.pulumi("stack", "output", "url")
	require.Equal(t, "first", h.awaitPage(url))
	h.push("localhost:5001/greeter:v2", "second")
	e.up("--config", "tag=v2")
	h.eventually("the new build answers", func() bool { return page(url) == "second" })

	h.step("pods can name it by its container, also after a forced replacement of a removed one", func(*testing.T) {
		images := e.state("images")
		h.run("docker", "rm", "--force", images.text("name"))
		e.up("--replace", images.URN)
		h.requirePulls(cluster, "localhost:5001/greeter:v1", "first")
		// As in a folder where the stack has never run.
		h.run("docker", "rm", "--force", images.text("name"))
		require.NoError(h.t, os.RemoveAll(filepath.Join(h.home, "pulumi-registries")))
		e.up("--replace", images.URN)
		h.requirePulls(cluster, images.text("name")+":5000/greeter:v1", "first")
		h.requirePulls(cluster, "127.0.0.1:5001/greeter:v2", "second")
	})
	h.step("the kubelet pulls with the credentials in its folder", func(*testing.T) {
		private := h.newRemote(cluster, "localhost:5001", "letmein")
		private.Start()
		defer private.Close()
		address, s := private.Listener.Addr().String(), h.newStack("credentials")
		s.pulumi("import", "minikube:index:Cluster", "cluster", cluster, "--protect=false", "--generate-code=false",
			"--skip-preview")
		imported := s.state("cluster").Inputs
		delete(imported, "__internal")
		imported["files"] = []object{
			{
				"path":    "/var/lib/kubelet/config.json",
				"content": `{"auths": {"` + address + `": {"username": "me", "password": "letmein"}}}`,
			},
			{
				"path":    "/etc/containerd/certs.d/" + address + "/hosts.toml",
				"content": fmt.Sprintf("server = %q\n[host.%[1]q]\n", private.URL),
			},
		}
		s.resources["cluster"] = object{"type": "minikube:Cluster", "properties": imported}
		s.up()
		h.requirePulls(cluster, address+"/greeter:v1", "first")
	})
	h.step("an Image takes a tag with a digest, an OCI archive, and one image of several", func(t *testing.T) {
		// The example's workload names both tags, and would keep their images on the node.
		h.kubectl(cluster, "delete", "deployments", "--all", "--cascade=foreground")
		s := h.newStack("images")
		h.run("docker", "pull", "localhost:5001/greeter:v1")
		defer h.run("docker", "rmi", "localhost:5001/greeter:v1")
		_, digest, _ := strings.Cut(
			h.run("docker", "image", "inspect", "--format", "{{index .RepoDigests 0}}", "localhost:5001/greeter:v1"),
			"@",
		)
		several, oci := filepath.Join(h.folder, "several.tar"), filepath.Join(h.folder, "oci.tar")
		h.run("docker", "save", "--output", several, webImage, "localhost:5001/greeter:v1")
		h.run("docker", "exec", cluster, "ctr", "-n", "k8s.io", "content", "fetch", "--hosts-dir",
			"/etc/containerd/certs.d", "localhost:5001/greeter:v2")
		h.run(
			"sh",
			"-ec",
			`mkdir "$2.d"; docker exec "$1" ctr -n k8s.io images export - localhost:5001/greeter:v2 | tar -x -C "$2.d"
			tar -c -f "$2" -C "$2.d" index.json oci-layout blobs`,
			"sh",
			cluster,
			oci,
		)
		s.addImage("several", cluster, object{"archive": several})
		require.Regexp(t, "holds 2 images; set name to one of .*greeter:v1", s.fails("preview"))

		for want, source := range map[string][]object{
			"first": {
				{"name": "localhost:5001/greeter:v1@" + digest},
				{"archive": several, "name": "localhost:5001/greeter:v1"},
			},
			"second": {{"archive": oci}},
		} {
			for i, inputs := range source {
				s.resources = object{}
				s.addImage(fmt.Sprint(want, i), cluster, inputs)
				s.up()
				h.requirePulls(cluster, s.state(fmt.Sprint(want, i)).text("ref"), want, "--image-pull-policy=Never")
				s.destroy()
			}
		}
		require.NotContains(t, h.nodeImages(cluster), "minikube.invalid")
	})
	e.remove(cluster)
	require.NotContains(t, h.run("docker", "ps", "--all")+h.run("docker", "volume", "ls"), "images-")
}

// Later nodes, and those of pools, get all that the first one has.
func TestNodesNodeConfig(t *testing.T) {
	const name = "nodes-nodeconfig"
	second := name + "-m02"
	h := newNodesHost(t)
	h.run("docker", "tag", webImage, "nodes-image:1")
	s := h.clusterStack("nodeconfig", object{
		"clusterName": name, "memory": "2500mb", "registries": []string{"${own.name}"}, "loadBalancer": true,
		"files": []object{{"path": "/etc/team/note", "content": "for every node"}},
	})
	s.addRegistry("own", object{})
	s.addImage("image", "${cluster.clusterName}", object{"name": "nodes-image:1"})
	s.up()
	image := s.state("own").text("address") + "/app:1"
	h.push(image, "first")

	pool := h.newStack("pool")
	pool.resources["pool"] = object{"type": "minikube:NodePool", "properties": object{
		"clusterName": name, "nodeCount": 1, "taints": []object{{"key": "team", "effect": "NoSchedule"}},
	}}
	pool.up()
	require.Equal(t, "for every node", h.run("docker", "exec", second, "cat", "/etc/team/note"))
	require.Contains(t, h.nodeImages(second), "minikube.invalid/nodes-image")
	require.Empty(t, s.preview())

	h.kubectl(name, "run", "far", "--image", image, "--overrides", `{"spec":{"nodeName":"`+second+`"}}`)
	h.kubectl(name, "expose", "pod/far", "--type=LoadBalancer", "--port=80")
	h.kubectl(name, "wait", "pod/far", "--for=condition=Ready", "--request-timeout=0", "--timeout",
		scaled(3*time.Minute).String())
	h.eventually("the Service has an address", func() bool { return h.balanced(name, "far") != "" })
	require.Equal(t, "first", h.awaitPage("http://"+h.balanced(name, "far")))
	pool.resources["to-far"] = object{
		"type":       "minikube:Forward",
		"properties": object{"clusterName": name, "service": "far", "port": 80},
	}
	pool.up()
	require.Equal(t, "first", h.awaitPage(pool.url("far")))
	s.destroy()
	pool.destroy()
	h.requireGone(name)
}
