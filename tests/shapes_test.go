//go:build e2e

package tests

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// shape names the kind of machine that the lab imitates, and is "" on the engine's own host. In a container's shape,
// the tests themselves run in that container.
var shape = os.Getenv("LAB_SHAPE")

const desktopShape, devcontainerShape, gitlabShape = "desktop", "devcontainer", "gitlab"

// wholeStack has one of each resource that a single node allows.
type wholeStack struct {
	*stack
	cluster string
	// remote is set where the engine is on another host.
	remote bool
	// listeners are the inputs of the resources that open a port.
	listeners map[string]object
}

func newWholeStack(t *testing.T, cluster string) *wholeStack {
	require.True(t, inLab && shape != "", "run it in the lab, with `make e2e-desktop` or `make e2e-container`")
	h := newHost(t)
	s := &wholeStack{
		stack:   h.clusterStack("whole", object{"clusterName": cluster, "loadBalancer": true}),
		cluster: cluster,
		remote:  shape == gitlabShape,
	}
	s.addWorkloads()
	s.addService("shop", object{"type": "LoadBalancer"})
	s.listeners = map[string]object{
		"to-shop": s.addForward("shop", "http"),
		"own":     s.addRegistry("own", object{}),
		"edge":    {"clusterId": "${cluster.clusterId}", "domain": "shop.localhost"},
	}
	s.inputs("cluster")["registries"] = []string{"${own.name}"}
	s.resources["edge"] = object{"type": "minikube:IngressController", "properties": s.listeners["edge"]}
	s.addSite()

	t.Cleanup(func() { _, _ = h.try("docker", "rmi", "shape-image") })
	h.buildImage("shape-image", "loaded")
	s.addImage("image", "${cluster.clusterName}", object{"name": "shape-image"})
	return s
}

// addSite adds an Ingress that routes the domain of the controller "edge" to the Service "shop".
func (s *stack) addSite() {
	backend := object{"service": object{"name": "${shop.metadata.name}", "port": object{"name": "http"}}}
	s.addObject("site", "kubernetes:networking.k8s.io/v1:Ingress", object{"spec": object{"rules": []object{{
		"host": "${edge.domain}",
		"http": object{"paths": []object{{"path": "/", "pathType": "Prefix", "backend": backend}}},
	}}}})
}

// requireAnswers uses the outputs at once, as a test runner does.
func (s *wholeStack) requireAnswers() {
	s.t.Helper()
	forward := s.state("to-shop")
	require.Regexp(s.t, "^web-", page(forward.text("url")))
	s.requireKubeconfigWorks(s.state("cluster").text("kubeconfig"), s.cluster)

	engineHost := forward.text("host")
	require.Equal(s.t, "{}", page(fmt.Sprintf("http://%s:%v/v2/", engineHost, s.state("own").Outputs["port"])))

	e := s.edge("edge")
	e.address = fmt.Sprint(engineHost, ":", e.Outputs["httpsPort"])
	s.eventually("the Ingress is served", func() bool { return strings.HasPrefix(e.ask("", "/", nil), "web-") })
}

// takePort holds a port of the engine's host until the test ends.
func (s *wholeStack) takePort(t *testing.T, port string) {
	if shape != desktopShape {
		holder := s.run("docker", "run", "--detach", "--publish", port+":80", webImage)
		t.Cleanup(func() { _, _ = s.try("docker", "rm", "--force", holder) })
		return
	}
	s.eventually("the engine has let go of the port", func() bool {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err == nil {
			t.Cleanup(func() { _ = listener.Close() })
		}
		return err == nil
	})
}

func TestShapeEveryResource(t *testing.T) {
	const name = "shape-whole"
	s := newWholeStack(t, name)
	h, inputs := s.host, s.inputs("cluster")
	objectsBefore := h.engineObjects()
	source := h.write("whole/src/page", "from the project")
	inputs["mounts"] = []object{mount("./src", "/src")}

	if s.remote {
		h.step("a preview refuses what a remote engine can't do, with the fix", s.testRemoteRefusals)
	}
	h.step("all answers as soon as up returns", func(t *testing.T) {
		s.pulumi("preview")
		printed := s.up()
		s.requireAnswers()
		require.Contains(t, printed, "To reach a Service from here, declare a Forward")
		require.Empty(t, s.preview("--refresh"))
		h.requireUsable(name, "cluster.local")
		require.Contains(t, h.nodeImages(name), "shape-image")

		_, err := net.DialTimeout("tcp", s.state("cluster").text("ip")+":8443", time.Second)
		require.Error(t, err, "the shape is wrong, since the node can be dialled")
	})
	requireIntact := s.markWorkloads(name)
	created := s.state("cluster")

	h.step("a pod pulls what was pushed", func(*testing.T) {
		image := s.state("own").text("address") + "/app:1"
		h.push(image, "pushed")
		h.requirePulls(name, image, "pushed")
	})
	if !s.remote {
		h.step("a relative mount is the project's folder", func(t *testing.T) {
			h.run("docker", "exec", name, "install", "--mode=644", "/src/page", "/src/copy")
			require.Equal(t, "from the project", h.read(filepath.Join(filepath.Dir(source), "copy")))
		})
		h.step("a pod reaches a process beside Pulumi", func(t *testing.T) {
			port := unusedPort(t)
			serveOnHost(t, "127.0.0.1", port, "host", 0)
			s.addHostService("api", 80, port)
			s.up()
			require.Equal(t, "host", s.answersInPod(name, "http://api"))
		})
	}
	h.step("a restart and a new container keep the kubeconfig", func(t *testing.T) {
		inputs["extraConfig"] = []string{restartingFlag}
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		s.requireAnswers()

		inputs["ports"] = []string{"30080"}
		require.Equal(t, "update", s.preview()["cluster"])
		require.NotContains(t, s.preview(), "web")
		s.up()
		s.requireAnswers()

		h.run("docker", "stop", name)
		s.up()
		s.requireAnswers()
		require.Equal(t, created.text("kubeconfig"), s.state("cluster").text("kubeconfig"))
		require.Empty(t, s.preview())
		requireIntact()
	})
	h.step("the minikube CLI agrees on the port", func(t *testing.T) {
		if shape == devcontainerShape {
			// The CLI expects a published port only where it knows that it can't dial a node, such as on WSL.
			h.env = append(h.env, "WSLPATH=unused")
			defer func() { h.env = h.env[:len(h.env)-1] }()
		}
		require.Contains(t, h.minikube(name, "status"), "kubeconfig: Configured")
	})
	h.step("a port that was taken meanwhile is replaced, with a warning", func(t *testing.T) {
		server, err := url.Parse(created.text("host"))
		require.NoError(t, err)
		h.run("docker", "stop", name)
		s.takePort(t, server.Port())

		require.Contains(t, s.up(), "Something else has taken the API server's port "+server.Port())
		require.NotEqual(t, created.text("host"), s.state("cluster").text("host"))
		s.requireAnswers()
		requireIntact()
	})
	h.step("a reset reads the file that is there now", func(t *testing.T) { s.testReset(t) })
	h.step("a saved cluster comes back from a relative path", func(t *testing.T) {
		_, options := s.addSnapshot("whole.snapshot")
		options["retainOnDelete"] = true
		s.up()
		s.requireAnswers()
		s.destroy()
		h.requireGone(name)

		restored := h.clusterStack("restored", object{"clusterName": name, "fromSnapshot": "../whole/whole.snapshot"})
		restored.up()
		require.Equal(t, "second", restored.inWeb(name, "cat /data/file"))
		restored.destroy()
	})
	h.requireGone(name)
	h.eventually("the engine is as it was", func() bool { return h.engineObjects() == objectsBefore })
}

func (s *wholeStack) testRemoteRefusals(t *testing.T) {
	require.Contains(t, s.fails("preview"), "listenAddress: is required, because docker runs on docker")
	for _, listener := range s.listeners {
		listener["listenAddress"] = "0.0.0.0"
	}
	require.Contains(t, s.fails("preview"), "mounts: the container engine is on another host")
	delete(s.inputs("cluster"), "mounts")
	require.Contains(t, s.fails("preview"), "give a domain that resolves to it, such as shop.test")
	s.listeners["edge"]["domain"] = "shop.test"

	s.addHostService("api", 80, 8080)
	require.Contains(t, s.fails("preview"), "a remote engine can't reach this machine's loopback")
	delete(s.resources, "host-api")
}

// testReset saves twice to one path, and resets after each save. It leaves "second" in the claim.
func (s *wholeStack) testReset(t *testing.T) {
	data := s.newStack("data")
	for _, round := range []string{"first", "second"} {
		s.inWeb(s.cluster, "echo "+round+" >/data/file")
		data.resources["seed"] = object{"type": "minikube:Snapshot", "properties": object{
			"clusterName": s.cluster, "path": "seed.snapshot", "claims": []string{"claim"}, "triggers": []string{round},
		}}
		data.up()

		s.inWeb(s.cluster, "echo spoilt >/data/file")
		data.resources["reset"] = object{"type": "minikube:Restore", "properties": object{
			"clusterName": s.cluster, "path": "${seed.path}", "triggers": []string{round},
		}}
		data.up()
		require.Equal(t, round, s.inWeb(s.cluster, "cat /data/file"))
	}
	data.destroy()
}
