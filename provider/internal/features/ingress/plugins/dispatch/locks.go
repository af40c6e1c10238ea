package dispatch

import (
	"regexp"
	"strings"
)

// protections are nginx's annotations that keep clients out.
var protections = []string{
	"auth-type", "auth-url", "auth-tls-secret", "allowlist-source-range", "whitelist-source-range",
}

func (c *Cluster) lockReason(ingress *Ingress, dialect string) string {
	if dialect == Nginx {
		if ingress.NginxAnnotation("denylist-source-range") != "" {
			return "Traefik would ignore its denylist-source-range; use allowlist-source-range instead"
		}
		return c.basicAuthProblem(ingress)
	}
	if !leavesDialectOpen(ingress) {
		return ""
	}
	for _, name := range protections {
		if ingress.NginxAnnotation(name) != "" {
			return "it or its Service has Traefik's annotations, beside which nginx's " + name +
				" would protect nothing; set its class to nginx or traefik"
		}
	}
	return ""
}

// lockSharedHosts locks an Ingress that asks for client certificates, and each that shares a host with it. Traefik asks
// for none on a host that has two Ingresses, even if both name the same CA. A canary has no routers, so does no harm.
func lockSharedHosts(protected *Decision, decisions []*Decision) {
	if protected.Ingress.IsOn("canary") {
		return
	}
	hosts := map[string]bool{}
	for _, rule := range protected.Ingress.Spec.Rules {
		hosts[rule.Host] = true
	}

	for _, other := range decisions {
		isCanary := other.Dialect == Nginx && other.Ingress.IsOn("canary")
		hasOwnRoutes := other.Dialect != "" && !isCanary
		if other == protected || !hasOwnRoutes || !hasAnyHost(other.Ingress, hosts) {
			continue
		}
		const advice = "; put all paths of the host in one Ingress"
		other.Locked = "it would undo the auth-tls-secret of " + protected.Ingress.Metadata.Key() + advice
		protected.Locked = "its auth-tls-secret would protect nothing beside " + other.Ingress.Metadata.Key() + advice
	}
}

// basicAuthProblem says why the users for an auth-type annotation can't be read, or returns "". In these cases Traefik
// 3.7.1 lets every request through.
func (c *Cluster) basicAuthProblem(ingress *Ingress) string {
	authType, hasAuth := ingress.Metadata.Annotations[NginxPrefix+"auth-type"]
	if !hasAuth {
		return ""
	}
	if authType != "basic" && authType != "digest" {
		return "its auth-type is neither basic nor digest"
	}
	if ingress.Spec.DefaultBackend != nil {
		return "Traefik would not ask for a password on its defaultBackend; use a rule for the path / instead"
	}
	key := authSecretKey(ingress)
	if key == "" {
		return "its auth-secret names no Secret"
	}

	data := c.AuthSecrets[key].Data
	if len(data) == 0 {
		return "its auth-secret " + key + " is missing or empty"
	}
	format, hasFormat := ingress.Metadata.Annotations[NginxPrefix+"auth-secret-type"]
	if format == "auth-map" {
		return ""
	}
	if hasFormat && format != "auth-file" {
		return "its auth-secret-type is neither auth-file nor auth-map"
	}
	if len(data["auth"]) == 0 {
		return "its auth-secret " + key + " has no entry auth"
	}
	return ""
}

var objectKey = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9][a-z0-9.-]*$`)

// authSecretKey returns the key of the Secret that the auth-secret annotation names, or "" if it names none.
func authSecretKey(ingress *Ingress) string {
	key := ingress.NginxAnnotation("auth-secret")
	if !strings.Contains(key, "/") {
		key = ingress.Metadata.Namespace + "/" + key
	}
	if !objectKey.MatchString(key) {
		return ""
	}
	return key
}
