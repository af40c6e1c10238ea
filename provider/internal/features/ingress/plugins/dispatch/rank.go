package dispatch

import (
	"sort"
	"strings"
)

// Of the routes that match a request, Traefik takes the one with the longest rule. Kubernetes asks for another order:
// an exact host before a wildcard, and that before a rule with no host; then an Exact path; then the longest path.
// nginx's provider has no setting for a priority, and Traefik's has only one for a whole Ingress. So a route that would
// lose wrongly is shown to Traefik as a regular expression that is padded to the length that it needs.

const (
	// longestPath is more than the length of any path that an Ingress has in practice.
	longestPath = 1 << 20
	// conditionsLength is more than Traefik adds to a rule for a canary's header and cookie, or for a server-alias.
	conditionsLength = 1000
)

// rankPaths rewrites the paths of the Ingresses, which already have the classes of their providers.
func rankPaths(ingresses []*Ingress, patternHosts map[string]bool) {
	var routes, canaries []*route
	for _, ingress := range ingresses {
		own := routesOf(ingress, patternHosts)
		if ingress.Class() == Nginx && ingress.IsOn("canary") {
			canaries = append(canaries, own...)
		} else {
			routes = append(routes, own...)
		}
	}

	byHost := map[string][]*route{}
	for _, r := range routes {
		r.show()
		byHost[r.host] = append(byHost[r.host], r)
	}
	rankHosts(byHost, namespacesOf(canaries))

	for _, canary := range canaries {
		followMain(canary, byHost[canary.host])
	}
	for _, r := range routes {
		if r.shown.PathType == specificType {
			enablePatterns(r.ingress)
		}
	}
}

func namespacesOf(routes []*route) map[string]bool {
	namespaces := map[string]bool{}
	for _, r := range routes {
		namespaces[r.ingress.Metadata.Namespace] = true
	}
	return namespaces
}

// rankHosts ranks the routes of each host above those of the less specific hosts that cover it.
func rankHosts(byHost map[string][]*route, canaryNamespaces map[string]bool) {
	anyHostTop := rankHost(byHost[""], 0, canaryNamespaces)

	wildcardTops := map[string]int{}
	for host, routes := range byHost {
		if strings.HasPrefix(host, "*") {
			wildcardTops[host] = rankHost(routes, anyHostTop, canaryNamespaces)
		}
	}

	for host, routes := range byHost {
		if host == "" || strings.HasPrefix(host, "*") {
			continue
		}
		_, parent, _ := strings.Cut(host, ".")
		base := wildcardTops["*."+parent]
		if base == 0 {
			base = anyHostTop
		}
		rankHost(routes, base, canaryNamespaces)
	}
}

// rankHost raises each route of one host above the base, and above the routes of a lower rank. It returns the highest
// priority that results.
func rankHost(routes []*route, base int, canaryNamespaces map[string]bool) int {
	sort.Slice(routes, func(i, j int) bool { return routes[i].rank() < routes[j].rank() })

	floor, top := base, base
	for i, r := range routes {
		if i > 0 && r.rank() > routes[i-1].rank() {
			floor = top
		}
		// Kubernetes leaves the order of patterns to the controller, so Traefik's own keep theirs among the prefixes.
		if r.match == byTraefikPattern {
			r.raiseAbove(base)
		} else {
			r.raiseAbove(floor)
		}

		priority := r.priority()
		// Traefik gives a canary's conditions to each route of the namespace that has the same Service.
		mayHaveCanary := canaryNamespaces[r.ingress.Metadata.Namespace]
		if r.isForNginx() && (mayHaveCanary || r.ingress.NginxAnnotation("server-alias") != "") {
			priority += conditionsLength
		}
		if priority > top {
			top = priority
		}
	}
	return top
}

// rank is higher for the route that must win, of two that have the same host.
func (r *route) rank() int {
	switch r.match {
	case exactly:
		return longestPath + 1
	case byTraefikPattern:
		return longestPath
	case byNginxPattern:
		return len(r.written.Path)
	}
	return len(strings.TrimSuffix(r.written.Path, "/"))
}

// followMain gives a canary's route the path of its main route, since Traefik pairs the two by that.
func followMain(canary *route, candidates []*route) {
	for _, r := range candidates {
		samePath := r.written.Path == canary.written.Path && r.written.PathType == canary.written.PathType
		if samePath && r.isForNginx() && r.ingress.Metadata.Namespace == canary.ingress.Metadata.Namespace {
			canary.shown.Path = r.shown.Path
			canary.shown.PathType = r.shown.PathType
		}
	}
}

// enablePatterns makes the provider read the Ingress's ImplementationSpecific paths as regular expressions.
func enablePatterns(ingress *Ingress) {
	if ingress.Class() == Nginx {
		ingress.Metadata.Annotations[NginxPrefix+"use-regex"] = "true"
		return
	}
	ingress.Metadata.Annotations[ingress.traefikAnnotationKey("pathmatcher")] = "PathRegexp"
}
