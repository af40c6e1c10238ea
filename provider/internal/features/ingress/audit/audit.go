// Package audit finds the Ingresses and routes under a controller's domain that are not served as they are written.
// Kubernetes accepts such objects, and Traefik mentions them at most in its log.
package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/plugins/dispatch"
)

// Controller is what an audit needs to know of an IngressController.
type Controller struct {
	Domain string
	// Certified has the names and wildcards in its certificate.
	Certified []string
	// Gateway and GatewayNamespace name its Gateway.
	Gateway, GatewayNamespace string

	// Get reads the Kubernetes API.
	Get dispatch.Getter
	// Routers is the JSON list of HTTP routers from Traefik's API. It is nil if Traefik could not be asked.
	Routers []byte
	// Log returns the end of Traefik's log. It is called at most once, and only to explain a missing route.
	Log func() string
}

// Result is what an audit has found.
type Result struct {
	// Warnings has one message for each object that has problems.
	Warnings []string
	// Hosts has the sorted names and wildcards under the domain that the objects ask for.
	Hosts []string
}

// auditor holds what has been read and found so far.
type auditor struct {
	Controller
	cluster      *dispatch.Cluster
	patternHosts map[string]bool
	traefik      *traefikState
	warnings     []string
	hosts        map[string]bool
}

// Run audits the cluster's Ingresses, HTTPRoutes, GRPCRoutes and IngressRoutes. It changes nothing.
func Run(c Controller) (Result, error) {
	cluster, err := dispatch.ReadCluster(c.Get)
	if err != nil {
		return Result{}, err
	}
	traefik, err := newTraefikState(c.Routers, c.Log)
	if err != nil {
		return Result{}, err
	}
	decisions := cluster.Decide()
	a := &auditor{
		Controller:   c,
		cluster:      cluster,
		patternHosts: dispatch.PatternHosts(decisions),
		traefik:      traefik,
		hosts:        map[string]bool{},
	}

	for _, decision := range decisions {
		if err := a.checkIngress(decision); err != nil {
			return Result{}, err
		}
	}
	for _, kind := range []string{"HTTPRoute", "GRPCRoute"} {
		if err := a.checkGatewayRoutes(kind); err != nil {
			return Result{}, err
		}
	}
	for _, route := range cluster.IngressRoutes {
		a.report("IngressRoute", route.Metadata, a.ingressRouteProblems(route))
	}
	return Result{Warnings: a.warnings, Hosts: slices.Sorted(maps.Keys(a.hosts))}, nil
}

// report adds one warning for an object, if it has problems.
func (a *auditor) report(kind string, object dispatch.Metadata, problems []string) {
	if len(problems) == 0 {
		return
	}
	slices.Sort(problems)
	a.warnings = append(a.warnings,
		fmt.Sprintf("%s %s: %s", kind, object.Key(), strings.Join(slices.Compact(problems), "; and ")))
}

// noteHosts records and returns those of the hosts that are under the domain.
func (a *auditor) noteHosts(hosts []string) []string {
	var ours []string
	for _, host := range hosts {
		if strings.HasSuffix("."+host, "."+a.Domain) {
			a.hosts[host] = true
			ours = append(ours, host)
		}
	}
	return ours
}

// certificateProblems names each host that the controller's certificate does not cover.
func (a *auditor) certificateProblems(hosts []string) []string {
	var problems []string
	for _, host := range hosts {
		if !covers(a.Certified, host) {
			problems = append(problems, fmt.Sprintf(
				"the certificate does not cover %s, so add that name to the IngressController's hosts", host))
		}
	}
	return problems
}

// covers reports whether a certificate for the names is valid for the host. A wildcard stands for one label.
func covers(names []string, host string) bool {
	_, parent, _ := strings.Cut(host, ".")
	return slices.Contains(names, host) || slices.Contains(names, "*."+parent)
}

// list returns the objects at a path of the API, which are none if the cluster lacks their CRD.
func list[Object any](get dispatch.Getter, path string) ([]Object, error) {
	data, err := get(path)
	if err != nil || data == nil {
		return nil, err
	}
	var objects struct{ Items []Object }
	err = json.Unmarshal(data, &objects)
	return objects.Items, err
}
