package ingress

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/minikube/pkg/minikube/constants"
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
	return strings.HasSuffix("."+a, "."+b) || strings.HasSuffix("."+b, "."+a)
}
