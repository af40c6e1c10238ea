// Package ingress is the IngressController resource, which serves a cluster's Ingresses and HTTPRoutes on the host.
package ingress

import (
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/follower"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:IngressController"

// IngressController is the resource. It follows its cluster, and keeps its ports and its CA when that is replaced.
type IngressController struct {
	follower.Resource[Args, State]
}

var _ protocol.Lifecycle[Args, State] = (*IngressController)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	shown := &shownWarnings{}
	kind := follower.Kind[Args, State]{
		Noun:         "ingress controller",
		Operation:    "ingress",
		DriftOutput:  "url",
		Validate:     validate,
		CheckCluster: forward.CheckOn, // each of the controller's ports is a forward
		Delete:       remove,
		Declare: func(call *protocol.Call, id string, args Args, prior State) follower.Desired[State] {
			return declare(call, id, args, prior, shown)
		},
	}
	definition := protocol.Define(Token, &IngressController{follower.New(config, kind)})
	definition.PatchSchema = func(spec *schema.PackageSpec) {
		// Only a state of release 0.2.0 lacks this output, and the next `up` adds it.
		resource := spec.Resources[Token]
		resource.Required = append(resource.Required, "caFile")
		spec.Resources[Token] = resource
	}
	return definition
}

// Annotate describes the resource.
func (r *IngressController) Annotate(a infer.Annotator) {
	a.Describe(&r, "Serves a cluster's Ingresses and HTTPRoutes under one domain, over HTTPS, at the same URLs on "+
		"this machine and in pods. It runs Traefik, and needs the docker or podman driver. "+
		"Every change applies in place.")
}

// State holds a controller's outputs.
type State struct {
	follower.Placement
	URL              string `pulumi:"url" from:"domain,httpsPort"`
	Domain           string `pulumi:"domain" from:"domain"`
	HTTPPort         int    `pulumi:"httpPort" from:"httpPort"`
	HTTPSPort        int    `pulumi:"httpsPort" from:"httpsPort"`
	CACertificate    string `pulumi:"caCertificate" from:"domain"`
	CAFile           string `pulumi:"caFile,optional" from:"provider.minikubeHome"`
	CAKey            string `pulumi:"caKey" provider:"secret"`
	IngressClassName string `pulumi:"ingressClassName" from:"-"`
	GatewayName      string `pulumi:"gatewayName" from:"domain"`
	GatewayNamespace string `pulumi:"gatewayNamespace" from:"-"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.DriverInUse, "The container engine that carries its connections.")
	a.Describe(&s.URL, "`https://DOMAIN:PORT`, without the port when that is 443.")
	a.Describe(&s.Domain, "The domain, in lower case.")
	a.Describe(&s.HTTPPort, "The port for HTTP, whether given or chosen.")
	a.Describe(&s.HTTPSPort, "The port for HTTPS, whether given or chosen.")
	a.Describe(&s.CACertificate, "The CA to trust, as PEM. It can vouch for nothing outside `domain`, and "+
		"outlives the cluster.")
	a.Describe(&s.CAFile, "The path of a file on this machine that has `caCertificate`, for `NODE_EXTRA_CA_CERTS`, "+
		"`SSL_CERT_FILE` or `curl --cacert`.")
	a.Describe(&s.CAKey, "That CA's key, as PEM. Only the stack's state has it.")
	a.Describe(&s.IngressClassName, "The IngressClass that a cluster's controllers share. "+
		"It is the default unless the cluster has another.")
	a.Describe(&s.GatewayName, "The Gateway for an HTTPRoute's `parentRefs`. It exists once the cluster has the "+
		"Gateway API's CRDs.")
	a.Describe(&s.GatewayNamespace, "That Gateway's namespace.")
}
