package dispatch

import "strings"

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

// IsOn reports whether one of nginx's annotations is true.
func (i *Ingress) IsOn(name string) bool {
	return strings.EqualFold(i.NginxAnnotation(name), "true")
}

// TraefikAnnotation returns the value of one of Traefik's annotations, whose name is given without the prefix.
func (i *Ingress) TraefikAnnotation(name string) string {
	return i.Metadata.Annotations[i.traefikAnnotationKey(name)]
}

// traefikAnnotationKey returns the annotation's key as the Ingress spells it, since Traefik ignores its case.
func (i *Ingress) traefikAnnotationKey(name string) string {
	for key := range i.Metadata.Annotations {
		if strings.EqualFold(key, TraefikRouterPrefix+name) {
			return key
		}
	}
	return TraefikRouterPrefix + name
}

// Decide returns a decision for each of the cluster's Ingresses.
func (c *Cluster) Decide() []*Decision {
	var decisions []*Decision
	for _, ingress := range c.Ingresses {
		decisions = append(decisions, &Decision{Ingress: ingress, Dialect: c.dialect(ingress)})
	}

	// A canary and a server-snippet act on the host's other Ingresses, but only within nginx's provider. So an Ingress
	// that asks for neither dialect follows those.
	nginxHosts := hostsOf(decisions, actsOnItsHost)
	for _, decision := range decisions {
		ingress := decision.Ingress
		isNeutral := leavesDialectOpen(ingress) && !c.hasTraefikAnnotations(ingress)
		if isNeutral && hasAnyHost(ingress, nginxHosts) {
			decision.Dialect = Nginx
		}
		decision.Locked = c.lockReason(ingress, decision.Dialect)
	}

	for _, decision := range decisions {
		if decision.Dialect == Nginx && decision.Ingress.NginxAnnotation("auth-tls-secret") != "" {
			lockSharedHosts(decision, decisions)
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

// leavesDialectOpen reports whether the Ingress names no class, or ours. Kubernetes writes our class into an Ingress
// that names none.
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

func actsOnItsHost(ingress *Ingress) bool {
	return ingress.IsOn("canary") || ingress.NginxAnnotation("server-snippet") != ""
}

// PatternHosts returns the hosts on which the paths of all Ingresses for nginx are regular expressions. With nginx, one
// Ingress can make them so for all others.
func PatternHosts(decisions []*Decision) map[string]bool {
	return hostsOf(decisions, asksForPatterns)
}

func asksForPatterns(ingress *Ingress) bool {
	return ingress.IsOn("use-regex") || ingress.NginxAnnotation("rewrite-target") != ""
}

// hostsOf returns the hosts of those Ingresses for nginx that pass the test.
func hostsOf(decisions []*Decision, test func(*Ingress) bool) map[string]bool {
	hosts := map[string]bool{}
	for _, decision := range decisions {
		if decision.Dialect != Nginx || !test(decision.Ingress) {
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
