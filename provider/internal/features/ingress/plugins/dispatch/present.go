package dispatch

import (
	"regexp"
	"strings"
)

// lockedService is a name that no Service can have. nginx's provider answers 503 for a Service that is missing.
const lockedService = "0-locked"

// present changes the Ingress into what Traefik is to see.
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
	}
	if d.Dialect == Nginx {
		enforceBodySize(ingress)
		rewriteWholePaths(ingress)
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

// matchesToTheEnd finds the usual endings of an expression that consumes the rest of a path.
var matchesToTheEnd = regexp.MustCompile(`(\.[*+]\)*|\$)$`)

// rewriteWholePaths makes a rewrite-target replace the whole path, as it does in nginx. Traefik replaces only the part
// that matched, so with the path /app and the target /, it would turn /app/x into //x.
func rewriteWholePaths(ingress *Ingress) {
	target := ingress.NginxAnnotation("rewrite-target")
	if target == "" {
		return
	}
	for _, rule := range ingress.Spec.Rules {
		paths := rule.HTTP.Paths
		for i, path := range paths {
			isRewritten := path.Path != "" && path.Path != target
			if isRewritten && path.PathType != "Exact" && !matchesToTheEnd.MatchString(path.Path) {
				paths[i].Path = path.Path + ".*"
			}
		}
	}
}
