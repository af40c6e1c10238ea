package dispatch

import (
	"encoding/json"
	"strings"
)

const (
	ingressesPath = "/apis/networking.k8s.io/v1/ingresses"
	classesPath   = "/apis/networking.k8s.io/v1/ingressclasses"
	servicesPath  = "/api/v1/services"
	secretsPath   = "/api/v1/secrets"
	// Nothing is at ingressRoutesPath until the user installs Traefik's CRDs.
	ingressRoutesPath = "/apis/traefik.io/v1alpha1/ingressroutes"
)

// Cluster has the objects on which the decisions depend.
type Cluster struct {
	Ingresses     []*Ingress
	IngressRoutes []*IngressRoute
	// Controllers has the controller of each IngressClass, by the name of the class.
	Controllers map[string]string
	// Services has all Services, and AuthSecrets the Secrets that an auth-secret annotation names, each by its key.
	Services    map[string]*Service
	AuthSecrets map[string]*Secret
}

// Getter returns the JSON at a path of the Kubernetes API, or nil if the answer is "not found".
type Getter func(path string) ([]byte, error)

type ingressList struct {
	Items []*Ingress `json:"items"`
}

type ingressRouteList struct {
	Items []*IngressRoute `json:"items"`
}

type classList struct {
	Items []*IngressClass `json:"items"`
}

type serviceList struct {
	Items []*Service `json:"items"`
}

// ReadCluster fetches the objects.
func ReadCluster(get Getter) (*Cluster, error) {
	ingresses, classes, services := &ingressList{}, &classList{}, &serviceList{}
	if err := getInto(get, ingressesPath, ingresses); err != nil {
		return nil, err
	}
	if err := getInto(get, classesPath, classes); err != nil {
		return nil, err
	}
	if err := getInto(get, servicesPath, services); err != nil {
		return nil, err
	}
	ingressRoutes := &ingressRouteList{}
	if err := getInto(get, ingressRoutesPath, ingressRoutes); err != nil {
		return nil, err
	}

	cluster := &Cluster{
		Ingresses:     ingresses.Items,
		IngressRoutes: ingressRoutes.Items,
		Controllers:   map[string]string{},
		Services:      map[string]*Service{},
		AuthSecrets:   map[string]*Secret{},
	}
	for _, class := range classes.Items {
		cluster.Controllers[class.Metadata.Name] = class.Spec.Controller
	}
	for _, service := range services.Items {
		cluster.Services[service.Metadata.Key()] = service
	}
	if err := cluster.readAuthSecrets(get); err != nil {
		return nil, err
	}
	return cluster, nil
}

// readAuthSecrets fills in AuthSecrets. A Secret that does not exist gets an entry with no data.
func (c *Cluster) readAuthSecrets(get Getter) error {
	for _, ingress := range c.Ingresses {
		key := authSecretKey(ingress)
		if key == "" || c.AuthSecrets[key] != nil {
			continue
		}
		secret := &Secret{}
		path := "/api/v1/namespaces/" + strings.Replace(key, "/", "/secrets/", 1)
		if err := getInto(get, path, secret); err != nil {
			return err
		}
		c.AuthSecrets[key] = secret
	}
	return nil
}

// getInto leaves the object as it is if nothing is at the path.
func getInto(get Getter, path string, object any) error {
	data, err := get(path)
	if err != nil {
		return err
	}
	if data == nil {
		return nil
	}
	return json.Unmarshal(data, object)
}
