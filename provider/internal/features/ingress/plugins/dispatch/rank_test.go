package dispatch

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// withPath returns an Ingress with one path.
func withPath(host, class, pathType, path string, annotations ...string) *Ingress {
	ingress := newIngress(host, class, annotations...)
	ingress.Spec.Rules[0].HTTP.Paths[0].Path = path
	ingress.Spec.Rules[0].HTTP.Paths[0].PathType = pathType
	return ingress
}

func presented(ingresses ...*Ingress) []*Ingress {
	cluster := &Cluster{Ingresses: ingresses}
	return cluster.presentAll(cluster.Decide())
}

func firstPath(ingress *Ingress) *Path { return &ingress.Spec.Rules[0].HTTP.Paths[0] }

// matchesLiterally follows Kubernetes' definition of the types Exact and Prefix.
func matchesLiterally(path Path, requested string) bool {
	if path.PathType == exactType {
		return path.Path == requested
	}
	return strings.HasPrefix(requested+"/", strings.TrimSuffix(path.Path, "/")+"/")
}

// hostSpecificity is 0 for a host that does not cover the requested one.
func hostSpecificity(host, requested string) int {
	_, parent, _ := strings.Cut(requested, ".")
	return slices.Index([]string{"", "*." + parent, requested}, host) + 1
}

// traefiksReading returns the priority that Traefik gives to a presented route, and whether it matches the path.
func traefiksReading(r *route, onRegexHost bool, path string) (int, bool) {
	matches := matchesLiterally(*r.shown, path)
	if r.isForNginx() && onRegexHost && r.shown.PathType != exactType {
		r.shown.PathType = specificType
		matches = regexp.MustCompile("(?i)^" + r.shown.Path).MatchString(path)
	} else if r.shown.PathType == specificType && r.ingress.TraefikAnnotation("pathmatcher") == "PathRegexp" {
		matches = regexp.MustCompile(r.shown.Path).MatchString(path)
	} else if r.shown.PathType == specificType {
		r.shown.PathType = prefixType
	}

	chosen, err := strconv.Atoi(r.ingress.TraefikAnnotation("priority"))
	if err == nil && !r.isForNginx() {
		return chosen, matches
	}
	return r.priority(), matches
}

// traefiksChoice returns the indexes of the presented Ingresses that have the longest of the rules that match.
func traefiksChoice(ingresses []*Ingress, host, path string) []int {
	var chosen []int
	longest := 0
	onRegexHost := regexHosts(ingresses)
	for i, ingress := range ingresses {
		for _, rule := range ingress.Spec.Rules {
			for _, shown := range rule.HTTP.Paths {
				r := &route{ingress: ingress, host: rule.Host, shown: &shown}
				if hostSpecificity(r.host, host) == 0 {
					continue
				}
				priority, matches := traefiksReading(r, onRegexHost[r.host], path)
				if !matches || priority < longest {
					continue
				}
				if priority > longest {
					chosen, longest = nil, priority
				}
				chosen = append(chosen, i)
			}
		}
	}
	return chosen
}

// specifiedChoice returns the indexes of the Ingresses that Kubernetes allows to answer.
func specifiedChoice(hosts []string, paths []Path, host, path string) []int {
	var chosen, best []int
	for i := range paths {
		if hostSpecificity(hosts[i], host) == 0 || !matchesLiterally(paths[i], path) {
			continue
		}
		merit := []int{hostSpecificity(hosts[i], host), len(strings.TrimSuffix(paths[i].Path, "/")), 0}
		if paths[i].PathType == exactType {
			merit[2] = 1
		}
		if slices.Compare(merit, best) > 0 {
			chosen, best = nil, merit
		}
		if slices.Equal(merit, best) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

func TestARequestTakesTheRouteThatKubernetesSpecifies(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	paths := []string{"/", "/a", "/a/", "/A", "/ab", "/a/b", "/a.b", "/a/b/a-rather-long-last-element"}

	for range 200 {
		var ingresses []*Ingress
		var hosts []string
		var written []Path
		var owners []int
		for i := range 1 + random.IntN(8) {
			ingress := newIngress("", pick("", Nginx, Traefik))
			ingress.Spec.Rules = nil
			for range 1 + random.IntN(2) {
				host := pick("", "*.test", "a.test", "a.test", "b.test")
				one := withPath(host, "", pick(exactType, prefixType, specificType), pick(paths...))
				ingress.Spec.Rules = append(ingress.Spec.Rules, one.Spec.Rules...)
				hosts = append(hosts, host)
				written = append(written, *firstPath(one))
				owners = append(owners, i)
			}
			ingresses = append(ingresses, ingress)
		}
		shown := presented(ingresses...)

		for _, host := range []string{"a.test", "c.test", "other"} {
			for _, path := range append(paths, "/a/b/c", "/x/a") {
				var want []int
				for _, i := range specifiedChoice(hosts, written, host, path) {
					want = append(want, owners[i])
				}
				got := traefiksChoice(shown, host, path)
				situation := fmt.Sprint(host, path, hosts, written)
				require.Equal(t, len(want) == 0, len(got) == 0, situation)
				require.Subset(t, want, got, situation)
			}
		}
	}
}

const asPattern = TraefikRouterPrefix + "pathMatcher=PathRegexp"

func TestLessSpecificHostsDoNotChangeTheOrderOfAHostsRoutes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }

	for range 300 {
		class, prefix := pick("", Nginx), pick("/admin", "/admin/users")
		pattern := pick("/ad.*", "/admin.*", "^/admin/(users|groups|roles|tokens)$")
		annotation := pick(asPattern, TraefikRouterPrefix+"priority="+strconv.Itoa(40+random.IntN(20)))
		if annotation != asPattern {
			pattern = "/admin"
		}
		own := func() []*Ingress {
			return []*Ingress{
				withPath("a.test", class, prefixType, "/"),
				withPath("a.test", class, prefixType, prefix+"/public"),
				withPath("a.test", "", specificType, pattern, annotation),
			}
		}
		other := func(host string) *Ingress {
			return withPath(host, pick("", Nginx), prefixType, "/"+strings.Repeat("x", 1+random.IntN(30)))
		}

		alone, covered := presented(own()...), presented(append(own(), other("*.test"), other(""))...)
		for _, path := range []string{"/", "/admin", "/admin/users", prefix + "/public"} {
			want, got := traefiksChoice(alone, "a.test", path), traefiksChoice(covered, "a.test", path)
			require.Equal(t, want, got, "%s beside %s, %s", path, pattern, annotation)
		}
		require.Equal(t, []int{2}, traefiksChoice(covered, "a.test", "/admin/users"), pattern)
	}
}

func TestNothingIsRaisedAboveAnIngressRoute(t *testing.T) {
	for _, class := range []string{"", Nginx} {
		rule := IngressRouteRule{Match: "Host(`A.test`) && PathPrefix(`/api`)"}
		cluster := &Cluster{
			IngressRoutes: []*IngressRoute{{Spec: IngressRouteSpec{Routes: []IngressRouteRule{rule}}}},
			Ingresses: []*Ingress{
				withPath("a.test", class, prefixType, "/"),
				withPath("*.test", class, prefixType, "/"),
				withPath("b.test", class, prefixType, "/"),
				withPath("", class, prefixType, "/a/rather/long/path"),
			},
		}
		shown := cluster.presentAll(cluster.Decide())
		for _, ingress := range shown[:2] {
			require.Equal(t, "/", firstPath(ingress).Path)
			require.Equal(t, prefixType, firstPath(ingress).PathType)
			require.False(t, ingress.IsOn("use-regex"))
		}
		require.Equal(t, []int{2}, traefiksChoice(shown, "b.test", "/a/rather/long/path"))
	}
}

func TestALockedIngressLocksWhatItWouldMatch(t *testing.T) {
	for _, c := range []struct{ path, annotation, locked, open string }{
		{"/admin(/|$)(.*)", NginxPrefix + "rewrite-target=/$2", "/admin", "/admins"},
		{"/adm.*", NginxPrefix + "use-regex=true", "/ADMIN", "/x/admin"},
		{"^/x|admin$", asPattern, "/y/admin", "/ADMIN"},
		{"/admin", TraefikRouterPrefix + "pathmatcher=Path", "/admin", "/admin/x"},
		{"/admin", TraefikRouterPrefix + "priority=500", "/admin/public", "/admins"},
		{"/admin", NginxPrefix + "canary=true", "/admin", "/admins"},
		{"/admin", NginxPrefix + "ssl-passthrough=true", "/admin", "/admins"},
	} {
		shown := presented(
			withPath("a", "", specificType, c.path, c.annotation, middleware, NginxPrefix+"auth-url=http://auth"),
			withPath("a", "", prefixType, "/"),
			withPath("a", Nginx, prefixType, "/admin/public"),
		)
		require.Equal(t, lockedService, shown[0].Services()[0].Name)
		require.False(t, shown[0].IsOn("canary") || shown[0].IsOn("ssl-passthrough"), "it would have no routes")
		require.Equal(t, []int{0}, traefiksChoice(shown, "a", c.locked), c)
		require.Equal(t, []int{1}, traefiksChoice(shown, "a", c.open), c)
	}
}

func TestADefaultBackendWinsOverAWildcardButNotOverItsHostsPaths(t *testing.T) {
	withDefault := func(host string) *Ingress {
		ingress := withPath(host, Nginx, prefixType, "/app")
		ingress.Spec.DefaultBackend = &Backend{Service: &ServiceBackend{Name: "fallback"}}
		return ingress
	}
	shown := presented(
		withDefault("a.test"),
		withDefault("b.test"),
		withPath("b.test", "", prefixType, "/"),
		withPath("*.test", "", prefixType, "/"),
	)
	require.Equal(t, "fallback", shown[0].Spec.Rules[0].HTTP.Paths[1].Backend.Service.Name)
	for host, want := range map[string]int{"a.test": 0, "b.test": 2, "c.test": 3} {
		require.Equal(t, []int{want}, traefiksChoice(shown, host, "/x"), host)
	}
}

func TestPatternsKeepTheOrderOfTheirDialect(t *testing.T) {
	shown := presented(
		withPath("n", Nginx, specificType, "/api/v2/?(.*)", NginxPrefix+"rewrite-target=/$1"),
		withPath("n", "", prefixType, "/api"),
		withPath("n", Nginx, exactType, "/api/v2"),
		withPath("t", "", specificType, "^/.*", asPattern),
		withPath("t", "", prefixType, "/a"),
		withPath("t", "", exactType, "/b", asPattern),
	)
	for request, want := range map[string]int{
		"n /API/v2/x": 0, "n /api/v1": 1, "n /api/v2": 2, "t /x": 3, "t /a": 4, "t /b": 5,
	} {
		host, path, _ := strings.Cut(request, " ")
		require.Equal(t, []int{want}, traefiksChoice(shown, host, path), request)
	}
	require.Len(t, shown[5].Metadata.Annotations, 1, "Traefik would read both spellings")
}

func TestAChosenPriorityAndAPassthroughKeepTheirPaths(t *testing.T) {
	shown := presented(
		withPath("a", "", exactType, "/", TraefikRouterPrefix+"priority=1"),
		withPath("a", "", prefixType, "/", NginxPrefix+"ssl-passthrough=true"),
		withPath("*.test", "", prefixType, "/long"),
		withPath("", "", prefixType, "/longer/than/all/the/others"),
	)
	require.Equal(t, "/", firstPath(shown[0]).Path)
	require.Equal(t, "/", firstPath(shown[1]).Path)
	require.NotEqual(t, "/long", firstPath(shown[2]).Path)
}

func TestACanaryGetsThePathOfItsMainRoute(t *testing.T) {
	shown := presented(
		withPath("a", Nginx, prefixType, "/app", NginxPrefix+"rewrite-target=/"),
		withPath("a", Nginx, prefixType, "/app", NginxPrefix+"canary=true"),
		withPath("a", Nginx, prefixType, "/"),
	)
	require.Regexp(t, `^(\(\?:\))+/app\.\*$`, firstPath(shown[0]).Path)
	require.Equal(t, firstPath(shown[0]), firstPath(shown[1]))
}
