package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	ingresses     = "/apis/networking.k8s.io/v1/ingresses"
	httpRoutes    = "/apis/gateway.networking.k8s.io/v1/httproutes"
	ingressRoutes = "/apis/traefik.io/v1alpha1/ingressroutes"
)

// world has the YAML that the API serves at each path, and Traefik's "routers" and "log".
type world map[string]string

// warnings audits the world, in which the Service api and the IngressClass kong exist too.
func (w world) warnings(t *testing.T) string {
	w["/api/v1/services"] = `{items: [{metadata: {namespace: shop, name: api}, ` +
		`spec: {ports: [{port: 80}, {port: 443}]}}]}`
	w["/apis/networking.k8s.io/v1/ingressclasses"] = `{items: [{metadata: {name: kong}, spec: {controller: kong}}]}`
	get := func(path string) ([]byte, error) {
		if w[path] == "" {
			return nil, nil
		}
		return yaml.ToJSON([]byte("---\n" + w[path]))
	}
	routers, err := yaml.ToJSON([]byte("---\n[" + w["routers"] + "]"))
	require.NoError(t, err)
	if w["routers"] == "unreachable" {
		routers = nil
	}

	result, err := Run(Controller{
		Domain:           "shop.test",
		Certified:        []string{"shop.test", "*.shop.test"},
		Gateway:          "ours",
		GatewayNamespace: "system",
		Get:              get,
		Routers:          routers,
		Log:              func() string { return w["log"] },
	})
	require.NoError(t, err)
	return strings.Join(result.Warnings, "\n")
}

// withIngress returns a world with one Ingress, in whose YAML each old text is replaced by the new one that follows
// it. "N/" stands for nginx's prefix.
func withIngress(annotations string, oldAndNew ...string) world {
	annotations = strings.ReplaceAll(annotations, "N/", "nginx.ingress.kubernetes.io/")
	list := `{items: [{metadata: {namespace: shop, name: web, annotations: {` + annotations + `}}, spec: {rules: [
		{host: web.shop.test, http: {paths: [{path: /, backend: {service: {name: api, port: {number: 80}}}}]}}]}}]}`
	return world{ingresses: strings.NewReplacer(append(oldAndNew, "\t", " ")...).Replace(list)}
}

func TestAnnotationsWithNoEffectAreNamed(t *testing.T) {
	const traefik = "traefik.ingress.kubernetes.io/"
	for annotations, want := range map[string]string{
		`N/proxy-read-timeout: "60", N/backend-protocol: https, cert-manager.io/issuer: a`: "^$",
		`N/ssl-redirect: "true", ingress.kubernetes.io/ssl-redirect: "true"`:               "^$",

		`N/proxy-read-timeout: 60s`:                                  "timeout has no effect with that value$",
		`N/cors-allow-origin: "https://*.a.test"`:                    "origin has no effect with that value",
		`N/rewrite-targte: /`:                                        "targte has no effect$",
		`N/enable-modsecurity: "true"`:                               "modsecurity has no effect$",
		`N/auth-secret: users`:                                       "auth-secret has no effect without auth-type$",
		`N/auth-signin: /in`:                                         "auth-signin has no effect without auth-url$",
		`N/auth-signin: /in, N/auth-url: /check`:                     "^$",
		`N/cors-max-age: "1"`:                                        "age has no effect without enable-cors$",
		`N/cors-max-age: "1", N/enable-cors: "false"`:                "^$",
		`N/session-cookie-name: a`:                                   "name has no effect without affinity$",
		`N/custom-headers: shop/headers`:                             "503",
		`N/proxy-body-size: 1m, N/proxy-request-buffering: "off"`:    "size has no effect while",
		`N/use-regex: "true", kubernetes.io/ingress.class: traefik`:  "regex has no effect beside Traefik's",
		`alb.ingress.kubernetes.io/scheme: a, nginx.org/rewrites: b`: "scheme has no effect; and .*rewrites has",
		traefik + `service.sticky.cookie: "true"`:                    "cookie has no effect$",

		traefik + `router.tls: "true", kubernetes.io/ingress.class: nginx`: "tls has no effect with the class nginx",
	} {
		require.Regexp(t, want, withIngress(annotations).warnings(t), annotations)
	}
}

func TestIngressesThatAreNotServedAreNamed(t *testing.T) {
	const kong, alb = "kubernetes.io/ingress.class: kong", "kubernetes.io/ingress.class: alb"
	const served = "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}, spec:"
	ownSecret := func(name string) world {
		w := withIngress("", "web.shop", "a.b.shop", "rules:", "tls: [{secretName: "+name+"}], rules:")
		w["/api/v1/namespaces/shop/secrets/own"] = "{}"
		return w
	}
	for i, c := range []struct {
		world world
		want  string
	}{
		{withIngress(alb), `class "alb" is unknown`},
		{withIngress(alb, "host: web.shop.test,", ""), `class "alb" is unknown`},
		{withIngress(alb, "web.shop", "web.myshop"), "^$"},
		{withIngress(kong), "leaves it to the controller kong"},
		{withIngress(kong, "spec:", served), "^$"},
		{withIngress("", "number: 80", "name: web"), "api has no port web"},
		{withIngress("", "80", "443"), "trusts no pod's certificate"},
		{withIngress("N/backend-protocol: HTTPS", "80", "443"), "^$"},
		{withIngress("", "service:", "resource:"), "is not a Service"},
		{withIngress("", "path: /", "path: /(.*)"), "taken literally"},
		{withIngress(`N/use-regex: "true"`, "path: /", "path: /(.*)"), "^$"},
		{withIngress("", "web.shop.test", `"*.shop.test"`), "^$"},
		{withIngress("", "web.shop.test", `"*.s3.shop.test"`), `does not cover \*.s3.shop.test`},
		{ownSecret("own"), "^$"},
		{ownSecret("missing"), "does not cover a.b.shop.test"},
	} {
		require.Regexp(t, c.want, c.world.warnings(t), i)
	}
}

func TestTraefiksErrorsAreGivenWhileTheyHoldAndWithoutPasswords(t *testing.T) {
	const router = `{error: [%s], observability: {metadata: {ingress: {namespace: shop, ingressName: web}}}}`
	w := withIngress("")
	w["log"] = "plain text\n" + `{"level":"error","namespace":"shop","ingress":"web","message":"Failed","error":"why"}`
	require.Equal(t, "Ingress shop/web: Traefik has no route for it: Failed: why", w.warnings(t))

	w["routers"] = fmt.Sprintf(router, "")
	require.Empty(t, w.warnings(t))
	w["routers"] = fmt.Sprintf(router, `"error parsing BasicUser: a:b:hunter2"`)
	require.Equal(t, "Ingress shop/web: Traefik says: error parsing BasicUser", w.warnings(t))
}

func TestRoutesThatAreNotServedAreNamed(t *testing.T) {
	route := func(parent, status string) world {
		return world{httpRoutes: fmt.Sprintf(`{items: [{metadata: {namespace: shop, name: web}, `+
			`spec: {hostnames: [web.shop.test], parentRefs: [%[1]s]}, status: {parents: [{parentRef: %[1]s, `+
			`conditions: [{type: Accepted, status: %[2]q, reason: Why}]}]}}]}`, parent, status)}
	}
	require.Empty(t, route("{name: ours, namespace: system}", "True").warnings(t))
	require.Empty(t, route("{name: theirs}", "True").warnings(t))
	require.Equal(
		t,
		"HTTPRoute shop/web: Traefik says: Why",
		route("{name: ours, namespace: system}", "False").warnings(t),
	)
	require.Contains(t, route("{name: ours}", "False").warnings(t), "no Gateway has accepted it")

	w := world{
		ingressRoutes: "{items: [{metadata: {namespace: shop, name: web}, " +
			"spec: {routes: [{match: Host(`shop.test`)}]}}]}",
	}
	w["routers"] = "unreachable"
	require.Empty(t, w.warnings(t))
	w["routers"] = `{name: web-shop-web-two-0a@kubernetescrd, error: [another route's]}`
	require.Contains(t, w.warnings(t), "has not read it")
	w["routers"] += `, {name: web-shop-web-0a@kubernetescrd, error: [its own]}`
	require.Equal(t, "IngressRoute shop/web: Traefik says: its own", w.warnings(t))
}
