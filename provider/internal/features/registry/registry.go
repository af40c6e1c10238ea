// Package registry runs an image registry in a container on the host's engine.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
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

const (
	dataFolder = "/var/lib/registry"

	remoteVariable   = "REGISTRY_PROXY_REMOTEURL"
	userVariable     = "REGISTRY_PROXY_USERNAME"
	passwordVariable = "REGISTRY_PROXY_PASSWORD"
)

// Settings are what a container is made from.
type Settings struct {
	Name, Image string
	Port        int
	// Remote is "" unless it is a pull-through cache.
	Remote, Username, Password string
}

// Registry is a container that exists.
type Registry struct {
	Settings
	// ID is its resource's, or the container's own if we did not make it.
	ID string
	// Volume is a volume's name, a folder of the host, or "".
	Volume    string
	Container *container.Container
}

// ErrNoRegistry says that a container has the name, and publishes no registry's port.
var ErrNoRegistry = errors.New("is a container that publishes no registry's port")

// Find returns nil when no container has the name.
func Find(ctx context.Context, engine container.Client, name string) (*Registry, error) {
	named, err := engine.Named(ctx, regexp.QuoteMeta(name))
	found := named[name]
	if found == nil {
		return nil, err
	}
	r := &Registry{Settings: Settings{Name: name, Image: found.Config.Image}, ID: found.Config.Labels[machines.RegistryLabel], Container: found}
	if r.ID == "" {
		r.ID = found.ID
	}
	for _, binding := range found.HostConfig.PortBindings[fmt.Sprint(home.RegistryPort, "/tcp")] {
		r.Port, _ = strconv.Atoi(cmp.Or(binding.HostPort, found.HostPort(strconv.Itoa(home.RegistryPort))))
	}
	if r.Port == 0 {
		return nil, ErrNoRegistry
	}
	for _, mount := range found.Mounts {
		if mount.Destination == dataFolder {
			r.Volume = cmp.Or(mount.Name, mount.Source)
		}
	}
	for _, entry := range found.Config.Env {
		name, value, _ := strings.Cut(entry, "=")
		if field := r.variables()[name]; field != nil && yaml.Unmarshal([]byte(value), field) != nil {
			*field = value
		}
	}
	if remote, err := options.RemoteURL(r.Remote); err == nil {
		r.Remote = remote
	}
	return r, nil
}

func (s *Settings) variables() map[string]*string {
	return map[string]*string{remoteVariable: &s.Remote, userVariable: &s.Username, passwordVariable: &s.Password}
}

// environment quotes each value, because the registry reads it as YAML.
func (s Settings) environment() (entries []string) {
	for name, value := range s.variables() {
		if quoted, _ := json.Marshal(*value); *value != "" {
			entries = append(entries, name+"="+string(quoted))
		}
	}
	return entries
}

// Same reports whether the container has those settings, however its image is spelt.
func (r *Registry) Same(wanted Settings) bool {
	has := r.Settings
	has.Image, wanted.Image = FullName(has.Image), FullName(wanted.Image)
	return has == wanted
}

// FullName returns an image's name with its registry and its tag.
func FullName(image string) string {
	if named, err := reference.ParseDockerRef(image); err == nil {
		return named.String()
	}
	return image
}

// Engine returns the engine of that name, or for "" the one that a new registry runs on.
func Engine(site *observe.Site, program string) container.Client {
	if program == "" && site.Library.Unset(options.Named(options.Driver)).String() == oci.Podman {
		program = oci.Podman
	}
	return site.Engine(cmp.Or(program, oci.Docker))
}

// reserved returns, by network, the addresses at which this home's clusters expect a registry.
func (r Resource) reserved() map[string]netip.Addr {
	reserved := map[string]netip.Addr{}
	for _, p := range r.Home.Profiles() {
		f, _ := p.NodeConfig() // that cluster's own update wires it
		if i := slices.Index(f.RegistryNames(), r.Name); i >= 0 && f.Registries[i].Network != "" {
			reserved[f.Registries[i].Network] = f.Registries[i].Address
		}
	}
	return reserved
}
