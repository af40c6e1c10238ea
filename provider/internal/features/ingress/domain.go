package ingress

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// ParseDomain normalizes and validates a domain as the user typed it. Its error continues a sentence that begins with
// the input's name.
func ParseDomain(text string) (string, error) {
	domain := strings.ToLower(strings.TrimSpace(text))
	domain = strings.TrimPrefix(domain, "*.")
	domain = strings.Trim(domain, ".")

	if _, err := netip.ParseAddr(domain); err == nil {
		return "", fmt.Errorf(`%q is an address; give a name, such as "shop.localhost"`, domain)
	}
	if !isDNSName(domain) {
		return "", fmt.Errorf(`%q is no DNS name; give letters, digits, dashes and dots, `+
			`such as "shop.localhost", with no scheme or port`, domain)
	}
	if !strings.Contains(domain, ".") {
		return "", errors.New(`needs two parts, such as "shop.localhost", ` +
			`because clients refuse a wildcard certificate for a top-level domain`)
	}
	if overlap(domain, constants.HostAlias) {
		return "", fmt.Errorf("%s would hide %s, this machine's name in pods; choose another",
			domain, constants.HostAlias)
	}
	return domain, nil
}

// ParseHosts normalizes and validates the input named hosts. The result is sorted. It omits the domain and its
// wildcard, which the certificate always has. domain is "" while it is not known. The error continues a sentence that
// begins with the input's name.
func ParseHosts(entries []string, domain string) ([]string, error) {
	var hosts []string
	for _, entry := range entries {
		host := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(entry)), ".")
		name := strings.TrimPrefix(host, "*.")
		if host == "" || name == domain {
			continue
		}
		if !isDNSName(name) {
			return nil, fmt.Errorf(`%q is no DNS name; give one such as "api.dev.shop.localhost" or `+
				`"*.s3.shop.localhost", with no scheme or port`, entry)
		}
		if domain != "" && !isUnder(name, domain) {
			return nil, fmt.Errorf("%q is outside %s, the only domain that the CA can sign for; "+
				"give a full name inside that domain, or add a second IngressController", entry, domain)
		}
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}

// CheckDomain refuses a domain that would hide the names of Services in a cluster with that DNS domain.
// It accepts "" for either domain, which stands for one that is not known yet.
func (c Controller) CheckDomain(clusterDomain string) error {
	if c.Domain == "" || clusterDomain == "" {
		return nil
	}
	if overlap(c.Domain, clusterDomain) {
		return fmt.Errorf("domain: %s would hide the cluster's own names in %s; choose another",
			c.Domain, clusterDomain)
	}
	return nil
}

// CheckHost refuses a domain under .localhost, unless the controller is reached on the loopback address.
func (c Controller) CheckHost() error {
	if c.Host == container.Loopback || !isUnder(c.Domain, "localhost") {
		return nil
	}
	return fmt.Errorf("domain: clients take %s for their own machine, and the controller listens on %s; "+
		"give a domain that resolves to it, such as %s.test",
		c.Domain, c.Host, strings.TrimSuffix(c.Domain, ".localhost"))
}

// isDNSName reports whether the domain, and the wildcard under it, are valid in DNS.
func isDNSName(domain string) bool {
	if problems := validation.IsWildcardDNS1123Subdomain("*." + domain); len(problems) > 0 {
		return false
	}
	// Kubernetes' check limits only the length of the whole name.
	for label := range strings.SplitSeq(domain, ".") {
		if len(label) > validation.DNS1123LabelMaxLength {
			return false
		}
	}
	return true
}

// overlap reports whether the domains are equal, or one lies under the other.
func overlap(a, b string) bool {
	return isUnder(a, b) || isUnder(b, a)
}

// isUnder reports whether the name is the domain, or lies under it.
func isUnder(name, domain string) bool {
	return strings.HasSuffix("."+name, "."+domain)
}
