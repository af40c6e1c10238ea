package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

func imageName(text string, _ *Library) (string, error) {
	if _, err := reference.ParseNormalizedNamed(text); err != nil {
		return "", fmt.Errorf("is not an image name: %w", err)
	}
	return text, nil
}

var registryHostOrRange = matching(`(https://)?(\w[\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?|[0-9a-f.:]+/\d{1,3}`,
	"HOST, HOST:PORT or a CIDR range")

// insecureRegistry parses an entry of the option of that name.
func insecureRegistry(text string, l *Library) (string, error) {
	text = strings.ToLower(text)
	text = strings.TrimPrefix(text, "http://")
	text = strings.TrimSuffix(text, "/")
	return registryHostOrRange(text, l)
}

var (
	imageRepository = registryPath(`"auto" or a registry with an optional path, such as "registry.example.test/k8s"`)
	imageRegistry   = registryPath(`a registry with an optional path, such as "mirror.example.test/quay"`)
)

// registryPath accepts a registry's host with an optional path, and drops a URL's scheme. shape describes such a text
// for the error.
func registryPath(shape string) parser {
	parse := matching(`\w[\w.:/-]*`, shape)
	return func(text string, l *Library) (string, error) {
		text = strings.ToLower(text)
		text = strings.TrimPrefix(text, "https://")
		text = strings.TrimPrefix(text, "http://")
		text = strings.TrimSuffix(text, "/")
		return parse(text, l)
	}
}

// urlWithoutPath is a regular expression for a URL that has only a scheme, a host and perhaps a port.
const urlWithoutPath = `https?://(\w[\w.-]*|\[[0-9a-f:]+\])(:\d{1,5})?`

var (
	mirrorURL = lowerCased(matching(urlWithoutPath, `a URL with no path, such as "https://mirror.example.test"`))
	remoteURL = matching(urlWithoutPath, `a registry's URL with no path or user, such as "https://quay.io"`)
)

// registryMirror parses an entry of the option of that name.
func registryMirror(text string, l *Library) (string, error) {
	return mirrorURL(strings.TrimSuffix(text, "/"), l)
}

// DockerHub is the URL of the registry that images call docker.io.
const DockerHub = "https://registry-1.docker.io"

var dockerHubAliases = []string{"https://docker.io", "https://index.docker.io", "https://registry.hub.docker.com"}

// RemoteURL returns the canonical URL of a remote registry. Its error continues a sentence that begins with the text.
func RemoteURL(text string) (string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	text = strings.TrimSuffix(text, "/")
	text = strings.TrimSuffix(text, "/v2")
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if slices.Contains(dockerHubAliases, text) {
		return DockerHub, nil
	}
	return remoteURL(text, nil)
}

var containerName = matching(`[a-z0-9][a-z0-9_.-]{1,62}`,
	"2 to 63 letters, digits and _.- that start with a letter or digit")

// RegistryName returns the canonical name of a Registry, which is also that of its container. Its error continues a
// sentence that begins with the text.
func RegistryName(text string) (string, error) {
	return containerName(strings.ToLower(strings.TrimSpace(text)), nil)
}

// registriesEntry parses an entry of the option registries.
func registriesEntry(text string, _ *Library) (string, error) {
	if strings.Contains(text, ":") {
		return "", errors.New("is an address; give the Registry's name output")
	}
	return RegistryName(text)
}

// DockerHubHost is Docker Hub's name in an image's name, and in the option registryLogins.
const DockerHubHost = "docker.io"

// DockerHubHosts holds every host by which an image can name Docker Hub.
var DockerHubHosts = []string{DockerHubHost, "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"}

// imageHost accepts what counts as a registry at the start of an image's name: localhost, or a host with a dot or a
// port.
var imageHost = matching(`localhost|[a-z0-9-]+(\.[a-z0-9-]+)+|([a-z0-9-]+(\.[a-z0-9-]+)*|\[[0-9a-f:]+\]):\d{1,5}`,
	`a registry's HOST or HOST:PORT, with no user, path or wildcard, such as "ghcr.io" or "docker.io"`)

// loginHost parses an entry of the option registryLogins. It also accepts the URLs that Docker's configuration has.
func loginHost(text string, l *Library) (string, error) {
	text = strings.ToLower(text)
	text = strings.TrimPrefix(text, "https://")
	text = strings.TrimPrefix(text, "http://")
	text = strings.TrimSuffix(text, "/")
	text = strings.TrimSuffix(text, "/v1")
	text = strings.TrimSuffix(text, "/v2")
	if slices.Contains(DockerHubHosts, text) {
		return DockerHubHost, nil
	}
	return imageHost(text, l)
}
