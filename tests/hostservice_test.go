//go:build e2e

package tests

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const hostServiceLabel = "minikube.pulumi.com/host-service"

// addHostService declares the resource "host-SERVICE", and returns its inputs.
func (s *stack) addHostService(service string, port, hostPort int) object {
	inputs := object{"clusterId": "${cluster.clusterId}", "service": service, "port": port, "hostPort": hostPort}
	if s.resources[service] != nil {
		inputs["service"] = "${" + service + ".id}"
	}
	s.resources["host-"+service] = object{"type": "minikube:HostService", "properties": inputs}
	return inputs
}

// unusedPort returns a port of the loopback on which nothing listens.
func unusedPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// serveOnHost answers every request with the text, after the delay, until stop is called.
func serveOnHost(t *testing.T, address string, port int, text string, delay time.Duration) (stop func()) {
	listener, err := net.Listen("tcp", net.JoinHostPort(address, fmt.Sprint(port)))
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(delay)
		fmt.Fprintln(w, text)
	})}
	go func() { _ = server.Serve(listener) }()
	stop = func() { _ = server.Close() }
	t.Cleanup(stop)
	return stop
}

// answersInPod asks a URL 20 times from the Deployment's pod, with no retry, and returns the different answers. That of
// a pod is "web", and that of a failure is "none".
func (s *stack) answersInPod(cluster, url string) string {
	s.t.Helper()
	return s.inWeb(cluster, `for i in $(seq 20); do timeout 2 wget -qO- `+url+` 2>/dev/null || echo none; done |
		cut -d- -f1 | sort -u | xargs`)
}

// hostServiceParts lists all that HostServices have in the engine and in the cluster.
func (h *host) hostServiceParts(cluster string) string {
	return h.run("docker", "ps", "--all", "--format={{.Names}}", "--filter", "label="+hostServiceLabel) +
		h.get(cluster, "endpointslices,validatingwebhookconfigurations", ".items[*].metadata.name",
			"--all-namespaces", "--selector="+hostServiceLabel)
}

func (s *stack) entry(service string) string {
	state := s.state("host-" + service)
	return state.text("clusterName") + "_hostservice_" + state.ID
}

func TestE2EHostService(t *testing.T) {
	const name = "e2e-host"
	h := newHost(t)
	volumes := h.run("docker", "volume", "ls", "--quiet")
	s := h.clusterStack("host", object{"clusterName": name})
	s.addWorkloads()
	s.addService("api", object{"type": "NodePort"})
	s.addService("headless", object{"clusterIP": "None"})
	s.addForward("api", "http")
	s.addForward("headless", 8000)
	s.up()
	const api = "http://api:8000"
	port := unusedPort(t)
	listeners := func() string {
		return h.run("sh", "-c", "ss --no-header --listening --tcp --numeric | awk '{print $4}' | sort")
	}

	h.step("with no process, up says so, and requests fail at once", func(t *testing.T) {
		require.Equal(t, "web", s.answersInPod(name, api))
		service, listening := h.get(name, "service/api", ".metadata.resourceVersion"), listeners()
		pooled := dial(t, s.state("to-api").text("address"))
		defer pooled.Close()
		node := h.inspect(name, "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}")
		atNodePort := dial(t, net.JoinHostPort(node, h.get(name, "service/api", ".spec.ports[0].nodePort")))
		defer atNodePort.Close()

		s.addHostService("api", 8000, port)
		s.addHostService("headless", 8000, port)
		printed := s.up()
		require.Contains(t, printed, fmt.Sprint("Nothing listens on the port ", port))
		require.NotContains(t, printed, "kube-proxy")
		began := time.Now()
		require.Equal(t, "none", s.answersInPod(name, api))
		require.Less(t, time.Since(began), scaled(10*time.Second), "a request has run into its timeout")

		for way, connection := range map[string]net.Conn{"a Forward": pooled, "the NodePort": atNodePort} {
			_, _ = io.WriteString(connection, "GET / HTTP/1.0\r\n\r\n")
			answer, _ := io.ReadAll(connection)
			require.NotContains(t, string(answer), "web-", "an old connection through %s still leads to the pod", way)
		}
		require.Equal(t, service, h.get(name, "service/api", ".metadata.resourceVersion"))
		require.Equal(t, listening, listeners(), "ports of the host")
	})
	h.step("a process on either loopback gets all the traffic, also of Forwards", func(t *testing.T) {
		stop := serveOnHost(t, "127.0.0.1", port, "four", 0)
		require.Equal(t, "four", s.answersInPod(name, api))
		require.Equal(t, "four", s.answersInPod(name, "http://headless:80"))
		require.Equal(t, []string{"four", "four"}, []string{page(s.url("api")), page(s.url("headless"))})
		stop()
		serveOnHost(t, "::1", port, "six", 0)
		require.Equal(t, "six", s.answersInPod(name, api))
		require.Empty(t, s.preview("--refresh"))
	})
	serveOnHost(t, "127.0.0.1", port, "host", 0)

	h.step("another network's container can't reach it", func(t *testing.T) {
		address := h.inspect(s.entry("api"), "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}")
		askFrom := func(network string) string {
			return h.run("docker", "run", "--rm", "--network", network, webImage,
				"sh", "-c", "timeout 2 wget -qO- http://"+address+" 2>/dev/null || echo none")
		}
		require.Equal(t, "host", askFrom(name))
		require.Equal(t, "none", askFrom("bridge"))
	})
	h.step("neither a new pod nor a new Forward splits the traffic", func(t *testing.T) {
		h.kubectl(name, "rollout", "restart", "deployment/web")
		h.kubectl(name, "rollout", "status", "deployment/web")
		s.resources["to-later"] = object{"type": "minikube:Forward", "properties": object{
			"clusterId": "${cluster.clusterId}", "service": "${headless.id}", "port": 8000,
		}}
		s.up()
		require.Equal(t, "host", s.answersInPod(name, api))
		require.Equal(t, "host", page(s.url("later")))
		require.Empty(t, s.preview())
	})
	h.step("a Service is made where there is none, and shared by its ports", func(t *testing.T) {
		s.addHostService("db", 5432, port)
		s.addHostService("metrics", 9187, port)["service"] = "db"
		s.up()
		require.Equal(t, "host", s.answersInPod(name, "http://db:5432"))
		delete(s.resources, "host-db")
		s.up()
		require.Equal(t, "9187", h.get(name, "service/db", ".spec.ports[*].port"))
		require.Equal(t, "host", s.answersInPod(name, "http://db:9187"))
	})
	h.step("it heals", func(t *testing.T) {
		h.run("docker", "rm", "--force", "--volumes", s.entry("api")+"_exit")
		h.kubectl(name, "delete", "service/db")
		h.kubectl(name, "delete", "validatingwebhookconfigurations",
			"--selector="+hostServiceLabel+"="+s.state("host-headless").ID)
		require.Equal(t, steps{"host-api": "update", "host-metrics": "update", "host-headless": "update"}, s.preview())
		s.up()
		require.Equal(t, "host", s.answersInPod(name, api))
		require.Equal(t, "host", s.answersInPod(name, "http://db:9187"))
	})
	h.step("it follows a restart, and does not hold that up", func(t *testing.T) {
		h.run("docker", "restart", s.entry("api"), s.entry("api")+"_exit")
		h.run("docker", "kill", name)
		require.NotContains(t, s.up(), "Not every workload")
		require.Equal(t, "host", s.answersInPod(name, api))
	})
	h.step("a delete gives the pods their traffic back at once", func(t *testing.T) {
		for _, each := range []string{"host-api", "host-headless", "host-metrics"} {
			delete(s.resources, each)
		}
		s.up()
		require.Equal(t, "web", s.answersInPod(name, api))
		require.Regexp(t, "^web-", page(s.url("later")))
		require.Empty(t, h.hostServiceParts(name))
		require.Empty(t, h.get(name, "service/db", ".kind"))
		require.NotContains(t, h.get(name, "service/api", ".metadata.annotations"), hostServiceLabel)
	})
	h.step("an engine in a virtual machine reaches the host by name", func(t *testing.T) {
		// The network's gateway plays that host.
		gateway := h.inspect(name, "{{range .NetworkSettings.Networks}}{{.Gateway}}{{end}}")
		s.extraEnv = []string{h.dockerShim(`info*'{{.Name}}|'*) echo 'docker-desktop|Docker Desktop|[]'; exit ;;
			run*_hostservice_*) shift; set -- run --add-host host.docker.internal:` + gateway + ` "$@" ;;`)}
		s.addHostService("api", 8000, port)
		require.Contains(t, s.up(), "can't reach it at host.docker.internal")
		require.NotContains(t, h.hostServiceParts(name), "_exit")
		serveOnHost(t, gateway, port, "outside", 0)
		require.Equal(t, "outside", s.answersInPod(name, api))
		s.extraEnv = nil
	})
	h.step("one that is deleted on a stopped cluster goes at the start", func(t *testing.T) {
		h.run("docker", "stop", name)
		s.pulumi("destroy", "--skip-preview", "--target", s.state("host-api").URN)
		delete(s.resources, "host-api")
		require.NotContains(t, s.up(), "Not every workload")
		require.Empty(t, h.hostServiceParts(name))
		require.Equal(t, "web", s.answersInPod(name, api))
	})
	h.step("destroy leaves nothing", func(t *testing.T) {
		s.destroy()
		h.requireGone(name)
		require.Equal(t, volumes, h.run("docker", "volume", "ls", "--quiet"))
	})
}

var breakpoint = flag.Duration("breakpoint", 10*time.Minute, "how long TestLongHostService holds its requests")

// TestLongHostService holds requests as a breakpoint does, and then replaces the cluster.
func TestLongHostService(t *testing.T) {
	const name = "long-host"
	h := newHost(t)
	s := h.clusterStack("host", object{"clusterName": name})
	port := unusedPort(t)
	s.addWorkloads()
	s.addHostService("api", 80, port)
	s.addForward("api", 80)["service"] = "${host-api.service}"
	s.resources["edge"] = object{
		"type":       "minikube:IngressController",
		"properties": object{"clusterId": "${cluster.clusterId}", "domain": "held.localhost"},
	}
	backend := object{"service": object{"name": "${host-api.service}", "port": object{"number": 80}}}
	s.addObject("site", "kubernetes:networking.k8s.io/v1:Ingress", object{"spec": object{"rules": []object{{
		"host": "${edge.domain}",
		"http": object{"paths": []object{{"path": "/", "pathType": "Prefix", "backend": backend}}},
	}}}})
	require.NotContains(t, s.up(), "No matching service")
	stop := serveOnHost(t, "127.0.0.1", port, "continued", *breakpoint)

	// None of these clients sends keepalives of its own.
	const request = "GET / HTTP/1.0\r\nHost: held.localhost\r\n\r\n"
	limit := *breakpoint + scaled(time.Minute)
	inPod := func(script string) func() string {
		return func() string {
			printed, _ := h.try("kubectl", "--context", name, "exec", "deployment/web", "--",
				"timeout", fmt.Sprint(int(limit.Seconds())), "sh", "-c", script, "sh", request)
			return printed
		}
	}
	fromHost := func(address string) func() string {
		connection := dial(t, address).(*net.TCPConn)
		require.NoError(t, connection.SetKeepAlive(false))
		require.NoError(t, connection.SetDeadline(time.Now().Add(limit)))
		return func() string {
			defer connection.Close()
			_, _ = io.WriteString(connection, request)
			answer, err := io.ReadAll(connection)
			return fmt.Sprint(string(answer), err)
		}
	}
	clients := map[string]func() string{
		"a pod":                           inPod("wget -qO- http://api"),
		"a pod that has finished sending": inPod(`printf %s "$1" | busybox nc api 80`),
		"a Forward":                       fromHost(s.state("to-api").text("address")),
		"the Ingress":                     fromHost(fmt.Sprint("127.0.0.1:", s.state("edge").Outputs["httpPort"])),
	}
	answers := make(chan [2]string)
	for client, ask := range clients {
		go func() { answers <- [2]string{client, ask()} }()
	}
	for range clients {
		answer := <-answers
		assert.Contains(t, answer[1], "continued", answer[0])
	}

	stop()
	serveOnHost(t, "127.0.0.1", port, "host", 0)
	s.inputs("cluster")["dnsDomain"] = "other.test"
	s.up()
	require.Equal(t, "host", s.answersInPod(name, "http://api"), "after a replacement")
	s.destroy()
	h.requireGone(name)
}

func TestFaultsHostService(t *testing.T) {
	const name, api = "faults-host", "http://api:8000"
	h := newHost(t)
	volumes := h.run("docker", "volume", "ls", "--quiet")
	platform, s := h.clusterStack("platform", object{"clusterName": name}), h.newStack("debug")
	platform.addWorkloads()
	platform.addService("api", object{})
	platform.up()
	port := unusedPort(t)
	serveOnHost(t, "127.0.0.1", port, "host", 0)
	inputs := s.addHostService("api", 8000, port)
	inputs["clusterId"] = platform.state("cluster").text("clusterId")

	requireWithPods := func() {
		h.t.Helper()
		require.Empty(h.t, h.hostServiceParts(name))
		require.Equal(h.t, "web", platform.answersInPod(name, api))
	}
	// strikeWhenRouted runs a shell command after the Service is routed to the host, and before the create ends.
	strikeWhenRouted := func(command string) {
		once := h.write("once", "")
		s.extraEnv = []string{h.dockerShim(`exec*orig-port-dst*) if rm ` + once + `; then ` + command + `; fi ;;`)}
		s.upFails()
		s.extraEnv = nil
	}

	h.step("a container that does not start leaves nothing", func(t *testing.T) {
		s.extraEnv = []string{h.dockerShim(`run*) shift; set -- run --read-only "$@" ;;`)}
		require.Regexp(t, "does not listen: .*Read-only", s.upFails())
		s.extraEnv = nil
		requireWithPods()
	})
	h.step("Ctrl-C gives the Service back", func(t *testing.T) {
		strikeWhenRouted(`kill -INT $(ps -o ppid= -p $PPID); sleep 1`)
		require.Empty(t, h.hostServiceParts(name))
		h.eventually("the pod has the traffic", func() bool { return platform.answersInPod(name, api) == "web" })
	})
	h.step("the cluster's next up removes what a killed create has left", func(t *testing.T) {
		strikeWhenRouted(`kill -9 $PPID`)
		require.NotEmpty(t, h.hostServiceParts(name))
		platform.up()
		requireWithPods()
	})
	h.step("the create after a killed one takes its place, and so does a forced replacement", func(t *testing.T) {
		strikeWhenRouted(`kill -9 $PPID`)
		s.up()
		s.up("--replace", s.state("host-api").URN)
		require.Equal(t, "host", platform.answersInPod(name, api))
		relays := strings.Fields(
			h.run("docker", "ps", "--all", "--format={{.Names}}", "--filter", "name=_hostservice_"),
		)
		require.Equal(t, []string{s.entry("api"), s.entry("api") + "_exit"}, slices.Sorted(slices.Values(relays)))
	})
	h.step("a killed delete is finished by the next", func(*testing.T) {
		s.extraEnv = []string{h.dockerShim(`rm*) kill -9 $PPID; exit ;;`)}
		s.fails("destroy", "--skip-preview")
		s.extraEnv = nil
		s.destroy()
		requireWithPods()
	})
	h.step("the cluster's destroy takes a host service of another stack with it", func(t *testing.T) {
		s.up()
		platform.destroy()
		h.requireGone(name)
		require.Equal(t, volumes, h.run("docker", "volume", "ls", "--quiet"))
		s.destroy()
	})
}
