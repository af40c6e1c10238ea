//go:build e2e

package tests

import (
	"bufio"
	"crypto/sha1"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
)

type notes = map[string]string

const middlewares = "traefik.ingress.kubernetes.io/router.middlewares"

// servedSites work as they are written, so no warning may name them.
var servedSites = []site{
	{name: "nginx-note", other: notes{"kubernetes.io/ingress.class": "nginx"}},
	{name: "traefik", class: "traefik"},
	{name: "traefik-note", other: notes{"kubernetes.io/ingress.class": "traefik"}},
	{name: "rewrite", path: "/app", nginx: notes{"rewrite-target": "/"}},
	{name: "shared", host: "rewrite.shop.localhost", path: "/api"},
	{name: "capture", host: "rewrite.shop.localhost", path: "/api/v2/?(.*)", nginx: notes{"rewrite-target": "/$1"}},
	{name: "plain", host: "rewrite.shop.localhost", path: "/plain", tlsSecret: "from-cert-manager"},
	{name: "to-https", class: "nginx", tlsSecret: "from-cert-manager"},
	{name: "forced", nginx: notes{"force-ssl-redirect": "true"}},
	{name: "moved", nginx: notes{"permanent-redirect": "https://api.shop.localhost/new"}},
	{name: "away", nginx: notes{"temporal-redirect": "https://elsewhere.invalid/"}},
	{name: "root", nginx: notes{"app-root": "/start"}},
	{name: "secure", service: "secure", port: 443, nginx: notes{"backend-protocol": "HTTPS"}},
	{
		name: "secure-tls", class: "nginx", service: "secure", port: 443, tlsSecret: "from-cert-manager",
		nginx: notes{"backend-protocol": "HTTPS", "proxy-body-size": "0"},
	},
	{name: "through", class: "nginx", service: "secure", port: 443, nginx: notes{"ssl-passthrough": "true"}},
	{name: "grpc", nginx: notes{"backend-protocol": "GRPC", "proxy-body-size": "1k"}},
	{name: "basic", nginx: notes{"auth-type": "basic", "auth-secret": "users"}},
	{name: "external", nginx: notes{
		"auth-url":              "http://api.default.svc.cluster.local/check-token",
		"auth-signin":           "https://$host/sign-in",
		"auth-response-headers": "X-User",
	}},
	{name: "cors", nginx: notes{"enable-cors": "true", "cors-allow-origin": "https://front.test"}},
	{name: "small", nginx: notes{"proxy-body-size": "1k"}},
	{name: "large", nginx: notes{"proxy-body-size": "0"}, other: notes{"ingress.kubernetes.io/proxy-body-size": "0"}},
	{name: "sticky", nginx: notes{"affinity": "cookie", "proxy-buffer-size": "128k"}},
	{name: "sticky-service", service: "sticky"},
	{name: "snippet", nginx: notes{"server-snippet": "location ~* /private/.+ { return 403; }"}},
	{name: "stripped", class: "traefik", path: "/app", other: notes{middlewares: "default-strip@kubernetescrd"}},
	{name: "upgraded", other: notes{middlewares: "default-https@kubernetescrd"}},
	{name: "deep", host: "api.dev.shop.localhost"},
	{name: "buckets", host: "*.s3.shop.localhost"},
	{name: "guarded-root", host: "guarded.shop.localhost"},
	{name: "guarded-exact", host: "guarded.shop.localhost", path: "/x", pathType: "Exact", nginx: notes{
		"auth-type": "basic", "auth-secret": "users",
	}},
	{name: "outside", host: "app.elsewhere.invalid", class: "alb"},
}

// rankedSites compete for the same requests. Each that must win leads to the Service sticky, which sets a cookie in
// Traefik's dialect, or sets one through nginx's affinity.
var rankedSites = []site{
	{name: "n-prefix", host: "n.shop.localhost", class: "nginx", path: "/a", pathType: "Prefix"},
	{name: "n-exact", host: "n.shop.localhost", path: "/a", pathType: "Exact", nginx: withCookie},
	{name: "t-prefix", host: "t.shop.localhost", path: "/a", pathType: "Prefix"},
	{name: "t-exact", host: "t.shop.localhost", path: "/a/b", pathType: "Exact", service: "sticky"},
	{name: "t-nginx", host: "t.shop.localhost", path: "/a/c", pathType: "Prefix", nginx: withCookie},
	{name: "wildcard", host: "*.s3.shop.localhost", path: "/a/rather/long/path", class: "nginx"},
	{name: "one-bucket", host: "a.s3.shop.localhost", service: "sticky"},
	{name: "pattern-root", host: "pattern.s3.shop.localhost"},
	{name: "pattern", host: "pattern.s3.shop.localhost", path: "/admin.*", service: "sticky", other: notes{
		"traefik.ingress.kubernetes.io/router.pathmatcher": "PathRegexp",
	}},
	{name: "chosen-root", host: "chosen.s3.shop.localhost"},
	{name: "chosen", host: "chosen.s3.shop.localhost", path: "/admin", service: "sticky", other: notes{
		"traefik.ingress.kubernetes.io/router.priority": "60",
	}},
	{name: "routed-root", host: "routed.s3.shop.localhost", class: "nginx"}, // beside the IngressRoute routed
	{name: "any-prefix", host: anyHost, path: "/any", class: "nginx"},
	{name: "any-exact", host: anyHost, path: "/any", pathType: "Exact", nginx: withCookie},
	{name: "main", host: "canary.shop.localhost", service: "main"},
	{name: "canary", nginx: notes{"canary": "true", "canary-by-header": "X-Canary"}},
	{name: "main-exact", host: "canary.shop.localhost", path: "/a", pathType: "Exact", service: "sticky"},
}

var withCookie = notes{"affinity": "cookie"}

// faultySites has what the warning of each Ingress must say.
var faultySites = map[*site]string{
	{name: "unknown", class: "alb"}:                                            `class "alb" is unknown`,
	{name: "unknown-note", other: notes{"kubernetes.io/ingress.class": "gce"}}: `class "gce" is unknown`,
	{name: "denying", nginx: notes{"denylist-source-range": "192.0.2.0/24"}}:   "503.*denylist-source-range",
	{
		name: "old", other: notes{"ingress.kubernetes.io/secure-backends": "true"},
	}: "secure-backends has no effect",
	{
		name: "no-middleware", other: notes{middlewares: "default-none@kubernetescrd"},
	}: `"default-none@kubernetescrd" does not exist`,
	{name: "typo", other: notes{"traefik.ingress.kubernetes.io/router.midleware": "x"}}: "field not found",
	{
		name: "directive", nginx: notes{"server-snippet": "server_tokens off;"},
	}: "Traefik says: .*server_tokens",
	{name: "no-service", class: "nginx", service: "none"}: "Service none does not exist",
	{name: "self-signed", service: "secure", port: 443}:   "trusts no pod's certificate",
	{
		name: "uncovered", host: "a.b.shop.localhost",
	}: "does not cover a.b.shop.localhost",
	{
		name: "no-type", nginx: notes{"auth-secret": "users"},
	}: "auth-secret has no effect without auth-type",
	{name: "mutual", nginx: notes{"auth-tls-secret": "default/ca"}}: "503.*would protect nothing",
	{
		name: "mutual-too", host: "mutual.shop.localhost", path: "/a",
	}: "503.*would undo the auth-tls-secret",
	{name: "glob", path: "/*"}: "taken literally",

	{
		name: "guarded", path: "/admin", nginx: notes{"auth-type": "basic", "auth-secret": "later"},
	}: "503.*default/later is missing",

	{
		name: "through-more", service: "secure", port: 443,
		nginx: notes{"ssl-passthrough": "true", "ssl-redirect": "true"},
	}: "ssl-redirect has no effect beside ssl-passthrough",
}

// dialectObjects takes the Gateway's name and the port for HTTPS.
const dialectObjects = `
{apiVersion: v1, kind: Service, metadata: {name: secure}, spec: {selector: {app: backend}, ports: [{port: 443}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: main}, spec: {selector: {app: absent}, ports: [{port: 80}]}}
---
apiVersion: v1
kind: Service
metadata: {name: sticky, annotations: {traefik.ingress.kubernetes.io/service.sticky.cookie: "true"}}
spec: {selector: {app: backend}, ports: [{port: 80}]}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: strip}, spec: {stripPrefix: {prefixes: [/app]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: https}, spec: {redirectScheme: {scheme: https}}}
---
{apiVersion: traefik.io/v1alpha1, kind: TLSStore, metadata: {name: default}, spec: {}}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: own-kind}
spec: {routes: [{kind: Rule, match: 'Host("own-kind.shop.localhost")', services: [{name: api, port: 80}]}]}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: routed}
spec:
  routes:
    - kind: Rule
      match: Host("routed.s3.shop.localhost") && PathPrefix("/api")
      services: [{name: api, port: 80, sticky: {cookie: {name: routed}}}]
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: broken}
spec: {routes: [{kind: Rule, match: 'Host("broken.shop.localhost")', services: [{name: none, port: 80}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: by-port}
spec:
  parentRefs: [{name: %[1]s, namespace: kube-system, port: %[2]v}]
  hostnames: [route.shop.localhost]
  rules: [{backendRefs: [{name: api, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirect}
spec:
  parentRefs: [{name: %[1]s, namespace: kube-system, sectionName: http}]
  hostnames: [route.shop.localhost]
  rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wrong-port}
spec: {parentRefs: [{name: %[1]s, namespace: kube-system, port: 1}], hostnames: [wrong-port.shop.localhost]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wrong-parent}
spec: {parentRefs: [{name: production}], hostnames: [wrong-parent.shop.localhost]}
`

// traefikCRDs returns a CRD with no schema for each kind that Traefik watches.
func traefikCRDs() []object {
	var crds []object
	for kind := range strings.FieldsSeq(`IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP
		ServersTransport ServersTransportTCP TLSOption TLSStore TraefikService`) {
		plural := strings.ToLower(kind) + "s"
		anything := object{"openAPIV3Schema": object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
		crds = append(crds, object{
			"apiVersion": "apiextensions.k8s.io/v1",
			"kind":       "CustomResourceDefinition",
			"metadata":   object{"name": plural + ".traefik.io"},
			"spec": object{
				"group":    "traefik.io",
				"scope":    "Namespaced",
				"names":    object{"kind": kind, "plural": plural},
				"versions": []object{{"name": "v1alpha1", "served": true, "storage": true, "schema": anything}},
			},
		})
	}
	return crds
}

// dialects is a cluster whose controller has all the objects above.
type dialects struct {
	stack *stack
	edge
	cluster string
}

func newDialects(t *testing.T, cluster string) dialects {
	s := newHost(t).clusterStack("dialects", object{"clusterName": cluster})
	s.addBackend("api.shop.localhost")
	s.inputs("backend")["spec"].(object)["replicas"] = 2
	s.inputs("site")["spec"].(object)["ingressClassName"] = "nginx"
	s.resources["edge"] = object{"type": "minikube:IngressController", "properties": object{
		"clusterId": "${cluster.clusterId}",
		"domain":    "shop.localhost",
		"hosts":     []string{"API.dev.shop.localhost", "*.s3.shop.localhost"},
		"httpPort":  8080, // Traefik's own port by default
	}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.try("kubectl", "--context", cluster, "--namespace=kube-system", "logs", "--tail=40",
				"deployment/ingress-shop-localhost"))
		}
	})
	s.up()
	d := dialects{s, s.edge("edge"), cluster}

	gatewayCRDs := filepath.Join(root, ".build", "gateway-api")
	s.kubectl(cluster, "apply", "--server-side", "--filename", gatewayCRDs, "--filename", s.writeList(traefikCRDs()))
	s.kubectl(cluster, "wait", "--for=condition=Established", "crd", "--all")
	d.addUsers("users")
	var ingresses []object
	for _, served := range slices.Concat(servedSites, rankedSites) {
		ingresses = append(ingresses, served.object())
	}
	for faulty := range faultySites {
		ingresses = append(ingresses, faulty.object())
	}
	others := s.write("objects.yaml", fmt.Sprintf(dialectObjects, d.text("gatewayName"), d.Outputs["httpsPort"]))
	s.kubectl(cluster, "apply", "--filename", s.writeList(ingresses), "--filename", others)
	s.awaitServed(d.edge, "own-kind.")
	s.awaitServed(d.edge, "route.")
	return d
}

var password = []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("tester:open"))}

func (d dialects) addUsers(secret string) {
	hash := sha1.Sum([]byte("open"))
	line := "tester:{SHA}" + base64.StdEncoding.EncodeToString(hash[:])
	d.stack.kubectl(d.cluster, "create", "secret", "generic", secret, "--from-literal=auth="+line)
}

func (d dialects) awaitStatus(t *testing.T, url string, want int, headers ...string) {
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		got := d.get(url, headers...)
		assert.Equal(t, want, got.status, "%s: %s", url, got.body)
	}, scaled(15*time.Second), 100*time.Millisecond)
}

func TestE2EIngressesForNginxAndTraefik(t *testing.T) {
	d := newDialects(t, "e2e-dialects")
	t.Run("the classes are served with no IngressClass of their names", d.testClasses)
	t.Run("routes are ranked as Kubernetes specifies", d.testRanks)
	t.Run("paths are rewritten", d.testRewrites)
	t.Run("redirects land on the controller's ports", d.testRedirects)
	t.Run("pods may speak HTTPS, gRPC and streams", d.testProtocols)
	t.Run("CORS, body sizes and sticky sessions", d.testRequestRules)
	t.Run("what is not served is named", d.testWarnings)
	t.Run("authentication holds", d.testAuthentication)
	t.Run("a refresh that finds drift warns too", d.testDrift)
	t.Run("a new name in hosts keeps the CA", d.testNewHost)
	t.Run("a controller that comes later gets its class", d.testLaterController)
	d.stack.destroy()
	d.stack.requireGone(d.cluster)
}

func (d dialects) testClasses(t *testing.T) {
	for _, prefix := range []string{"api.", "nginx-note.", "traefik.", "traefik-note.", "api.dev.", "photos.s3."} {
		assert.Equal(t, "served "+d.url(prefix), d.get(d.url(prefix)).body)
	}
	assert.Equal(t, http.StatusNotFound, d.get(d.url("unknown.")).status)
	assert.Equal(t, "127.0.0.1", d.stack.get(d.cluster, "ingress/traefik", ".status.loadBalancer.ingress[0].ip"))
	assert.Equal(t, "pulumi-minikube", d.stack.get(d.cluster, "ingressclasses", ".items[*].metadata.name"))
}

func (d dialects) testRanks(t *testing.T) {
	for url, wantsCookie := range map[string]bool{
		d.url("n.") + "/a":                           true,
		d.url("n.") + "/a/":                          false,
		d.url("t.") + "/a/b":                         true,
		d.url("t.") + "/a/b/c":                       false,
		d.url("t.") + "/a/c/d":                       true,
		d.url("t.") + "/a/cd":                        false,
		d.url("a.s3.") + "/a/rather/long/path":       true,
		d.url("b.s3.") + "/a/rather/long/path":       false,
		d.url("pattern.s3.") + "/admin":              true,
		d.url("pattern.s3.") + "/a/rather/long/path": false,
		d.url("chosen.s3.") + "/admin":               true,
		d.url("chosen.s3.") + "/":                    false,
		d.url("routed.s3.") + "/api":                 true,
		d.url("routed.s3.") + "/":                    false,
		d.url("none.") + "/any":                      true,
		d.url("none.") + "/any/a":                    false,
		d.url("traefik.") + "/any":                   false,
	} {
		got := d.get(url)
		assert.Equal(t, http.StatusOK, got.status, url)
		assert.Equal(t, wantsCookie, got.header.Get("Set-Cookie") != "", url)
	}
	for _, path := range []string{"/A", "/ab"} {
		assert.Equal(t, http.StatusNotFound, d.get(d.url("n.")+path).status, path)
	}

	assert.Equal(t, http.StatusServiceUnavailable, d.get(d.url("canary.")).status, "the main Service has no pods")
	assert.Equal(t, http.StatusOK, d.get(d.url("canary."), "X-Canary", "always").status)
	assert.NotEmpty(t, d.get(d.url("canary.")+"/a", "X-Canary", "always").header.Get("Set-Cookie"))
}

func (d dialects) testRewrites(t *testing.T) {
	for url, want := range map[string]string{
		d.url("rewrite.") + "/app":          "/",
		d.url("rewrite.") + "/app/x?a=1":    "/?a=1",
		d.url("rewrite.") + "/api/v1/users": "/api/v1/users",
		d.url("rewrite.") + "/api/v2/users": "/users",
		d.url("stripped.") + "/app/x":       "/x",
	} {
		assert.Equal(t, want, d.get(url).header.Get("X-Path"), url)
	}
}

func (d dialects) testRedirects(t *testing.T) {
	for from, to := range map[string]string{
		d.plainURL("to-https.") + "/a?b=c": d.url("to-https.") + "/a?b=c",
		d.plainURL("forced.") + "/":        d.url("forced.") + "/",
		d.plainURL("upgraded.") + "/":      d.url("upgraded.") + "/",
		d.plainURL("route.") + "/a":        d.url("route.") + "/a",
		d.url("moved."):                    d.url("api.") + "/new",
		d.url("root.") + "/":               d.url("root.") + "/start",
	} {
		assert.Equal(t, to, d.get(from).header.Get("Location"), from)
		assert.Equal(t, http.StatusOK, d.get(to).status, to)
	}
	assert.Equal(
		t,
		http.StatusOK,
		d.get(d.plainURL("rewrite.")+"/plain").status,
		"no class, beside an Ingress for nginx",
	)
	assert.Equal(t, "https://elsewhere.invalid/", d.get(d.url("away.")).header.Get("Location"))
}

func (d dialects) testProtocols(t *testing.T) {
	for range 50 { // With Traefik's retries on, some of these answers are empty.
		assert.Equal(t, "served "+d.url("secure."), d.get(d.url("secure.")).body)
		assert.Equal(t, "served "+d.url("secure-tls."), d.get(d.url("secure-tls.")).body)
	}
	assert.Contains(t, d.get(d.url("through.")).body, "backend.invalid", "the pod's own certificate")

	calls, err := grpc.NewClient(d.address, grpc.WithAuthority("grpc.shop.localhost"),
		grpc.WithTransportCredentials(credentials.NewTLS(d.tls("grpc."))))
	require.NoError(t, err)
	defer calls.Close()
	stream, err := grpc_health_v1.NewHealthClient(calls).Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	health, err := stream.Recv()
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())

	for _, prefix := range []string{"traefik.", "small."} {
		response, err := d.client().Get(d.url(prefix) + "/events")
		require.NoError(t, err)
		event, err := bufio.NewReader(response.Body).ReadString('\n')
		assert.Equal(t, "first event\n", event, err)
		require.NoError(t, response.Body.Close())

		config, err := websocket.NewConfig(strings.Replace(d.url(prefix), "https", "wss", 1)+"/echo", d.url(prefix))
		require.NoError(t, err)
		socket, err := websocket.NewClient(config, tls.Client(dial(t, d.address), d.tls(prefix)))
		require.NoError(t, err)
		exchange(t, socket)
		require.NoError(t, socket.Close())
	}
}

func (d dialects) testRequestRules(t *testing.T) {
	for origin, want := range map[string]string{"https://front.test": "https://front.test", "https://other.test": ""} {
		preflight := d.send(
			http.MethodOptions,
			d.url("cors."),
			"",
			"Origin",
			origin,
			"Access-Control-Request-Method",
			"PUT",
		)
		assert.Equal(t, want, preflight.header.Get("Access-Control-Allow-Origin"))
	}

	upload := func(prefix string, size int) reply {
		return d.send(http.MethodPost, d.url(prefix)+"/upload", strings.Repeat("x", size))
	}
	assert.Equal(t, "1000", upload("small.", 1000).body)
	assert.Equal(t, http.StatusRequestEntityTooLarge, upload("small.", 2000).status)
	assert.Equal(t, "5000000", upload("large.", 5000000).body)
	assert.Equal(t, http.StatusForbidden, d.get(d.url("snippet.")+"/private/x").status)
	assert.Equal(t, http.StatusOK, d.get(d.url("snippet.")+"/public").status)

	for _, prefix := range []string{"sticky.", "sticky-service."} {
		cookie, _, _ := strings.Cut(d.get(d.url(prefix)).header.Get("Set-Cookie"), ";")
		withCookie, without := map[string]bool{}, map[string]bool{}
		for range 4 {
			withCookie[d.get(d.url(prefix), "Cookie", cookie).header.Get("X-Pod")] = true
		}
		for range 4 {
			without[d.get(d.url(prefix)).header.Get("X-Pod")] = true
		}
		assert.Equal(t, []int{1, 2}, []int{len(withCookie), len(without)}, "pods behind "+prefix)
	}
}

func (d dialects) testWarnings(t *testing.T) {
	want := map[string]string{
		"IngressRoute default/broken":    "service not found",
		"HTTPRoute default/wrong-port":   "NoMatchingParent",
		"HTTPRoute default/wrong-parent": "no Gateway has accepted it",
	}
	for faulty, problem := range faultySites {
		want["Ingress default/"+faulty.name] = problem
	}
	for _, command := range []string{"up", "refresh"} {
		printed := d.stack.pulumi(command, "--skip-preview", "--expect-no-changes")
		got := map[string]string{}
		warning := regexp.MustCompile(`(?m)^ *warning: (\w+ default/\S+): (.*)`)
		for _, match := range warning.FindAllStringSubmatch(printed, -1) {
			got[match[1]] = match[2]
		}
		assert.Len(t, got, len(want), printed)
		for name, problem := range want {
			assert.Regexp(t, problem, got[name], "%s: %s", command, name)
		}
		if inLab {
			assert.Regexp(t, `127\.0\.0\.1 .*api\.dev\.shop\.localhost`, printed, "the lab resolves no name")
		}
	}
}

func (d dialects) testAuthentication(t *testing.T) {
	assert.Equal(t, http.StatusUnauthorized, d.get(d.url("basic.")).status)
	assert.Equal(t, http.StatusOK, d.get(d.url("basic."), password...).status)
	assert.Contains(t, d.get(d.url("external.")).header.Get("Location"), d.url("external.")+"/sign-in")
	assert.Equal(t, "tester", d.get(d.url("external."), "Authorization", "Bearer valid").header.Get("X-User"))

	assert.Equal(t, http.StatusUnauthorized, d.get(d.url("guarded.")+"/x").status, "an Exact path under an open prefix")
	assert.Equal(t, http.StatusServiceUnavailable, d.get(d.url("mutual.")+"/a").status)

	admin := d.url("guarded.") + "/admin"
	assert.Equal(t, http.StatusOK, d.get(d.url("guarded.")).status)
	assert.Equal(t, http.StatusServiceUnavailable, d.get(admin).status, "while its Secret is missing")
	d.addUsers("later")
	d.awaitStatus(t, admin, http.StatusUnauthorized)
	// Traefik can see the Secret a moment before the Ingress is unlocked.
	d.awaitStatus(t, admin, http.StatusOK, password...)
}

// testDrift gives the cluster the IngressClass of release 0.2.0, whose controller can't be changed in place.
func (d dialects) testDrift(t *testing.T) {
	d.stack.kubectl(d.cluster, "delete", "ingressclass", "pulumi-minikube")
	d.stack.kubectl(d.cluster, "create", "--filename", d.stack.writeList([]object{{
		"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass",
		"metadata": object{"name": "pulumi-minikube"}, "spec": object{"controller": "traefik.io/ingress-controller"},
	}}))

	diagnostic := regexp.MustCompile(`(?m)^ *warning: Ingress default/directive: Traefik says`)
	for _, command := range [][]string{{"refresh", "--skip-preview"}, {"up", "--skip-preview", "--refresh"}} {
		printed := d.stack.pulumi(command...)
		assert.Contains(t, printed, "its IngressClass names another controller")
		assert.Len(t, diagnostic.FindAllString(printed, -1), 1, printed)
	}
	assert.Empty(t, d.stack.preview())
}

func (d dialects) testNewHost(t *testing.T) {
	assert.Contains(t, d.get(d.url("a.b.")).body, "certificate is valid for")
	d.stack.inputs("edge")["hosts"] = []string{"*.b.shop.localhost"}
	printed := d.stack.up()
	assert.NotContains(t, printed, "default/uncovered")
	assert.NotContains(t, printed, "default/stripped")
	assert.Contains(t, printed, "default/buckets")
	d.awaitStatus(t, d.url("a.b."), http.StatusOK)
}

func (d dialects) testLaterController(t *testing.T) {
	// Like Helm, `kubectl create` refuses an object that exists.
	var classes []object
	controllers := map[string]string{"nginx": "k8s.io/ingress-nginx", "traefik": "traefik.io/ingress-controller"}
	for name, controller := range controllers {
		classes = append(classes, object{
			"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass",
			"metadata": object{"name": name}, "spec": object{"controller": controller},
		})
	}
	d.stack.kubectl(d.cluster, "create", "--filename", d.stack.writeList(classes))
	for _, prefix := range []string{"api.", "nginx-note.", "traefik.", "traefik-note."} {
		d.awaitStatus(t, d.url(prefix), http.StatusNotFound)
	}
	assert.Equal(t, http.StatusUnauthorized, d.get(d.url("basic.")).status, "an Ingress with no class")
	assert.Equal(
		t,
		"minikube.pulumi.com/ingress-controller",
		d.stack.get(
			d.cluster,
			"ingressclass/pulumi-minikube",
			".spec.controller",
		),
		"a name that no other controller serves",
	)
	assert.Empty(t, d.stack.preview())

	d.stack.kubectl(d.cluster, "delete", "ingressclasses", "nginx", "traefik")
	d.awaitStatus(t, d.url("api."), http.StatusOK)
}
