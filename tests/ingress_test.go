//go:build e2e

package tests

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"k8s.io/client-go/util/cert"
)

// edge is a client of an IngressController, which trusts its CA alone.
type edge struct {
	*resourceState
	t *testing.T
	// address is what its names resolve to, as they do in a browser.
	address, caCertificate string
	// keepOpen leaves each new connection idle afterwards.
	keepOpen bool
}

func (s *stack) edge(name string) edge {
	state := s.state(name)
	return edge{state, s.t, fmt.Sprint("127.0.0.1:", state.Outputs["httpsPort"]), state.text("caCertificate"), false}
}

func (e edge) url(prefix string) string { return strings.Replace(e.text("url"), "//", "//"+prefix, 1) }

func (e edge) tls(prefix string) *tls.Config {
	roots, err := cert.NewPoolFromBytes([]byte(e.caCertificate))
	require.NoError(e.t, err)
	return &tls.Config{RootCAs: roots, ServerName: prefix + e.text("domain")}
}

// ask posts the body if there is one, on a new connection. It returns the answer, or the error's text.
func (e edge) ask(prefix, path string, body io.Reader) string {
	var answer strings.Builder
	if err := e.fetch(prefix, path, body, &answer); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(answer.String())
}

func (e edge) fetch(prefix, path string, body io.Reader, into io.Writer) error {
	client := &http.Client{Timeout: scaled(2 * time.Minute), Transport: &http.Transport{
		DisableKeepAlives: !e.keepOpen, TLSClientConfig: e.tls(prefix),
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", e.address) },
	}}
	request, err := http.NewRequest(map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == nil],
		e.url(prefix)+path, body)
	require.NoError(e.t, err)
	answer, err := client.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	_, err = io.Copy(into, answer.Body)
	return err
}

func (s *stack) awaitServed(e edge, prefix string) {
	s.t.Helper()
	s.eventually(e.url(prefix)+" is served", func() bool { return e.ask(prefix, "/", nil) == "served "+e.url(prefix) })
}

func (s *stack) addObject(name, kind string, properties object) {
	properties["metadata"] = object{"name": name}
	s.resources[name] = object{
		"type":       kind,
		"properties": properties,
		"options":    object{"provider": "${k8s}", "deletedWith": "${cluster}"},
	}
}

// addBackend adds tests/backend behind an Ingress that knows nothing of the controller. Its pod has the node's curl.
func (s *stack) addBackend(host string) {
	s.addWorkloads()
	for _, name := range []string{"settings", "claim", "web"} {
		delete(s.resources, name)
	}
	s.inputs("cluster")["mountString"] = filepath.Join(root, ".build") + ":/opt/backend"
	labels := object{"app": "backend"}
	s.addObject("backend", "kubernetes:apps/v1:Deployment", object{"spec": object{
		"selector": object{"matchLabels": labels},
		"template": object{"metadata": object{"labels": labels}, "spec": object{
			"terminationGracePeriodSeconds": 1,
			"volumes": []object{
				{"name": "program", "hostPath": object{"path": "/opt/backend"}},
				{"name": "usr", "hostPath": object{"path": "/usr"}},
			},
			"containers": []object{
				{
					"name":    "backend",
					"image":   webImage,
					"command": []string{"/opt/backend"},
					"volumeMounts": []object{
						{"name": "program", "mountPath": "/opt", "readOnly": true},
						{"name": "usr", "mountPath": "/usr", "readOnly": true},
					},
				},
			},
		}},
	}})
	s.addObject("api", "kubernetes:core/v1:Service", object{"spec": object{"selector": labels, "ports": []object{
		{
			"name": "http",
			"port": 80,
		},
		{"name": "grpc", "port": 81, "targetPort": 80, "appProtocol": "kubernetes.io/h2c"},
	}}})
	s.addObject(
		"site",
		"kubernetes:networking.k8s.io/v1:Ingress",
		object{"spec": object{"rules": []object{{"host": host, "http": object{"paths": []object{
			{
				"path":     "/",
				"pathType": "Prefix",
				"backend":  object{"service": object{"name": "api", "port": object{"name": "http"}}},
			},
		}}}}}},
	)
}

// ingressLeftovers names all that controllers have in the cluster and beside it.
func (h *host) ingressLeftovers(cluster string) (left []string) {
	objects := h.kubectl(
		cluster,
		"get",
		"--all-namespaces",
		"--output=name",
		"ingressclasses,clusterroles,clusterrolebindings,serviceaccounts,"+
			"secrets,configmaps,services,deployments,gateways,gatewayclasses",
	)
	corefile := h.get(cluster, "configmap/coredns", ".data.Corefile", "--namespace=kube-system")
	containers := h.run("docker", "ps", "--all", "--format={{.Names}}")
	for line := range strings.Lines(objects + "\n" + corefile + "\n" + containers) {
		if strings.Contains(line, "ingress-") || strings.Contains(line, "pulumi-minikube") ||
			strings.Contains(line, "_forward_") {
			left = append(left, line)
		}
	}
	return left
}

func TestE2ECoreIngress(t *testing.T) {
	const name = "e2e-ingress"
	h := newHost(t)
	cluster, inputs := object{
		"clusterName": name,
	}, object{
		"clusterId": "${cluster.clusterId}",
		"domain":    " Shop.localhost. ",
	}
	s := h.clusterStack("ingress", cluster)
	s.addBackend("api.shop.localhost")
	s.resources["edge"] = object{"type": "minikube:IngressController", "properties": inputs}
	s.resource("site")["options"].(object)["dependsOn"] = []string{"${edge}"}
	s.up()
	e := s.edge("edge")
	caFile := e.text("caFile")
	inPod := func(script string) string {
		return h.kubectl(name, "exec", "deployment/backend", "--", "sh", "-c", `echo "$1" >/tmp/ca.pem; `+script, "sh",
			e.caCertificate)
	}
	requireVerified := func(t *testing.T, url string) {
		for _, family := range []string{"--ipv4", "--ipv6"} {
			require.Equal(t, "served "+url,
				h.run("curl", family, "--silent", "--show-error", "--cacert", caFile, url))
		}
		require.Equal(t, "served "+url, inPod("/opt/backend "+url+" /tmp/ca.pem"))
		require.Equal(t, "served "+url,
			inPod("curl -sS --cacert /tmp/ca.pem --connect-to ::ingress-shop-localhost.kube-system: "+url))
	}

	h.step("an Ingress answers at one URL on the host and in a pod", func(t *testing.T) {
		s.awaitServed(e, "api.")
		require.Regexp(t, `^https://shop\.localhost:\d+$`, e.text("url"))
		requireVerified(t, e.url("api."))
		plain := fmt.Sprint("http://api.shop.localhost:", e.Outputs["httpPort"])
		require.Equal(t, "served "+plain, h.run("curl", "--silent", "--show-error", plain))
		require.Equal(t, "127.0.0.1", h.get(name, "ingress/site", ".status.loadBalancer.ingress[0].ip"))
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("the CA's key is in no Secret, and secret in the state", func(t *testing.T) {
		line := strings.Split(e.text("caKey"), "\n")[2]
		require.NotContains(t, s.pulumi("stack", "export"), line)
		require.NotContains(t, h.kubectl(name, "get", "secrets", "--all-namespaces", "--output=go-template",
			"--template={{range .items}}{{range .data}}{{base64decode .}}{{end}}{{end}}"), line)
	})
	h.step("so does an HTTPRoute whose CRDs come later, with no up", func(t *testing.T) {
		h.kubectl(name, "apply", "--server-side", "--filename", filepath.Join(root, ".build", "gateway-api"))
		h.kubectl(name, "wait", "--for=condition=Established", "crd", "--all")
		h.kubectl(
			name,
			"apply",
			"--filename",
			h.write(
				"route.yaml",
				fmt.Sprintf(
					`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: route}, spec: {
			parentRefs: [{name: %s, namespace: %s}], hostnames: [route.shop.localhost],
			rules: [{backendRefs: [{name: api, port: 81}]}]}}`,
					e.text("gatewayName"),
					e.text("gatewayNamespace"),
				),
			),
		)
		s.awaitServed(e, "route.")
		requireVerified(t, e.url("route."))
		require.Empty(t, s.preview())
	})
	h.step("WebSockets, gRPC and an upload of 1 GB pass", func(t *testing.T) {
		config, err := websocket.NewConfig(strings.Replace(e.url("api."), "https", "wss", 1)+"/echo", e.url("api."))
		require.NoError(t, err)
		socket, err := websocket.NewClient(config, tls.Client(dial(t, e.address), e.tls("api.")))
		require.NoError(t, err)
		defer socket.Close()
		exchange(t, socket)

		calls, err := grpc.NewClient(e.address, grpc.WithAuthority("route.shop.localhost"),
			grpc.WithTransportCredentials(credentials.NewTLS(e.tls("route."))))
		require.NoError(t, err)
		defer calls.Close()
		answer, err := grpc_health_v1.NewHealthClient(calls).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		require.NoError(t, err)
		require.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, answer.GetStatus())

		zeros, err := os.Open("/dev/zero")
		require.NoError(t, err)
		defer zeros.Close()
		require.Equal(t, fmt.Sprint(1<<30), e.ask("api.", "/upload", io.LimitReader(zeros, 1<<30)))
	})
	h.step("an Ingress keeps its own certificate", func(t *testing.T) {
		certificate, key, err := cert.GenerateSelfSignedCertKey("*.shop.localhost", nil, nil)
		require.NoError(t, err)
		h.kubectl(name, "create", "secret", "tls", "own", "--cert", h.write("own.crt", string(certificate)), "--key",
			h.write("own.key", string(key)))
		h.kubectl(name, "create", "ingress", "own", "--rule=own.shop.localhost/*=api:80,tls=own")
		own := e
		own.caCertificate = string(certificate)
		s.awaitServed(own, "own.")
		h.kubectl(name, "delete", "ingress", "own")
		s.awaitServed(e, "api.")
	})
	h.step("a taken port and a second controller for the domain are named, and cost nothing", func(t *testing.T) {
		held, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer held.Close()
		before := h.ingressLeftovers(name)
		inputs["httpsPort"] = held.Addr().(*net.TCPAddr).Port
		s.resources["second"] = object{
			"type":       "minikube:IngressController",
			"properties": object{"clusterId": "${cluster.clusterId}", "domain": "shop.localhost"},
		}
		printed := s.upFails("--continue-on-error")
		require.Contains(t, printed, fmt.Sprintf("httpsPort: the port %d of 127.0.0.1 is in use", inputs["httpsPort"]))
		require.Contains(t, printed, "another IngressController has shop.localhost")
		delete(inputs, "httpsPort")
		delete(s.resources, "second")
		require.ElementsMatch(t, before, h.ingressLeftovers(name))
		require.Equal(t, "served "+e.url("api."), e.ask("api.", "/", nil))
	})
	h.step("it heals", func(t *testing.T) {
		h.run("docker", "rm", "--force", name+"_forward_"+e.ID+"-https")
		h.kubectl(name, "delete", "--namespace=kube-system", "deployment,secret", e.text("gatewayName"))
		require.Equal(t, steps{"edge": "update"}, s.preview())
		s.up()
		require.Equal(t, "404 page not found", e.ask("none.", "/", nil))
		s.awaitServed(e, "route.")
	})
	h.step("another domain on port 443 gets another CA, and curl in a pod needs no option", func(t *testing.T) {
		inputs["domain"], inputs["httpPort"], inputs["httpsPort"] = "shop.test", e.Outputs["httpsPort"], 443
		s.inputs("site")["spec"].(object)["rules"].([]object)[0]["host"] = "${edge.domain}"
		s.up()
		former := e.caCertificate
		e = s.edge("edge")
		require.NotEqual(t, former, e.caCertificate)
		s.awaitServed(e, "")
		require.Equal(t, "served https://shop.test", inPod("curl -sS --cacert /tmp/ca.pem https://shop.test"))
		require.NotContains(t, strings.Join(h.ingressLeftovers(name), ""), "localhost")
	})
	h.step("one that is deleted on a stopped cluster goes at the start", func(t *testing.T) {
		s.resources["second"] = object{
			"type":       "minikube:IngressController",
			"properties": object{"clusterId": "${cluster.clusterId}"},
		}
		s.up()
		require.Equal(t, "404 page not found", s.edge("second").ask("", "/", nil))
		require.Empty(t, s.preview())
		h.run("docker", "stop", name)
		s.pulumi("destroy", "--skip-preview", "--target", s.state("second").URN)
		delete(s.resources, "second")
		s.up()
		require.NotContains(t, strings.Join(h.ingressLeftovers(name), ""), "second")
		s.awaitServed(e, "")
	})
	h.step("a delete leaves nothing", func(t *testing.T) {
		require.NotEmpty(t, h.ingressLeftovers(name))
		s.pulumi("destroy", "--skip-preview", "--target-dependents", "--target", e.URN)
		require.Empty(t, h.ingressLeftovers(name))
		require.NoDirExists(t, filepath.Dir(caFile))
	})
	h.step("nor does a create that fails, and the create after a killed one takes its place", func(t *testing.T) {
		delete(s.resources, "site")
		s.extraEnv = []string{h.dockerShim(`run*-https*) shift; set -- run --read-only "$@" ;;`)}
		require.Contains(t, s.upFails(), "does not listen")
		require.Empty(t, h.ingressLeftovers(name))
		s.extraEnv = []string{h.dockerShim(`exec*_forward_*-https*) kill -9 $PPID ;;`)}
		s.upFails()
		left := h.ingressLeftovers(name)
		s.extraEnv = nil
		s.up()
		require.Equal(t, "404 page not found", s.edge("edge").ask("", "/", nil))
		require.Len(t, h.ingressLeftovers(name), len(left))
	})
	h.step("an Image does not wait for its pods", func(t *testing.T) {
		other := h.newStack("other")
		h.buildImage("e2e-beside-ingress", "beside")
		other.addImage("image", name, object{"name": "e2e-beside-ingress"})
		t.Cleanup(func() { _, _ = h.try("docker", "rmi", "e2e-beside-ingress") })
		inputs["domain"] = "beside.localhost"
		h.kubectl(name, "cordon", name)
		s.interrupt(fault{cause: "no failure is expected", strike: func(*stack, string, int) func() {
			other.up()
			require.Contains(t, h.run("docker", "exec", name, "crictl", "images"), "e2e-beside-ingress")
			h.kubectl(name, "uncordon", name)
			return func() {}
		}}, name, "Waiting, because", "up")
		require.Equal(t, "404 page not found", s.edge("edge").ask("", "/", nil))
		other.destroy()
	})
	s.destroy()
	h.requireGone(name)
}

func TestLongIngressInABrowserAndAfterAReplacement(t *testing.T) {
	const name = "long-ingress"
	h := newHost(t)
	cluster := object{"clusterName": name}
	s := h.clusterStack("ingress", cluster)
	s.addBackend("api.edge.localhost")
	s.resources["edge"] = object{
		"type":       "minikube:IngressController",
		"properties": object{"clusterId": "${cluster.clusterId}"},
	}
	s.up()
	e, id := s.edge("edge"), s.clusterID()
	cluster["dnsDomain"] = "other.local"
	s.up()
	require.NotEqual(t, id, s.clusterID())
	s.awaitServed(e, "api.")

	open := func() string {
		printed, _ := h.try("env", "HOME="+h.folder, "chromium", "--headless", "--no-sandbox", "--disable-gpu",
			"--no-first-run", "--disable-background-networking", "--dump-dom", e.url("api."))
		return printed
	}
	require.NotContains(t, open(), "served")
	store := filepath.Join(h.folder, ".pki", "nssdb")
	require.NoError(t, os.MkdirAll(store, 0o700))
	h.run("certutil", "-d", "sql:"+store, "-A", "-t", "C,,", "-n", "edge", "-i", h.write("ca.pem", e.caCertificate))
	require.Contains(t, open(), "served "+e.url("api."))
	s.destroy()
	h.requireGone(name)
}
