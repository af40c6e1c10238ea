package ingress

import (
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

//go:embed *.yaml
var manifestFiles embed.FS

// gatewayScript runs beside Traefik, and creates the Gateway once the cluster has its CRD. The script's text is part of
// the Deployment, so any edit, even of a comment, restarts the Traefik of every user.
//
//go:embed gateway.sh
var gatewayScript string

var templateFuncs = template.FuncMap{
	"json": func(text string) (string, error) {
		quoted, err := json.Marshal(text)
		return string(quoted), err
	},
	"base64": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	"digest": home.Digest,
}

var templates = template.Must(template.New("").Funcs(templateFuncs).ParseFS(manifestFiles, "*.yaml"))

// installation is a controller with the settings that depend on its cluster. The templates are filled in from it.
type installation struct {
	Controller
	// Leaf is the certificate for the domain, which Traefik serves by default.
	Leaf Pair
	// Listener is the certificate that the Gateway must name. It is for a name that nobody uses, because it would
	// otherwise compete with the certificate that an Ingress brings.
	Listener Pair
	// Default makes our IngressClass the cluster's default. It is false when another class is the default.
	Default bool
	// ReplacesClass is true if the cluster has our IngressClass with another controller, a field that can't be changed.
	ReplacesClass bool
}

// traefikValues is what traefik.yaml is filled in from.
type traefikValues struct {
	installation
	// Gateway is the rendered gateway.yaml, which gatewayScript applies.
	Gateway string
	Script  string
	Manager string
	Probe   string
	Plugins []pluginFile

	Class           string
	ClassController string
	RoutersPath     string
	ReportHeader    string
	ReportKey       string
	PingPort        int
	DispatchAddress string
}

// podPort returns a port for Traefik's own use. That is the preferred one or one of the next two, since the pod also
// listens on the host's ports.
func (c Controller) podPort(preferred int) int {
	port := preferred
	for port == c.HTTPPort || port == c.HTTPSPort {
		port++
	}
	return port
}

// objects returns the installation's Kubernetes objects, in the order in which they are applied.
// The first is the ServiceAccount.
func (in installation) objects() ([]*unstructured.Unstructured, error) {
	var gateway strings.Builder
	if err := templates.ExecuteTemplate(&gateway, "gateway.yaml", in); err != nil {
		return nil, err
	}

	plugins, err := pluginFiles()
	if err != nil {
		return nil, err
	}

	values := traefikValues{
		installation: in,
		Gateway:      gateway.String(),
		Script:       gatewayScript,
		Manager:      fieldManager,
		Probe:        probeHost,
		Plugins:      plugins,

		Class:           Class,
		ClassController: classController,
		RoutersPath:     routersPath,
		ReportHeader:    reportHeader,
		ReportKey:       in.reportKey(),
		PingPort:        in.podPort(8080),
		DispatchAddress: fmt.Sprintf("127.0.0.1:%d", in.podPort(8090)),
	}
	var traefik strings.Builder
	if err := templates.ExecuteTemplate(&traefik, "traefik.yaml", values); err != nil {
		return nil, err
	}

	traefikObjects, err := decodeObjects(traefik.String())
	if err != nil {
		return nil, err
	}
	gatewayObjects, err := decodeObjects(gateway.String())
	if err != nil {
		return nil, err
	}
	return slices.Concat(traefikObjects, gatewayObjects), nil
}

// decodeObjects returns an object for each document of a YAML stream.
func decodeObjects(manifest string) ([]*unstructured.Unstructured, error) {
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	var objects []*unstructured.Unstructured
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}
