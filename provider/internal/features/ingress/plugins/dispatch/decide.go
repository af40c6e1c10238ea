package dispatch

import (
	"regexp"
	"strings"
)

// OwnClass is the IngressClass that the IngressController installs.
const OwnClass = "pulumi-minikube"

// A dialect is a set of annotations, which one of Traefik's two providers for Ingresses reads. Each dialect has the
// name of the class that asks for it.
const (
	Nginx   = "nginx"
	Traefik = "traefik"
)

// The prefixes of the dialects' annotations. Traefik has some for an Ingress, and others for a Service.
const (
	NginxPrefix          = "nginx.ingress.kubernetes.io/"
	TraefikRouterPrefix  = "traefik.ingress.kubernetes.io/router."
	TraefikServicePrefix = "traefik.ingress.kubernetes.io/service."
)

// ClassAnnotation is the older way to name a class.
const ClassAnnotation = "kubernetes.io/ingress.class"

// Decision says how one Ingress is served.
type Decision struct {
	Ingress *Ingress
	// Dialect is "" for an Ingress whose class is unknown, or belongs to another controller.
	Dialect string
	// Locked says why the Ingress must answer 503, or is "". Traefik would otherwise serve it without the protection
	// that it asks for.
	Locked string
}

// Class returns the class that the Ingress names in its field or its annotation, or "".
func (i *Ingress) Class() string {
	if i.Spec.IngressClassName != "" {
		return i.Spec.IngressClassName
	}
	return i.Metadata.Annotations[ClassAnnotation]
}

// NginxAnnotation returns the value of one of nginx's annotations, whose name is given without the prefix.
func (i *Ingress) NginxAnnotation(name string) string {
	return i.Metadata.Annotations[NginxPrefix+name]
}

// Decide returns a decision for each of the cluster's Ingresses.
func (c *Cluster) Decide() []*Decision {
	var decisions []*Decision
	for _, ingress := range c.Ingresses {
		decisions = append(decisions, &Decision{Ingress: ingress, Dialect: c.dialect(ingress)})
	}

	// A canary needs its main Ingress in the same provider, and the two providers rank paths differently. So an
	// Ingress that asks for neither dialect follows one for nginx on the same host.
	nginxHosts := hostsOf(decisions, Nginx)
	for _, decision := range decisions {
		ingress := decision.Ingress
		isNeutral := leavesDialectOpen(ingress) && !c.hasTraefikAnnotations(ingress)
		if isNeutral && hasAnyHost(ingress, nginxHosts) {
			decision.Dialect = Nginx
		}
		decision.Locked = c.lockReason(ingress, decision.Dialect)
	}

	for _, decision := range decisions {
		if decision.Dialect == Nginx && isProtected(decision.Ingress) {
			lockConflicts(decision, decisions)
		}
	}
	return decisions
}

func (c *Cluster) dialect(ingress *Ingress) string {
	if leavesDialectOpen(ingress) {
		if hasPrefix(ingress.Metadata.Annotations, NginxPrefix) && !c.hasTraefikAnnotations(ingress) {
			return Nginx
		}
		return Traefik
	}

	class := ingress.Class()
	isTaken := c.Controllers[class] != ""
	if !isTaken && (class == Nginx || class == Traefik) {
		return class
	}
	return ""
}

// leavesDialectOpen is also true of our own class, since Kubernetes writes that into an Ingress that names none.
func leavesDialectOpen(ingress *Ingress) bool {
	class := ingress.Class()
	return class == "" || class == OwnClass
}

func (c *Cluster) hasTraefikAnnotations(ingress *Ingress) bool {
	for _, backend := range ingress.Services() {
		service := c.Services[ingress.Metadata.Namespace+"/"+backend.Name]
		if service != nil && hasPrefix(service.Metadata.Annotations, TraefikServicePrefix) {
			return true
		}
	}
	return hasPrefix(ingress.Metadata.Annotations, TraefikRouterPrefix)
}

func hasPrefix(annotations map[string]string, prefix string) bool {
	for name := range annotations {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func hostsOf(decisions []*Decision, dialect string) map[string]bool {
	hosts := map[string]bool{}
	for _, decision := range decisions {
		if decision.Dialect != dialect {
			continue
		}
		for _, rule := range decision.Ingress.Spec.Rules {
			hosts[rule.Host] = true
		}
	}
	return hosts
}

func hasAnyHost(ingress *Ingress, hosts map[string]bool) bool {
	for _, rule := range ingress.Spec.Rules {
		if hosts[rule.Host] {
			return true
		}
	}
	return false
}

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

// lockConflicts locks the Ingresses through which a client could get past the protection of one on the same host.
func lockConflicts(protected *Decision, decisions []*Decision) {
	hosts := hostsOf([]*Decision{protected}, Nginx)
	key := protected.Ingress.Metadata.Key()
	clientCA := protected.Ingress.NginxAnnotation("auth-tls-secret")

	for _, other := range decisions {
		if other == protected || other.Dialect == "" || !hasAnyHost(other.Ingress, hosts) {
			continue
		}

		// Traefik asks for no client certificate on a host whose Ingresses disagree about it.
		if clientCA != "" && clientCA != other.Ingress.NginxAnnotation("auth-tls-secret") {
			other.Locked = "it lacks the auth-tls-secret of " + key + " on the same host; give it the same one"
			protected.Locked = "its auth-tls-secret would protect nothing beside " + other.Ingress.Metadata.Key()
		}
		if path := outrankedPath(other.Ingress, protected.Ingress); path != "" {
			other.Locked = "Traefik would send it the protected path " + path + " of " + key +
				"; give that path the type Prefix"
		}
	}
}

func isProtected(ingress *Ingress) bool {
	for _, name := range protections {
		if ingress.NginxAnnotation(name) != "" {
			return true
		}
	}
	return false
}

// outrankedPath returns an Exact path of other that a prefix of ingress covers, or "". nginx prefers the Exact path.
// Traefik prefers the longer rule, and its rule for a prefix is often the longer.
func outrankedPath(ingress, other *Ingress) string {
	for _, rule := range other.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			if path.PathType == "Exact" && hasPrefixOf(ingress, rule.Host, path.Path) {
				return path.Path
			}
		}
	}
	return ""
}

func hasPrefixOf(ingress *Ingress, host, exact string) bool {
	for _, rule := range ingress.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			if rule.Host == host && path.PathType != "Exact" && strings.HasPrefix(exact, path.Path) {
				return true
			}
		}
	}
	return false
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
