// Package servicename reads the inputs service and namespace of a Forward or a HostService.
package servicename

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Parse returns the Service's namespace and name. The input service may include the namespace.
func Parse(
	call *protocol.Call, givenService string, givenNamespace *string, problems *protocol.Problems,
) (namespace, service string) {
	namespace = normalize(protocol.Text(givenNamespace))
	service = withoutKind(normalize(givenService), namespace)

	if prefix, name, qualified := strings.Cut(service, "/"); qualified {
		if namespace != "" && namespace != prefix {
			problems.Addf("namespace", "contradicts the one in service, %q; remove one of them", prefix)
		}
		namespace = prefix
		service = name
		call.HideDerived("service", namespace)
	}
	call.HideDerived("service", service)
	namespace = cmp.Or(namespace, "default")

	if !isDNSLabel(service) {
		problems.Addf("service",
			`%q must be a Service's name: letters, digits and dashes, with an optional "NAMESPACE/" before it`, service)
	}
	if !isDNSLabel(namespace) {
		problems.Addf("namespace", "%q must be a namespace's name: letters, digits and dashes", namespace)
	}
	return namespace, service
}

// withoutKind removes the kind that kubectl takes before a Service's name, as in "svc/web". "service" and "services"
// are also likely names of a namespace, so they count as the kind only if the input namespace names another.
func withoutKind(service, namespace string) string {
	prefix, name, _ := strings.Cut(service, "/")
	if name == "" || prefix == namespace {
		return service
	}

	isLongKind := prefix == "service" || prefix == "services"
	if prefix == "svc" || (isLongKind && namespace != "") {
		return name
	}
	return service
}

func normalize(text string) string {
	return strings.ToLower(strings.TrimSpace(text))
}

func isDNSLabel(text string) bool {
	return len(validation.IsDNS1123Label(text)) == 0
}
