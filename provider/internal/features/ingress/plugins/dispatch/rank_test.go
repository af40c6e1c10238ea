package dispatch

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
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
	return presentAll((&Cluster{Ingresses: ingresses}).Decide())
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

// traefiksChoice returns the indexes of the presented Ingresses that have the longest of the rules that match.
func traefiksChoice(ingresses []*Ingress, host, path string) []int {
	var chosen []int
	longest := 0
	for i, ingress := range ingresses {
		r := &route{ingress: ingress, host: ingress.Spec.Rules[0].Host, shown: firstPath(ingress)}
		matches := matchesLiterally(*r.shown, path)
		if r.isForNginx() && ingress.IsOn("use-regex") {
			matches = regexp.MustCompile("(?i)^" + r.shown.Path).MatchString(path)
		} else if r.shown.PathType == specificType && ingress.TraefikAnnotation("pathmatcher") == "PathRegexp" {
			matches = regexp.MustCompile(r.shown.Path).MatchString(path)
		}
		if !matches || hostSpecificity(r.host, host) == 0 || r.priority() < longest {
			continue
		}
		if r.priority() > longest {
			chosen, longest = nil, r.priority()
		}
		chosen = append(chosen, i)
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
		for range 1 + random.IntN(8) {
			host := pick("", "*.test", "a.test", "a.test", "b.test")
			ingress := withPath(
				host,
				pick("", Nginx, Traefik),
				pick(exactType, prefixType, specificType),
				pick(paths...),
			)
			ingresses = append(ingresses, ingress)
			hosts = append(hosts, host)
			written = append(written, *firstPath(ingress))
		}
		shown := presented(ingresses...)

		for _, host := range []string{"a.test", "c.test", "other"} {
			for _, path := range append(paths, "/a/b/c", "/x/a") {
				want, got := specifiedChoice(hosts, written, host, path), traefiksChoice(shown, host, path)
				situation := fmt.Sprint(host, path, hosts, written)
				require.Equal(t, len(want) == 0, len(got) == 0, situation)
				require.Subset(t, want, got, situation)
			}
		}
	}
}

func TestPatternsKeepTheOrderOfTheirDialect(t *testing.T) {
	const asPattern = TraefikRouterPrefix + "pathMatcher=PathRegexp"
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
