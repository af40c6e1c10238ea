// Package ingress implements the IngressController resource. It runs Traefik in a cluster for the names under one
// domain, and makes those names answer both on the host and in pods.
package ingress

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/plugins/dispatch"
)

// DefaultImage is the release of Traefik that traefik.yaml is written for.
const DefaultImage = "docker.io/library/traefik:v3.7.1"

// Namespace holds the objects of every controller. A controller has no namespace of its own, because that would take
// seconds to delete, and could not be created again in the meantime.
const Namespace = "kube-system"

// Class is the IngressClass that all controllers of a cluster share. Kubernetes writes it into each Ingress that names
// no class, so it must stay the same when a domain changes.
const Class = dispatch.OwnClass

// classController is the controller that Class names. It is not Traefik's own name, because any other Traefik in the
// cluster would then serve the class too.
const classController = "minikube.pulumi.com/ingress-controller"

const maxNameLength = 50

// Controller is the desired state of one IngressController resource.
type Controller struct {
	// Token is the resource's ID. A replacement of the resource has another.
	Token string
	// Owner is a digest of the resource's URN. A replacement of the resource has the same.
	Owner  string
	Domain string
	// Hosts are further names for the certificate, as ParseHosts returns them.
	Hosts []string
	Image string
	// HTTPPort and HTTPSPort are the host's ports. Each is 0 until it is chosen.
	HTTPPort, HTTPSPort int
	// ListenAddress is "" for a controller that listens on the loopback alone.
	ListenAddress string
	// Host is where this machine reaches those ports. Apply, Drift and the warnings need it.
	Host string
	CA   CA
}

// Name returns the name that the controller's Kubernetes objects have, such as its Service and its Gateway.
func (c Controller) Name() string {
	name := "ingress-" + strings.ReplaceAll(c.Domain, ".", "-")
	return strings.TrimRight(name[:min(len(name), maxNameLength)], "-")
}

// Spellings returns the domain in each form in which it can reach a message or a log.
func (c Controller) Spellings() []string {
	if c.Domain == "" {
		return nil
	}
	return []string{c.Domain, c.Name(), regexp.QuoteMeta(c.Domain)}
}

// certifiedNames returns the names in the controller's certificate. The first is the domain.
func (c Controller) certifiedNames() []string {
	return append([]string{c.Domain, "*." + c.Domain}, c.Hosts...)
}

// URL returns the controller's HTTPS address, without the port when that is 443.
func (c Controller) URL() string {
	return strings.TrimSuffix(fmt.Sprintf("https://%s:%d", c.Domain, c.HTTPSPort), ":443")
}

func (c Controller) httpForward() forward.Forward { return c.forwardFor("http", c.HTTPPort) }

func (c Controller) httpsForward() forward.Forward { return c.forwardFor("https", c.HTTPSPort) }

// forwardFor describes the forward from a port of the host to the controller's Service. The Service's ports are named
// after their schemes.
func (c Controller) forwardFor(scheme string, hostPort int) forward.Forward {
	return forward.Forward{
		Token:     c.Token + "-" + scheme,
		Owner:     c.Owner + "-" + scheme,
		Namespace: Namespace,
		Service:   c.Name(),
		Port:      scheme,
		HostPort:  hostPort,
		Input:     scheme + "Port",
		DualStack: true,

		ListenAddress: c.ListenAddress,
	}
}
