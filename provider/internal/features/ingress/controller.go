// Package ingress runs Traefik in a cluster, for the names under one domain, and has them answer on the host and in pods.
package ingress

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
)

// DefaultImage is the release of Traefik that the objects are written for.
const DefaultImage = "docker.io/library/traefik:v3.7.1"

// Namespace has a controller's objects. One of its own would take seconds to go, and could not be made again meanwhile.
const Namespace = "kube-system"

// Class is shared by a cluster's controllers. Kubernetes writes it into each Ingress that names none, so it must outlive a domain.
const Class = "pulumi-minikube"

// Controller is one resource's wish.
type Controller struct {
	// Token tells the resource from its replacement. Owner is the same for both.
	Token, Owner  string
	Domain, Image string
	// The ports are 0 until they are chosen.
	HTTPPort, HTTPSPort int
	CA           CA
}

// Name is that of each of its own objects, such as the Service and the Gateway.
func (c Controller) Name() string {
	name := "ingress-" + strings.ReplaceAll(c.Domain, ".", "-")
	return strings.TrimRight(name[:min(len(name), 50)], "-")
}

// Spellings returns the domain in each form in which it can reach a message or a log.
func (c Controller) Spellings() []string {
	if c.Domain == "" {
		return nil
	}
	return []string{c.Domain, c.Name(), regexp.QuoteMeta(c.Domain)}
}

// URL leaves out the port that clients assume.
func (c Controller) URL() string {
	return strings.TrimSuffix(fmt.Sprintf("https://%s:%d", c.Domain, c.HTTPSPort), ":443")
}

func (c Controller) forwards() (plain, secure forward.Forward) {
	of := func(scheme string, port int) forward.Forward {
		return forward.Forward{
			Token: c.Token + "-" + scheme, Owner: c.Owner + "-" + scheme, Namespace: Namespace, Service: c.Name(),
			Port: scheme, HostPort: port, Input: scheme + "Port", DualStack: true,
		}
	}
	return of("http", c.HTTPPort), of("https", c.HTTPSPort)
}

// ParseDomain returns a domain as DNS spells it. Its error continues a sentence that begins with the input's name.
func ParseDomain(text string) (string, error) {
	domain := strings.Trim(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "*."), ".")
	_, notAddress := netip.ParseAddr(domain)
	switch {
	case notAddress == nil:
		return "", fmt.Errorf(`%q is an address; give a name, such as "shop.localhost"`, domain)
	case len(validation.IsWildcardDNS1123Subdomain("*."+domain)) > 0 || !labelsFit(domain):
		return "", fmt.Errorf(`%q is no DNS name; give letters, digits, dashes and dots, such as "shop.localhost", with no scheme or port`, domain)
	case !strings.Contains(domain, "."):
		return "", errors.New(`needs two parts, such as "shop.localhost", since clients refuse a certificate for all names under one`)
	case overlap(domain, constants.HostAlias):
		return "", fmt.Errorf("%s would hide %s, this machine's name in pods; choose another", domain, constants.HostAlias)
	}
	return domain, nil
}

// CheckDomain refuses a domain that would hide the names of Services in a cluster with that DNS domain.
func (c Controller) CheckDomain(clusterDomain string) error {
	if c.Domain == "" || clusterDomain == "" || !overlap(c.Domain, clusterDomain) {
		return nil
	}
	return fmt.Errorf("domain: %s would hide the cluster's own names in %s; choose another", c.Domain, clusterDomain)
}

func labelsFit(domain string) bool {
	for label := range strings.SplitSeq(domain, ".") {
		if len(label) > validation.DNS1123LabelMaxLength {
			return false
		}
	}
	return true
}

// overlap reports whether some name lies in both domains.
func overlap(a, b string) bool {
	return strings.HasSuffix("."+a, "."+b) || strings.HasSuffix("."+b, "."+a)
}
