package dispatch

import "encoding/json"

// These types have the fields of Kubernetes' objects that Traefik or this package reads.

// Metadata is the metadata of any object.
type Metadata struct {
	Name              string            `json:"name,omitempty"`
	Namespace         string            `json:"namespace,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	CreationTimestamp string            `json:"creationTimestamp,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
}

// Key returns "NAMESPACE/NAME".
func (m Metadata) Key() string {
	return m.Namespace + "/" + m.Name
}

// Ingress is a networking.k8s.io/v1 Ingress.
type Ingress struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
	Status     Status   `json:"status"`
}

// Spec is the spec of an Ingress.
type Spec struct {
	IngressClassName string   `json:"ingressClassName,omitempty"`
	DefaultBackend   *Backend `json:"defaultBackend,omitempty"`
	TLS              []TLS    `json:"tls,omitempty"`
	Rules            []Rule   `json:"rules,omitempty"`
}

// TLS names the Secret that has the certificate for some hosts.
type TLS struct {
	Hosts      []string `json:"hosts,omitempty"`
	SecretName string   `json:"secretName,omitempty"`
}

// Rule has the paths of one host.
type Rule struct {
	Host string `json:"host,omitempty"`
	HTTP Paths  `json:"http"`
}

// Paths is the field http of a Rule.
type Paths struct {
	Paths []Path `json:"paths,omitempty"`
}

// Path leads from one path to a Backend.
type Path struct {
	Path     string  `json:"path,omitempty"`
	PathType string  `json:"pathType,omitempty"`
	Backend  Backend `json:"backend"`
}

// Backend is where requests go. It has either a Service or a Resource.
type Backend struct {
	Service  *ServiceBackend `json:"service,omitempty"`
	Resource json.RawMessage `json:"resource,omitempty"`
}

// ServiceBackend names a port of a Service in the namespace of the Ingress.
type ServiceBackend struct {
	Name string      `json:"name"`
	Port BackendPort `json:"port"`
}

// BackendPort has either a Name or a Number.
type BackendPort struct {
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
}

// Status is the status of an Ingress.
type Status struct {
	LoadBalancer LoadBalancer `json:"loadBalancer"`
}

// LoadBalancer has the addresses that a controller has given to an Ingress.
type LoadBalancer struct {
	Ingress []json.RawMessage `json:"ingress,omitempty"`
}

// HasAddress reports whether any controller has written an address into the status.
func (i *Ingress) HasAddress() bool {
	return len(i.Status.LoadBalancer.Ingress) > 0
}

// Services returns every reference of the Ingress to a Service. A change through them changes the Ingress.
func (i *Ingress) Services() []*ServiceBackend {
	var services []*ServiceBackend
	if i.Spec.DefaultBackend != nil && i.Spec.DefaultBackend.Service != nil {
		services = append(services, i.Spec.DefaultBackend.Service)
	}
	for _, rule := range i.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			if path.Backend.Service != nil {
				services = append(services, path.Backend.Service)
			}
		}
	}
	return services
}

// IngressRoute is Traefik's own kind of route.
type IngressRoute struct {
	Metadata Metadata         `json:"metadata"`
	Spec     IngressRouteSpec `json:"spec"`
}

// IngressRouteSpec is the spec of an IngressRoute.
type IngressRouteSpec struct {
	IngressClassName string             `json:"ingressClassName"`
	Routes           []IngressRouteRule `json:"routes"`
	TLS              TLS                `json:"tls"`
}

// IngressRouteRule is one route of an IngressRoute.
type IngressRouteRule struct {
	Match string `json:"match"`
}

// Service is a v1 Service.
type Service struct {
	Metadata Metadata    `json:"metadata"`
	Spec     ServiceSpec `json:"spec"`
}

// ServiceSpec is the spec of a Service.
type ServiceSpec struct {
	ExternalName string        `json:"externalName"`
	Ports        []ServicePort `json:"ports"`
}

// ServicePort is one port of a Service.
type ServicePort struct {
	Name string `json:"name"`
	Port int    `json:"port"`
}

// Secret is a v1 Secret.
type Secret struct {
	Data map[string][]byte `json:"data"`
}

// IngressClass is a networking.k8s.io/v1 IngressClass.
type IngressClass struct {
	Metadata Metadata  `json:"metadata"`
	Spec     ClassSpec `json:"spec"`
}

// ClassSpec is the spec of an IngressClass.
type ClassSpec struct {
	Controller string `json:"controller"`
}
