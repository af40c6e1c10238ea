package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/plugins/dispatch"
)

// gatewayRoute is an HTTPRoute or a GRPCRoute.
type gatewayRoute struct {
	Metadata dispatch.Metadata
	Spec     struct {
		Hostnames  []string
		ParentRefs []parentRef
	}
	Status struct{ Parents []parentStatus }
}

type parentRef struct{ Name, Namespace string }

type parentStatus struct {
	ParentRef  parentRef
	Conditions []condition
}

type condition struct{ Type, Status, Reason, Message string }

func (a *auditor) checkGatewayRoutes(kind string) error {
	routes, err := list[gatewayRoute](a.Get, "/apis/gateway.networking.k8s.io/v1/"+strings.ToLower(kind)+"s")
	if err != nil {
		return err
	}
	for _, route := range routes {
		a.report(kind, route.Metadata, a.gatewayRouteProblems(kind, route))
	}
	return nil
}

func (a *auditor) gatewayRouteProblems(kind string, route gatewayRoute) []string {
	isOurs := func(parent parentRef) bool {
		namespace := parent.Namespace
		if namespace == "" {
			namespace = route.Metadata.Namespace
		}
		return parent.Name == a.Gateway && namespace == a.GatewayNamespace
	}
	hosts := a.noteHosts(route.Spec.Hostnames)
	if !slices.ContainsFunc(route.Spec.ParentRefs, isOurs) {
		if len(hosts) == 0 || slices.ContainsFunc(route.Status.Parents, parentStatus.isAccepted) {
			return nil
		}
		return []string{"no Gateway has accepted it, so put the IngressController's gatewayName and " +
			"gatewayNamespace in its parentRefs"}
	}

	problems := a.certificateProblems(hosts)
	for _, parent := range route.Status.Parents {
		for _, c := range parent.Conditions {
			if isOurs(parent.ParentRef) && c.Status == "False" {
				problems = append(problems, "Traefik says: "+strings.TrimSuffix(c.Reason+": "+c.Message, ": "))
			}
		}
	}
	routers := a.traefik.routersNamed(strings.ToLower(kind)+"-", route.Metadata, `-gw-.*@kubernetesgateway$`)
	return append(problems, routerErrors(routers)...)
}

func (p parentStatus) isAccepted() bool {
	return slices.ContainsFunc(
		p.Conditions,
		func(c condition) bool { return c.Type == "Accepted" && c.Status == "True" },
	)
}

func (a *auditor) ingressRouteProblems(route *dispatch.IngressRoute) []string {
	hosts := a.noteHosts(route.Hosts())
	if len(hosts) == 0 {
		return nil
	}
	class := route.Class()
	if class != dispatch.Traefik {
		return []string{fmt.Sprintf("its class %q is unknown, so set it to traefik, or leave it out", class)}
	}

	routers := a.traefik.routersNamed("", route.Metadata, `-[0-9a-f]+@kubernetescrd$`)
	problems := a.traefik.problems(route.Metadata, routers)
	if len(routers) == 0 && len(problems) == 0 && a.Routers != nil {
		problems = []string{"Traefik has not read it, which it does within a minute of having all of its CRDs"}
	}
	if route.Spec.TLS.SecretName == "" {
		problems = append(problems, a.certificateProblems(hosts)...)
	}
	return problems
}
