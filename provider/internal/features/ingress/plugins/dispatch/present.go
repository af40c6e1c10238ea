package dispatch

import "strings"

// lockedService is a name that no Service can have. nginx's provider answers 503 for a Service that is missing.
const lockedService = "0-locked"

// presentAll changes the Ingresses that we serve into what Traefik is to see, and returns them.
func presentAll(decisions []*Decision) []*Ingress {
	patternHosts := PatternHosts(decisions)
	var ingresses []*Ingress
	for _, decision := range decisions {
		if decision.Dialect != "" {
			decision.present()
			ingresses = append(ingresses, decision.Ingress)
		}
	}
	rankPaths(ingresses, patternHosts)
	return ingresses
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
