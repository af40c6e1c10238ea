package dispatch

import (
	"sort"
	"strconv"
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
	// highestLock limits the padding that stands in for the priority of a locked Ingress.
	highestLock = 1 << 17
)

// rankPaths rewrites the paths of the routes, whose Ingresses already have the classes of their providers.
func rankPaths(ingresses []*Ingress, all []*route, handRanked map[string]bool) {
	var routes, canaries []*route
	byHost := map[string][]*route{}
	for _, r := range all {
		if r.isForNginx() && r.ingress.IsOn("canary") {
			canaries = append(canaries, r)
		} else {
			routes = append(routes, r)
			byHost[r.host] = append(byHost[r.host], r)
		}
	}

	// One padded path for nginx turns its neighbours into patterns too. That changes their lengths, so we rank again.
	for {
		hosts := regexHosts(ingresses)
		for _, r := range routes {
			r.show(hosts[r.host])
		}
		rankHosts(byHost, handRanked, namespacesOf(canaries))
		for _, r := range routes {
			keepLockedPriority(r)
			if r.shown.PathType == specificType {
				enablePatterns(r.ingress)
			}
		}
		if len(regexHosts(ingresses)) == len(hosts) {
			break
		}
	}

	for _, canary := range canaries {
		followMain(canary, byHost[canary.host])
	}
}

// regexHosts returns the hosts whose paths nginx's provider reads as regular expressions.
func regexHosts(ingresses []*Ingress) map[string]bool {
	hosts := map[string]bool{}
	for _, ingress := range ingresses {
		if ingress.Class() == Nginx && asksForPatterns(ingress) && !ingress.IsOn("canary") {
			for _, rule := range ingress.Spec.Rules {
				hosts[rule.Host] = true
			}
		}
	}
	return hosts
}

func namespacesOf(routes []*route) map[string]bool {
	namespaces := map[string]bool{}
	for _, r := range routes {
		namespaces[r.ingress.Metadata.Namespace] = true
	}
	return namespaces
}

// rankHosts ranks the routes of each host above those of the less specific hosts that cover it, unless the host is
// ranked by hand.
func rankHosts(byHost map[string][]*route, handRanked, canaryNamespaces map[string]bool) {
	tops := map[string]int{}
	rankAbove := func(host string, base int) {
		if handRanked[host] {
			base = 0
		}
		tops[host] = rankHost(byHost[host], base, canaryNamespaces)
	}

	rankAbove("", 0)
	for host := range byHost {
		if strings.HasPrefix(host, "*") {
			rankAbove(host, tops[""])
		}
	}
	for host := range byHost {
		if host == "" || strings.HasPrefix(host, "*") {
			continue
		}
		base := tops[wildcardOf(host)]
		if base < tops[""] {
			base = tops[""]
		}
		rankAbove(host, base)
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
		r.raiseAbove(floor)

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

// rank is higher for the route that must win, of two that have the same host. Kubernetes leaves the order of patterns
// to the controller. So Traefik's keep the place among the prefixes that their unpadded rules have, and nginx's count
// as prefixes of the same length.
func (r *route) rank() int {
	switch r.match {
	case exactly:
		return longestPath
	case byTraefikPattern:
		return len(patternRule(r.written.Path))
	case byNginxPattern:
		if r.written.Path != "/" && strings.HasSuffix(r.written.Path, "/") {
			return len(prefixRule(r.written.Path + "/")) // The last slash of a pattern counts.
		}
	}
	return len(prefixRule(r.written.Path))
}

// keepLockedPriority pads a locked route to the priority that its user chose, which nginx's provider ignores.
func keepLockedPriority(r *route) {
	priority, err := strconv.Atoi(r.ingress.TraefikAnnotation("priority"))
	if r.dialect != Traefik || err != nil {
		return
	}
	if priority > highestLock {
		priority = highestLock
	}
	r.raiseAbove(priority - 1)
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
