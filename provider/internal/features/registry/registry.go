// Package registry implements the Registry resource. It runs an image registry in a container on the host's engine.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"sigs.k8s.io/yaml"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// DefaultImage is the standard registry.
const DefaultImage = "registry:2"

// dataFolder is where the registry keeps its images, inside its container.
const dataFolder = "/var/lib/registry"

// listenAddressLabel holds the input listenAddress on a registry's container.
const listenAddressLabel = "minikube.pulumi.com/listen-address"

// These environment variables make the registry a pull-through cache.
const (
	remoteVariable   = "REGISTRY_PROXY_REMOTEURL"
	userVariable     = "REGISTRY_PROXY_USERNAME"
	passwordVariable = "REGISTRY_PROXY_PASSWORD"
)

// Settings are what a registry's container is made from.
type Settings struct {
	Name, Image string
	// Port is the host's.
	Port int
	// ListenAddress is "" for a registry that listens on the loopback alone, and for one that no resource has made.
	ListenAddress string
	// Remote, Username and Password are "" unless the registry is a pull-through cache.
	Remote, Username, Password string
}

// Registry is a registry's container, as it was found on the engine.
type Registry struct {
	Settings
	// ID is the ID of the resource that made the container, or the container's own ID if no resource made it.
	ID string
	// Volume is where its images are: a volume's name, a folder of the host, or "" for inside the container.
	Volume    string
	Container *container.Container
}

// errNotARegistry continues a sentence that begins with the container's name.
var errNotARegistry = errors.New("is a container that publishes no registry's port")

// Find inspects the container of that name. It returns nil if there is none, and an error if it is not a registry.
func Find(ctx context.Context, engine container.Client, name string) (*Registry, error) {
	byName, err := engine.Named(ctx, regexp.QuoteMeta(name))
	found := byName[name]
	if found == nil {
		return nil, err
	}

	settings := Settings{Name: name, Image: found.Config.Image, Port: publishedPort(found)}
	if settings.Port == 0 {
		return nil, errNotARegistry
	}
	settings.ListenAddress = found.Config.Labels[listenAddressLabel]
	settings.readEnvironment(found.Config.Env)
	return &Registry{
		Settings:  settings,
		ID:        cmp.Or(found.Config.Labels[machines.RegistryLabel], found.ID),
		Volume:    dataVolume(found),
		Container: found,
	}, nil
}

// publishedPort returns the host's port that leads to the registry's port in the container, or 0.
func publishedPort(c *container.Container) int {
	registryPort := strconv.Itoa(home.RegistryPort)
	bindings := c.HostConfig.PortBindings[registryPort+"/tcp"]
	if len(bindings) == 0 {
		return 0
	}
	// A binding has no port of its own when the engine was left to choose one.
	declared := bindings[len(bindings)-1].HostPort
	port, _ := strconv.Atoi(cmp.Or(declared, c.HostPort(registryPort)))
	return port
}

// dataVolume returns the volume or the host's folder that is mounted at dataFolder, or "".
func dataVolume(c *container.Container) string {
	for _, mount := range c.Mounts {
		if mount.Destination == dataFolder {
			return cmp.Or(mount.Name, mount.Source)
		}
	}
	return ""
}

// fieldsByVariable maps each environment variable to the field that holds its value.
func (s *Settings) fieldsByVariable() map[string]*string {
	return map[string]*string{remoteVariable: &s.Remote, userVariable: &s.Username, passwordVariable: &s.Password}
}

// environment returns the container's NAME=VALUE entries. Each value is quoted, because the registry reads it as YAML.
func (s Settings) environment() []string {
	var entries []string
	for name, value := range s.fieldsByVariable() {
		if *value == "" {
			continue
		}
		quoted, _ := json.Marshal(*value) // A string always has an encoding.
		entries = append(entries, name+"="+string(quoted))
	}
	return entries
}

// readEnvironment sets the fields from a container's NAME=VALUE entries. It takes a value that is not YAML as it is.
func (s *Settings) readEnvironment(entries []string) {
	fields := s.fieldsByVariable()
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		field := fields[name]
		if field == nil {
			continue
		}
		if err := yaml.Unmarshal([]byte(value), field); err != nil {
			*field = value
		}
	}
	if normalized, err := options.RemoteURL(s.Remote); err == nil {
		s.Remote = normalized
	}
}

// Same reports whether the container has those settings. Two spellings of one image's name count as the same.
func (r *Registry) Same(wanted Settings) bool {
	actual := r.Settings
	actual.Image = FullName(actual.Image)
	wanted.Image = FullName(wanted.Image)
	return actual == wanted
}

// FullName returns an image's name with its registry and its tag. It returns an invalid name unchanged.
func FullName(image string) string {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return image
	}
	return named.String()
}

// Engine returns a client for the program "docker" or "podman". For "" it chooses the one for a new registry: Podman if
// that is the default driver, and otherwise Docker.
func Engine(site *observe.Site, program string) container.Client {
	if program != "" {
		return site.Engine(program)
	}
	defaultDriver := site.Library.HostDefault(options.Named(options.Driver)).String()
	if defaultDriver == oci.Podman {
		return site.Engine(oci.Podman)
	}
	return site.Engine(oci.Docker)
}
