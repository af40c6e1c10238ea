package dispatch

import "strings"

// lockedService is a name that no Service can have. nginx's provider answers 503 for a Service that is missing.
const lockedService = "0-locked"

// presentAll changes the Ingresses that we serve into what Traefik is to see, and returns them.
func (c *Cluster) presentAll(decisions []*Decision) []*Ingress {
	patternHosts := PatternHosts(decisions)
	handRanked := c.handRankedHosts(decisions)
	addDefaultPaths(decisions, handRanked)

	var ingresses []*Ingress
	var routes []*route
	for _, decision := range decisions {
		if decision.Dialect != "" {
			decision.present()
			ingresses = append(ingresses, decision.Ingress)
			routes = append(routes, routesOf(decision, patternHosts)...)
		}
	}
	rankPaths(ingresses, routes, handRanked)
	return ingresses
}

// addDefaultPaths gives the defaultBackend of an Ingress for nginx the path / on each of its hosts that lacks one.
// Traefik's own rule for it has no path and can't be padded, so it would lose to a wildcard.
func addDefaultPaths(decisions []*Decision, handRanked map[string]bool) {
	hasRoot := hostsWithRoot(decisions)
	for _, decision := range decisions {
		ingress := decision.Ingress
		hasRouters := !ingress.IsOn("canary") && !ingress.IsOn("ssl-passthrough")
		if decision.Dialect != Nginx || ingress.Spec.DefaultBackend == nil || !hasRouters {
			continue
		}
		for i, rule := range ingress.Spec.Rules {
			if !hasRoot[rule.Host] && !handRanked[rule.Host] {
				root := Path{Path: "/", PathType: prefixType, Backend: *ingress.Spec.DefaultBackend}
				ingress.Spec.Rules[i].HTTP.Paths = append(rule.HTTP.Paths, root)
				hasRoot[rule.Host] = true
			}
		}
	}
}

// hostsWithRoot returns the hosts on which we serve the prefix /.
func hostsWithRoot(decisions []*Decision) map[string]bool {
	hosts := map[string]bool{}
	for _, decision := range decisions {
		if decision.Dialect == "" || (decision.Dialect == Nginx && decision.Ingress.IsOn("canary")) {
			continue
		}
		for _, rule := range decision.Ingress.Spec.Rules {
			for _, path := range rule.HTTP.Paths {
				if path.PathType != exactType && (path.Path == "/" || path.Path == "") {
					hosts[rule.Host] = true
				}
			}
		}
	}
	return hosts
}

// present makes the changes that depend on no other Ingress.
func (d *Decision) present() {
	ingress := d.Ingress
	ingress.APIVersion = "networking.k8s.io/v1"
	ingress.Kind = "Ingress"
	ingress.Metadata.ResourceVersion = ""
	ingress.Status = Status{}
	ingress.Spec.IngressClassName = d.Dialect
	if ingress.Metadata.Annotations == nil {
		ingress.Metadata.Annotations = map[string]string{}
	}

	if d.Locked != "" {
		// The Ingress keeps its routes. Without them, its paths would be served by another Ingress for the host.
		ingress.Spec.IngressClassName = Nginx
		for _, service := range ingress.Services() {
			service.Name = lockedService
		}
		delete(ingress.Metadata.Annotations, NginxPrefix+"auth-tls-secret") // A missing Secret would drop the routes.
		if d.Dialect == Traefik {
			// These had no effect in Traefik's provider. In nginx's, they would leave the Ingress without routes.
			delete(ingress.Metadata.Annotations, NginxPrefix+"canary")
			delete(ingress.Metadata.Annotations, NginxPrefix+"ssl-passthrough")
		}
	}
	if d.Dialect == Nginx {
		enforceBodySize(ingress)
		disableRetries(ingress)
	}
}

// disableRetries keeps Traefik from trying a second pod. Its middleware for that has a race in 3.7.1, by which a pod
// that speaks HTTP/2 often has its answer replaced with an empty 200.
func disableRetries(ingress *Ingress) {
	ingress.Metadata.Annotations[NginxPrefix+"proxy-next-upstream"] = "off"
}

// enforceBodySize turns request buffering on for an Ingress that limits the size of a body, as it is in nginx by
// default. Traefik checks the size only while it buffers. A gRPC stream must not be buffered.
func enforceBodySize(ingress *Ingress) {
	size := ingress.NginxAnnotation("proxy-body-size")
	isGRPC := strings.HasPrefix(strings.ToUpper(ingress.NginxAnnotation("backend-protocol")), "GRPC")
	if size == "" || size == "0" || isGRPC {
		return
	}
	if ingress.NginxAnnotation("proxy-request-buffering") == "" {
		ingress.Metadata.Annotations[NginxPrefix+"proxy-request-buffering"] = "on"
	}
}
