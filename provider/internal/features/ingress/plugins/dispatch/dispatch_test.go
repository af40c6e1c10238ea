package dispatch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// newIngress returns an Ingress for the path /app of the host. Each annotation is "NAME=VALUE".
func newIngress(host, class string, annotations ...string) *Ingress {
	path := Path{Path: "/app", Backend: Backend{Service: &ServiceBackend{Name: "api"}}}
	ingress := &Ingress{
		Metadata: Metadata{Namespace: "shop", Name: host, Annotations: map[string]string{}},
		Spec:     Spec{IngressClassName: class, Rules: []Rule{{Host: host, HTTP: Paths{Paths: []Path{path}}}}},
	}
	for _, annotation := range annotations {
		name, value, _ := strings.Cut(annotation, "=")
		ingress.Metadata.Annotations[name] = value
	}
	return ingress
}

const (
	cors       = NginxPrefix + "enable-cors=true"
	middleware = TraefikRouterPrefix + "middlewares=a@file"
)

func TestTheClassAndThenTheAnnotationsChooseTheDialect(t *testing.T) {
	for _, c := range []struct {
		ingress                *Ingress
		want, besideOtherNginx string
	}{
		{newIngress("a", ""), Traefik, Traefik},
		{newIngress("a", OwnClass), Traefik, Traefik},
		{newIngress("a", OwnClass, cors), Nginx, Nginx},
		{newIngress("a", "", cors, middleware), Traefik, Traefik},
		{newIngress("a", Nginx, middleware), Nginx, ""},
		{newIngress("a", "", ClassAnnotation+"=nginx"), Nginx, ""},
		{newIngress("a", Traefik, cors, ClassAnnotation+"=nginx"), Traefik, Traefik},
		{newIngress("a", "alb", cors), "", ""},
	} {
		cluster := &Cluster{Ingresses: []*Ingress{c.ingress}}
		require.Equal(t, c.want, cluster.Decide()[0].Dialect, c.ingress)
		cluster.Controllers = map[string]string{Nginx: "k8s.io/ingress-nginx"}
		require.Equal(t, c.besideOtherNginx, cluster.Decide()[0].Dialect, c.ingress)
	}
}

func TestAnIngressFollowsNginxOnlyWhereANeighbourActsOnIt(t *testing.T) {
	cluster := &Cluster{Ingresses: []*Ingress{
		newIngress("a", OwnClass), newIngress("a", "", middleware), newIngress("a", "alb"), newIngress("b", ""),
		newIngress("c", ""),
		newIngress("a", Nginx, NginxPrefix+"canary=true"),
		newIngress("b", Nginx, NginxPrefix+"rewrite-target=/"),
		newIngress("c", Nginx, NginxPrefix+"server-snippet=return 403;"),
	}}
	dialects := func() (all []string) {
		for _, decision := range cluster.Decide()[:5] {
			all = append(all, decision.Dialect)
		}
		return all
	}
	require.Equal(t, []string{Nginx, Traefik, "", Traefik, Nginx}, dialects())

	h2c := map[string]string{TraefikServicePrefix + "serversscheme": "h2c"}
	cluster.Services = map[string]*Service{"shop/api": {Metadata: Metadata{Annotations: h2c}}}
	require.Equal(t, []string{Traefik, Traefik, "", Traefik, Traefik}, dialects())
}

func TestIngressesThatShareAHostWithAClientCAAreLocked(t *testing.T) {
	const clientCA, canary = NginxPrefix + "auth-tls-secret=shop/ca", NginxPrefix + "canary=true"
	for name, c := range map[string]struct {
		other  *Ingress
		locked bool
	}{
		"with no CA":            {newIngress("a", ""), true},
		"with the same CA":      {newIngress("a", Nginx, clientCA), true},
		"on another host":       {newIngress("b", Nginx), false},
		"of another controller": {newIngress("a", "alb"), false},
		"its canary":            {newIngress("a", Nginx, clientCA, canary), false},
	} {
		for _, decision := range (&Cluster{Ingresses: []*Ingress{newIngress("a", Nginx, clientCA), c.other}}).Decide() {
			require.Equal(t, c.locked, decision.Locked != "", name)
		}
	}
}

func TestAnIngressThatWouldBeUnprotectedIsLocked(t *testing.T) {
	const basic, secret = NginxPrefix + "auth-type=basic", NginxPrefix + "auth-secret="
	secrets := map[string]string{
		"/api/v1/namespaces/shop/secrets/users": `{"data": {"auth": "YTpi"}}`,
		"/api/v1/namespaces/other/secrets/map":  `{"data": {"a": "Yg=="}}`,
	}
	for _, c := range []struct {
		annotations []string
		want        string
	}{
		{[]string{basic, secret + "users"}, "^$"},
		{[]string{basic, secret + "other/map", NginxPrefix + "auth-secret-type=auth-map"}, "^$"},
		{[]string{basic, secret + "other/map"}, "no entry auth"},
		{[]string{basic, secret + "users", NginxPrefix + "auth-secret-type="}, "auth-secret-type is neither"},
		{[]string{basic, secret + "none"}, "shop/none is missing"},
		{[]string{basic, secret + "a/b/c"}, "names no Secret"},
		{[]string{basic}, "names no Secret"},
		{[]string{NginxPrefix + "auth-type=Basic", secret + "users"}, "neither basic nor digest"},
		{[]string{NginxPrefix + "auth-url=http://auth", middleware}, "auth-url would protect nothing"},
		{[]string{NginxPrefix + "denylist-source-range=10.0.0.0/8"}, "ignore its denylist-source-range"},
	} {
		listed, err := json.Marshal(ingressList{Items: []*Ingress{newIngress("a", "", c.annotations...)}})
		require.NoError(t, err)
		cluster, err := ReadCluster(func(path string) ([]byte, error) {
			if path == ingressesPath {
				return listed, nil
			}
			if secrets[path] == "" {
				return nil, nil
			}
			return []byte(secrets[path]), nil
		})
		require.NoError(t, err)

		decision := cluster.Decide()[0]
		require.Regexp(t, c.want, decision.Locked, c.annotations)
		decision.present()
		require.Equal(t, Nginx, decision.Ingress.Spec.IngressClassName)
		require.Equal(t, c.want == "^$", decision.Ingress.Services()[0].Name == "api", c.annotations)
	}
}

func TestAWatchLeadsFromOneSnapshotToTheNext(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seen, known := newSnapshot(1, nil), map[string]string{}
	for range 200 {
		objects, want := map[string]string{}, map[string]string{}
		for range random.IntN(5) {
			name, class := fmt.Sprint("n", random.IntN(5)), fmt.Sprint("c", random.IntN(2))
			encoded, err := json.Marshal(newIngress(name, class, `a="metadata":{`))
			require.NoError(t, err)
			objects[name], want[name] = string(encoded), class
		}
		next := newSnapshot(seen.version+1, objects)
		var events bytes.Buffer
		writeEvents(&events, seen, next)
		seen = next

		for decoder := json.NewDecoder(&events); decoder.More(); {
			var event struct {
				Type   string
				Object Ingress
			}
			require.NoError(t, decoder.Decode(&event))
			name, class := event.Object.Metadata.Name, event.Object.Class()
			require.Equal(t, fmt.Sprint(next.version), event.Object.Metadata.ResourceVersion)
			require.Equal(t, event.Type == "ADDED", known[name] == "")
			if event.Type == "DELETED" {
				delete(known, name)
			} else {
				require.NotEqual(t, known[name], class, "an event without a change")
				known[name] = class
			}
		}
		require.Equal(t, want, known)
	}
}

func TestAWatchThatWouldMissAChangeIsRefused(t *testing.T) {
	classes := newCollection("IngressClass")
	classes.replace(nil)
	classes.replace(nil)
	server := httptest.NewServer(http.HandlerFunc(classes.serve))
	defer server.Close()

	stale, err := http.Get(server.URL + "?watch=true&resourceVersion=1")
	require.NoError(t, err)
	defer stale.Body.Close()
	require.Equal(t, http.StatusGone, stale.StatusCode)

	current, err := http.Get(server.URL + "?watch=true&resourceVersion=2")
	require.NoError(t, err)
	defer current.Body.Close()
	classes.replace(map[string]string{"a": fmt.Sprintf(classFormat, "a", "b")})
	start, err := io.ReadAll(io.LimitReader(current.Body, 15))
	require.NoError(t, err)
	require.Equal(t, `{"type":"ADDED"`, string(start))
}

func TestAMissingCRDIsNeitherAChangeNorAnError(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	address, err := url.Parse(server.URL)
	require.NoError(t, err)

	api := &apiServer{address: address, transport: &http.Transport{}, tokenFile: os.DevNull}
	require.NoError(t, api.watch(t.Context(), ingressRoutesPath, func() { t.Error("it would sync every second") }))
}

func TestAMiddlewareThatRedirectsToHTTPSGetsThePort(t *testing.T) {
	for given, want := range map[string]string{
		`{"permanent":true,"scheme":"https"}`: `{"permanent":true,"port":"8443","scheme":"https"}`,
		`{"port":"443","scheme":"https"}`:     `{"port":"8443","scheme":"https"}`,
		`{"port":"9000","scheme":"https"}`:    `{"port":"9000","scheme":"https"}`,
		`{"scheme":"http"}`:                   `{"scheme":"http"}`,
	} {
		const format = `{"note":%q,"spec":{"redirectScheme":%s}}`
		note := redirectSchemeKey + given
		require.Equal(t, fmt.Sprintf(format, note, want), withRedirectPorts(fmt.Sprintf(format, note, given), "8443"))
	}
}
