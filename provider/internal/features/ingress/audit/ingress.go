package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/plugins/dispatch"
)

func (a *auditor) checkIngress(decision *dispatch.Decision) error {
	ingress := decision.Ingress
	var allHosts []string
	for _, rule := range ingress.Spec.Rules {
		allHosts = append(allHosts, rule.Host)
	}
	hosts := a.noteHosts(allHosts)
	matchesAnyHost := len(allHosts) == 0 || slices.Contains(allHosts, "")
	if len(hosts) == 0 && !matchesAnyHost {
		return nil
	}

	if decision.Dialect == "" {
		a.report("Ingress", ingress.Metadata, a.classProblems(ingress))
		return nil
	}
	if decision.Locked != "" {
		a.report("Ingress", ingress.Metadata, []string{"it answers 503, because " + decision.Locked})
		return nil
	}

	problems := slices.Concat(annotationProblems(decision), a.backendProblems(decision))
	if !isPassthrough(decision) {
		hosts, err := a.withoutOwnCertificate(ingress, hosts)
		if err != nil {
			return err
		}
		problems = append(problems, a.certificateProblems(hosts)...)
	}
	// These two kinds never have an HTTP router of their own.
	if !isPassthrough(decision) && !isOn(decision, "canary") {
		routers := a.traefik.routersOfIngress(ingress.Metadata)
		problems = append(problems, a.traefik.problems(ingress.Metadata, routers)...)
	}
	a.report("Ingress", ingress.Metadata, problems)
	return nil
}

// classProblems explains an Ingress that we do not serve, unless another controller does.
func (a *auditor) classProblems(ingress *dispatch.Ingress) []string {
	class := ingress.Class()
	controller := a.cluster.Controllers[class]
	if controller == "" {
		return []string{fmt.Sprintf("its class %q is unknown, so set it to nginx or traefik, or leave it out", class)}
	}
	if ingress.HasAddress() {
		return nil
	}
	return []string{fmt.Sprintf("the IngressClass %s leaves it to the controller %s, which has given it no address",
		class, controller)}
}

func (a *auditor) backendProblems(decision *dispatch.Decision) []string {
	ingress := decision.Ingress
	var problems []string
	for _, rule := range ingress.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			if path.Backend.Service == nil {
				problems = append(problems, fmt.Sprintf("the backend of its path %q is not a Service", path.Path))
			}
			if strings.ContainsAny(path.Path, "*([") && !a.readsPatterns(decision, rule.Host) {
				problems = append(
					problems,
					fmt.Sprintf("its path %q is taken literally, and not as a pattern", path.Path),
				)
			}
		}
	}
	if decision.Dialect == dispatch.Traefik && ingress.Spec.DefaultBackend != nil && len(ingress.Spec.Rules) > 0 {
		problems = append(problems, "its defaultBackend has no effect beside rules, unless its class is nginx")
	}
	for _, backend := range ingress.Services() {
		if problem := a.serviceProblem(decision, backend); problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

// readsPatterns reports whether the paths of the Ingress for that host are regular expressions.
func (a *auditor) readsPatterns(decision *dispatch.Decision, host string) bool {
	if decision.Dialect == dispatch.Traefik {
		return decision.Ingress.TraefikAnnotation("pathmatcher") == "PathRegexp"
	}
	return a.patternHosts[host]
}

func (a *auditor) serviceProblem(decision *dispatch.Decision, backend *dispatch.ServiceBackend) string {
	service := a.cluster.Services[decision.Ingress.Metadata.Namespace+"/"+backend.Name]
	if service == nil {
		return "its Service " + backend.Name + " does not exist"
	}
	if service.Spec.ExternalName != "" {
		return ""
	}

	wanted := backend.Port
	i := slices.IndexFunc(service.Spec.Ports, func(port dispatch.ServicePort) bool {
		return port.Port == wanted.Number || (wanted.Name != "" && port.Name == wanted.Name)
	})
	if i < 0 {
		port := wanted.Name
		if port == "" {
			port = strconv.Itoa(wanted.Number)
		}
		return "its Service " + backend.Name + " has no port " + port
	}
	if decision.Dialect == dispatch.Traefik && verifiesPod(service, service.Spec.Ports[i]) {
		return "Traefik takes the port of its Service " + backend.Name + " for HTTPS, " +
			"and trusts no pod's certificate, so give it the class nginx and the annotation " +
			dispatch.NginxPrefix + "backend-protocol: HTTPS"
	}
	return ""
}

// verifiesPod reports whether Traefik's own provider speaks HTTPS to the port with its default transport. That wants a
// certificate for the pod's address from a public CA.
func verifiesPod(service *dispatch.Service, port dispatch.ServicePort) bool {
	settings := map[string]string{}
	for name, value := range service.Metadata.Annotations {
		settings[strings.TrimPrefix(strings.ToLower(name), dispatch.TraefikServicePrefix)] = value
	}
	if settings["serverstransport"] != "" {
		return false
	}
	if scheme := settings["serversscheme"]; scheme != "" {
		return scheme == "https"
	}
	return port.Port == 443 || strings.HasPrefix(port.Name, "https")
}

// withoutOwnCertificate leaves out the hosts for which the Ingress brings a Secret that exists.
func (a *auditor) withoutOwnCertificate(ingress *dispatch.Ingress, hosts []string) ([]string, error) {
	hosts = slices.DeleteFunc(hosts, func(host string) bool { return covers(a.Certified, host) })
	for _, tls := range ingress.Spec.TLS {
		if len(hosts) == 0 || tls.SecretName == "" {
			continue
		}
		secret, err := a.Get("/api/v1/namespaces/" + ingress.Metadata.Namespace + "/secrets/" + tls.SecretName)
		if err != nil {
			return nil, err
		}
		if secret != nil {
			hosts = slices.DeleteFunc(
				hosts,
				func(host string) bool { return len(tls.Hosts) == 0 || covers(tls.Hosts, host) },
			)
		}
	}
	return hosts, nil
}
