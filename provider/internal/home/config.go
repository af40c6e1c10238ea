package home

import (
	"fmt"
	"maps"
	"net"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// ServerNameSuffix ends the name that ties a kubeconfig to one creation. A home's clusters share
// their authority, and a new one often gets its predecessor's address: without the name, deleting
// the old cluster's workloads would delete the new one's.
const ServerNameSuffix = ".minikube.invalid"

func isServerName(name string) bool { return strings.HasSuffix(name, ServerNameSuffix) }

// ServerName returns the name that this cluster's certificate alone has, or "" if we did not make it.
func (p *Profile) ServerName() string {
	if i := slices.IndexFunc(p.Config.KubernetesConfig.APIServerNames, isServerName); i >= 0 {
		return p.Config.KubernetesConfig.APIServerNames[i]
	}
	return ""
}

// Machine returns the name of a node's machine.
func (p *Profile) Machine(n config.Node) string { return config.MachineName(*p.Config, n) }

// KubeName returns a node's name in Kubernetes.
func (p *Profile) KubeName(n config.Node) string { return bsutil.KubeNodeName(*p.Config, n) }

// SetAddon records an addon as enabled.
func (p *Profile) SetAddon(addon string) {
	if p.Config.Addons == nil {
		p.Config.Addons = map[string]bool{}
	}
	p.Config.Addons[addon] = true
}

// HasKubernetes reports whether the nodes run more than a container runtime.
func (p *Profile) HasKubernetes() bool {
	return p.Config.KubernetesConfig.KubernetesVersion != constants.NoKubernetesVersion
}

// IsHA reports whether the cluster has, or is to have, several control planes.
func (p *Profile) IsHA() bool {
	return p.Config.KubernetesConfig.APIServerHAVIP != "" || len(config.ControlPlanes(*p.Config)) > 1
}

// MountInUse leaves out the mount string that older releases and the Terraform provider store for
// a container that mounts nothing.
func (p *Profile) MountInUse() string {
	if driver.IsKIC(p.Config.Driver) && len(p.Config.ContainerVolumeMounts) == 0 {
		return ""
	}
	return p.Config.MountString
}

// FreeFormEntries returns the KEY=VALUE entries that may hold secrets. minikube logs the whole profile,
// also for a pool or an image, whose resources don't know which of the cluster's inputs are secret.
func (p *Profile) FreeFormEntries() []string {
	if p.Config == nil {
		return nil
	}
	return slices.Concat(p.Config.DockerEnv, p.Config.DockerOpt, p.Texts(options.Named(options.ExtraConfig)))
}

// FilesRead returns, by component, those of the files that it reads with the profile's flags.
func (p *Profile) FilesRead(files options.Value) map[string][]string {
	return options.FilesRead(p.Texts(options.Named(options.ExtraConfig)), files.Files())
}

func (p *Profile) mounting(files options.Value) []string {
	return linked.WithMounts(p.Texts(options.Named(options.ExtraConfig)), p.FilesRead(files))
}

// Mounts reports whether the control plane is set to see just those of the files that it reads.
func (p *Profile) Mounts(files options.Value) bool {
	stored := fieldTexts(p.field(options.Named(options.ExtraConfig)))
	return slices.Equal(slices.Sorted(slices.Values(stored)), slices.Sorted(slices.Values(p.mounting(files))))
}

// Mount sets it so, from its next start.
func (p *Profile) Mount(files options.Value) error {
	return p.Store(options.Named(options.ExtraConfig), p.mounting(files))
}

func (p *Profile) field(o *options.Option) reflect.Value {
	field := reflect.ValueOf(p.Config).Elem()
	for name := range strings.SplitSeq(o.Field, ".") {
		field = field.FieldByName(name)
	}
	return field
}

// IsZero reports whether an option's Field is empty.
func (p *Profile) IsZero(o *options.Option) bool { return p.field(o).IsZero() }

// Texts returns what an option's Field holds, without our server name and our mounts.
func (p *Profile) Texts(o *options.Option) []string {
	if o.Name == options.ExtraConfig {
		return linked.WithoutMounts(fieldTexts(p.field(o)))
	}
	return slices.DeleteFunc(fieldTexts(p.field(o)), func(text string) bool { return o.Name == options.ApiserverNames && isServerName(text) })
}

func fieldTexts(field reflect.Value) []string {
	if field.Kind() != reflect.Slice {
		return []string{fmt.Sprint(field.Interface())}
	}
	texts := make([]string, field.Len())
	for i := range texts {
		if printable, ok := field.Index(i).Addr().Interface().(fmt.Stringer); ok {
			texts[i] = printable.String()
		} else {
			texts[i] = field.Index(i).String()
		}
	}
	return texts
}

// Store writes a canonical value into the profile. Unlike a flag, this can also take one away.
func (p *Profile) Store(o *options.Option, value options.Value) error {
	if err := p.storeConsequence(o, value); err != nil {
		return err
	}
	switch field := p.field(o).Addr().Interface().(type) {
	case *string:
		*field = value.String()
	case *bool:
		*field = value.Bool()
	case *int:
		*field = value.Int()
	case *uint16:
		*field = uint16(value.Int())
	case *time.Duration:
		*field = value.Duration()
	case *[]string:
		*field = slices.Concat(value, slices.DeleteFunc(*field, func(text string) bool { return !isServerName(text) }))
	case *[]net.IP:
		*field = nil
		for _, address := range value {
			*field = append(*field, net.ParseIP(address))
		}
	case *config.ExtraOptionSlice:
		*field = nil
		for _, entry := range value {
			if err := field.Set(entry); err != nil {
				return fmt.Errorf("%s: %w", o.Name, err)
			}
		}
	default:
		return fmt.Errorf("%s can't be stored in a %T", o.Name, field)
	}
	return nil
}

// storeConsequence writes what minikube derives from an option when it makes a profile.
func (p *Profile) storeConsequence(o *options.Option, value options.Value) error {
	switch extra := &p.Config.KubernetesConfig.ExtraOptions; {
	case o.Name == options.MountString && driver.IsKIC(p.Config.Driver):
		p.Config.ContainerVolumeMounts = value
	case o.Name == options.Gpus && value != nil:
		maps.DeleteFunc(p.Config.Addons, func(addon string, enabled bool) bool {
			return !enabled && (addon == linked.NvidiaPlugin || addon == linked.AMDPlugin)
		})
	case o.Name == options.DisableMetrics && value.Bool() && !extra.Exists(linked.FewMetrics):
		return extra.Set(linked.FewMetrics)
	case o.Name == options.DisableMetrics && !value.Bool() && p.Config.DisableMetrics:
		*extra = slices.DeleteFunc(*extra, func(entry config.ExtraOption) bool { return entry.String() == linked.FewMetrics })
	}
	return nil
}
