package options

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

const dnsLabel = `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`

var (
	hostName = lowered(matching(`(\*\.)?`+dnsLabel+`(\.`+dnsLabel+`)*`, `a DNS name such as "dev.example.test"`))
	port     = integer(1, 65535)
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

// apiServerName keeps the letter case of the default, by which minikube knows that none was given.
func apiServerName(text string, l *Library) (string, error) {
	if unset := l.FlagDefault("apiserver-name")[0]; strings.EqualFold(text, unset) {
		return unset, nil
	}
	return hostOrAddress(text, l)
}

var registryHost = lowered(matching(`(https://)?(\w[\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?|[0-9a-f.:]+/\d{1,3}`, "HOST, HOST:PORT or a CIDR range"))

func registryAddress(text string, l *Library) (string, error) {
	return registryHost(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(text), "http://"), "/"), l)
}

var (
	repository   = registryPath(`"auto" or a registry with an optional path, such as "registry.example.test/k8s"`)
	registryName = registryPath(`a registry with an optional path, such as "mirror.example.test/quay"`)
)

func registryPath(shape string) parser {
	parse := matching(`\w[\w.:/-]*`, shape)
	return func(text string, l *Library) (string, error) {
		text = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "https://"), "http://")
		return parse(strings.TrimSuffix(text, "/"), l)
	}
}

func cidr(text string, _ *Library) (string, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || !prefix.Addr().Is4() {
		return "", errors.New(`must be an IPv4 range such as "10.96.0.0/12"`)
	}
	return prefix.String(), nil
}

func serviceRange(text string, l *Library) (string, error) {
	if _, err := cidr(text, l); err != nil {
		return "", err
	}
	prefix := netip.MustParsePrefix(text).Masked()
	if prefix.Bits() < 12 || prefix.Bits() > 28 {
		return "", errors.New("must have a prefix length from /12 to /28")
	}
	return prefix.String(), nil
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

func publishedPort(text string, l *Library) (string, error) {
	text = strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/tcp")
	if err := l.ValidatePort(text); err != nil {
		return "", errors.New(`must be PORT or [ADDRESS:]HOST_PORT:PORT[/udp] with ports from 1 to 65535, such as "8080:80"`)
	}
	return text, nil
}

func location(schemes ...string) parser {
	return func(text string, _ *Library) (string, error) {
		if parsed, err := url.Parse(text); err == nil && parsed.Host+parsed.Path != "" {
			if _, err := choose(parsed.Scheme, schemes, nil); err == nil {
				return text, nil
			}
		}
		return "", fmt.Errorf("must be a URL that starts with %s://", strings.Join(schemes, ":// or "))
	}
}

func registryMirror(text string, l *Library) (string, error) {
	return lowered(matching(`https?://(\w[\w.-]*|\[[0-9a-f:]+\])(:\d{1,5})?`,
		`a URL with no path, such as "https://mirror.example.test"`))(strings.TrimSuffix(text, "/"), l)
}

func imageName(text string, _ *Library) (string, error) {
	if _, err := reference.ParseNormalizedNamed(text); err != nil {
		return "", fmt.Errorf("is not an image name: %w", err)
	}
	return text, nil
}

func MountTarget(mount string) string {
	fields := strings.Split(mount, ":")
	if last := fields[len(fields)-1]; path.IsAbs(last) || len(fields) <= 2 {
		return last
	}
	return fields[len(fields)-2] // the last holds options, such as ro
}

func mountString(text string, l *Library) (string, error) {
	const shape = `must be HOST_FOLDER:NODE_FOLDER, such as "/srv/app:/app", with letters, digits and _/.@+- in the absolute NODE_FOLDER`
	fields, target := strings.Split(text, ":"), MountTarget(text)
	if _, err := word(target, l); err != nil || len(fields) < 2 || fields[0] == "" || !path.IsAbs(target) {
		return "", errors.New(shape)
	}
	// Docker would take any other text for the name of an empty volume.
	if !path.IsAbs(text) && !filepath.IsAbs(text) {
		return "", errors.New("must start with the absolute path of the host's folder")
	}
	if err := l.ValidateMount(text); err != nil {
		return "", fmt.Errorf("%s (%w)", shape, err)
	}
	at := strings.LastIndex(text, ":"+target)
	mode := strings.TrimSuffix(text[at+1+len(target):], ":rw")
	// A Windows path keeps its own separators.
	folder := filepath.Clean(text[:at])
	if path.IsAbs(text) {
		folder = path.Clean(text[:at])
	}
	return folder + ":" + path.Clean(target) + mode, nil
}

// DockerHub is the URL of the registry that images call docker.io.
const DockerHub = "https://registry-1.docker.io"

var remoteURL = matching(`https?://(\w[\w.-]*|\[[0-9a-f:]+\])(:\d{1,5})?`, `a registry's URL with no path or user, such as "https://quay.io"`)

// RemoteURL returns a registry's URL in one spelling. Its error continues a sentence that begins with the text.
func RemoteURL(text string) (string, error) {
	text = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "/"), "/v2")
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if slices.Contains([]string{"https://docker.io", "https://index.docker.io", "https://registry.hub.docker.com"}, text) {
		return DockerHub, nil
	}
	return remoteURL(text, nil)
}
