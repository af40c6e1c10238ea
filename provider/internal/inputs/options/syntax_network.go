package options

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// These are regular expressions for a DNS name in lower case, and for one part of it.
const (
	dnsLabel = `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`
	dnsName  = dnsLabel + `(\.` + dnsLabel + `)*`
)

var (
	hostName      = lowerCased(matching(`(\*\.)?`+dnsName, `a DNS name such as "dev.example.test"`))
	namespaceName = lowerCased(matching(dnsLabel, "a namespace name: letters, digits and dashes"))
	networkName   = matching(`\w[\w.-]*`, "a network name: letters, digits and _.-")
	port          = integer(1, 65535)
)

func ipAddress(text string, _ *Library) (string, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" {
		return "", errors.New(`must be an IP address such as "192.0.2.10"`)
	}
	return address.Unmap().String(), nil
}

func hostOrAddress(text string, l *Library) (string, error) {
	if address, err := ipAddress(text, l); err == nil {
		return address, nil
	}
	return hostName(text, l)
}

// apiServerName parses a host name or an address. The default, "minikubeCA", keeps its letter case, because minikube
// compares the value with it to tell whether a name was given.
func apiServerName(text string, l *Library) (string, error) {
	defaultName := l.FlagDefault("apiserver-name")[0]
	if strings.EqualFold(text, defaultName) {
		return defaultName, nil
	}
	return hostOrAddress(text, l)
}

func cidr(text string, _ *Library) (string, error) {
	prefix, err := parseIPv4Prefix(text)
	if err != nil {
		return "", err
	}
	return prefix.String(), nil
}

func parseIPv4Prefix(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || !prefix.Addr().Is4() {
		return netip.Prefix{}, errors.New(`must be an IPv4 range such as "10.96.0.0/12"`)
	}
	return prefix, nil
}

func serviceRange(text string, _ *Library) (string, error) {
	prefix, err := parseIPv4Prefix(text)
	if err != nil {
		return "", err
	}
	if prefix.Bits() < 12 || prefix.Bits() > 28 {
		return "", errors.New("must have a prefix length from /12 to /28")
	}
	return prefix.Masked().String(), nil
}

func subnet(text string, l *Library) (string, error) {
	if err := l.ValidateSubnet(text); err != nil {
		return "", errors.New(`must be a private range no narrower than /30, such as "192.168.60.0/24"`)
	}
	return text, nil
}

func staticIP(text string, l *Library) (string, error) {
	address, err := ipAddress(text, l)
	if err != nil || l.ValidateStaticIP(address) != nil {
		return "", errors.New(`must be a private IPv4 address that ends in 2 to 254, such as "192.168.200.200"`)
	}
	return address, nil
}

// publishedPort parses an entry of ports. The canonical form leaves out the default protocol, TCP.
func publishedPort(text string, l *Library) (string, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	text = strings.TrimSuffix(text, "/tcp")
	if err := l.ValidatePort(text); err != nil {
		return "", errors.New(
			`must be PORT or [ADDRESS:]HOST_PORT:PORT[/udp] with ports from 1 to 65535, such as "8080:80"`)
	}
	return text, nil
}

// urlWithScheme accepts a URL that has one of the schemes.
func urlWithScheme(schemes ...string) parser {
	return func(text string, _ *Library) (string, error) {
		if !isURL(text, schemes) {
			return "", fmt.Errorf("must be a URL that starts with %s://", strings.Join(schemes, ":// or "))
		}
		return text, nil
	}
}

func isURL(text string, schemes []string) bool {
	parsed, err := url.Parse(text)
	if err != nil {
		return false
	}
	namesAPlace := parsed.Host != "" || parsed.Path != ""
	return namesAPlace && slices.Contains(schemes, parsed.Scheme) // url.Parse gives the scheme in lower case.
}
