package dispatch

import (
	"regexp"
	"strings"
)

// hostMatcher finds the name in a Host matcher of one of Traefik's rules.
var hostMatcher = regexp.MustCompile("Host\\([`\"]([^`\"]+)")

// Hosts returns the hosts that the IngressRoute's rules name.
func (r *IngressRoute) Hosts() []string {
	var hosts []string
	for _, rule := range r.Spec.Routes {
		for _, found := range hostMatcher.FindAllStringSubmatch(rule.Match, -1) {
			hosts = append(hosts, strings.ToLower(found[1]))
		}
	}
	return hosts
}

// Class returns the class that the IngressRoute names in its field or its annotation, and otherwise Traefik.
func (r *IngressRoute) Class() string {
	if r.Spec.IngressClassName != "" {
		return r.Spec.IngressClassName
	}
	if r.Metadata.Annotations[ClassAnnotation] != "" {
		return r.Metadata.Annotations[ClassAnnotation]
	}
	return Traefik
}

// handRankedHosts returns the hosts that have a route whose priority we can't set, and the wildcards that cover them.
// If their other routes were raised above less specific hosts, they would also overtake that route.
func (c *Cluster) handRankedHosts(decisions []*Decision) map[string]bool {
	var named []string
	for _, ingressRoute := range c.IngressRoutes {
		if ingressRoute.Class() == Traefik {
			named = append(named, ingressRoute.Hosts()...)
		}
	}
	for _, decision := range decisions {
		if decision.Dialect == Traefik && isHandRanked(decision.Ingress) {
			for _, rule := range decision.Ingress.Spec.Rules {
				named = append(named, rule.Host)
			}
		}
	}

	hosts := map[string]bool{}
	for _, host := range named {
		hosts[host] = true
		hosts[wildcardOf(host)] = true
	}
	return hosts
}

// isHandRanked is true of an Ingress for Traefik whose user has chosen its priority, or a syntax or a matcher that we
// can't rewrite.
func isHandRanked(ingress *Ingress) bool {
	switch ingress.TraefikAnnotation("pathmatcher") {
	case "", "PathPrefix", "Path", "PathRegexp":
		return ingress.TraefikAnnotation("priority") != "" || ingress.TraefikAnnotation("rulesyntax") == "v2"
	}
	return true
}

// wildcardOf returns the wildcard that would cover the host.
func wildcardOf(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return "*." + parent
}
