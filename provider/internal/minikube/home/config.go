package home

import (
	"fmt"
	"maps"
	"net"
	"reflect"
	"slices"
	"strings"
	"time"

	"go4.org/netipx"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Config is minikube's own description of a cluster.
type Config struct{ config.ClusterConfig }

// ServerNameSuffix ends the name that ties a kubeconfig to one creation. A home's clusters share
// their authority, and a new one often gets its predecessor's address: without the name, deleting
// the old cluster's workloads would delete the new one's.
const ServerNameSuffix = ".minikube.invalid"

func isServerName(name string) bool { return strings.HasSuffix(name, ServerNameSuffix) }

// ServerName returns the name that this cluster's certificate alone has, or "" if we did not make it.
func (c *Config) ServerName() string {
	if i := slices.IndexFunc(c.KubernetesConfig.APIServerNames, isServerName); i >= 0 {
		return c.KubernetesConfig.APIServerNames[i]
	}
	return ""
}

// Machine returns the name of a node's machine.
func (c *Config) Machine(n config.Node) string { return config.MachineName(c.ClusterConfig, n) }

// MachineNames returns those of the nodes.
func (c *Config) MachineNames(nodes []config.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, c.Machine(n))
	}
	return names
}

// Runtime names what runs the pods.
func (c *Config) Runtime() string { return c.KubernetesConfig.ContainerRuntime }

// KubeName returns a node's name in Kubernetes.
func (c *Config) KubeName(n config.Node) string { return bsutil.KubeNodeName(c.ClusterConfig, n) }

// HasKubernetes reports whether the nodes run more than a container runtime.
func (c *Config) HasKubernetes() bool {
	return c.KubernetesConfig.KubernetesVersion != constants.NoKubernetesVersion
}

// IsHA reports whether the cluster has, or is to have, several control planes.
func (c *Config) IsHA() bool {
	return c.KubernetesConfig.APIServerHAVIP != "" || len(config.ControlPlanes(c.ClusterConfig)) > 1
}

// MountInUse leaves out the mount string that older releases and the Terraform provider store for
// a container that mounts nothing.
func (c *Config) MountInUse() string {
	if driver.IsKIC(c.Driver) && len(c.ContainerVolumeMounts) == 0 {
		return ""
	}
	return c.MountString
}

// FilesRead returns, by component, those of the files that it reads with the profile's flags.
func (c *Config) FilesRead(files options.Value) map[string][]string {
	return options.FilesRead(c.Texts(options.Named(options.ExtraConfig)), files.Files())
}

func (c *Config) mounting(files options.Value) []string {
	return linked.WithMounts(c.Texts(options.Named(options.ExtraConfig)), c.FilesRead(files))
}

// Mounts reports whether the control plane is set to see just those of the files that it reads.
func (c *Config) Mounts(files options.Value) bool {
	stored := linked.WithoutEtcdCarrier(fieldTexts(c.field(options.Named(options.ExtraConfig))))
	return slices.Equal(slices.Sorted(slices.Values(stored)), slices.Sorted(slices.Values(c.mounting(files))))
}

// Mount sets it so, from its next start.
func (c *Config) Mount(files options.Value) error {
	return c.Store(options.Named(options.ExtraConfig), c.mounting(files))
}

// FitEtcdFlags gives etcd's flags the form that minikube needs on the profile's release.
func (c *Config) FitEtcdFlags() error {
	o := options.Named(options.ExtraConfig)
	return c.Store(o, fieldTexts(c.field(o)))
}

func (c *Config) field(o *options.Option) reflect.Value {
	field := reflect.ValueOf(&c.ClusterConfig).Elem()
	for name := range strings.SplitSeq(o.Field, ".") {
		field = field.FieldByName(name)
	}
	return field
}

// IsZero reports whether an option's Field is empty.
func (c *Config) IsZero(o *options.Option) bool { return c.field(o).IsZero() }

// Texts returns what an option's Field holds, as a program would give it: without our server name and our mounts.
func (c *Config) Texts(o *options.Option) []string {
	if o.Name == options.ExtraConfig {
		return linked.WithoutMounts(linked.WithoutEtcdCarrier(fieldTexts(c.field(o))))
	}
	return slices.DeleteFunc(fieldTexts(c.field(o)), func(text string) bool { return o.Name == options.ApiserverNames && isServerName(text) })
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
func (c *Config) Store(o *options.Option, value options.Value) error {
	if err := c.storeConsequence(o, value); err != nil || o.Field == "" {
		return err
	}
	switch field := c.field(o).Addr().Interface().(type) {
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
		release, domain := c.KubernetesConfig.KubernetesVersion, c.KubernetesConfig.DNSDomain
		for _, entry := range linked.WithEtcdCarrier(value, release, domain) {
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
func (c *Config) storeConsequence(o *options.Option, value options.Value) error {
	switch extra := &c.KubernetesConfig.ExtraOptions; {
	case o.Name == options.MountString && driver.IsKIC(c.Driver):
		c.ContainerVolumeMounts = value
	case o.Name == options.Gpus && value != nil:
		maps.DeleteFunc(c.Addons, func(addon string, enabled bool) bool {
			return !enabled && (addon == linked.NvidiaPlugin || addon == linked.AMDPlugin)
		})
	case o.Name == options.DisableMetrics && value.Bool() && !extra.Exists(linked.FewMetrics):
		return extra.Set(linked.FewMetrics)
	case o.Name == options.DisableMetrics && !value.Bool() && c.DisableMetrics:
		*extra = slices.DeleteFunc(*extra, func(entry config.ExtraOption) bool { return entry.String() == linked.FewMetrics })
	}
	return nil
}

// BalancerRange returns the addresses that the metallb addon gives. It is not valid when there are none.
func (c *Config) BalancerRange() netipx.IPRange {
	return options.Value{c.KubernetesConfig.LoadBalancerStartIP + "-" + c.KubernetesConfig.LoadBalancerEndIP}.Range()
}

// SetBalancerRange stores those addresses, or none.
func (c *Config) SetBalancerRange(addresses netipx.IPRange) {
	settings := &c.KubernetesConfig
	if settings.LoadBalancerStartIP, settings.LoadBalancerEndIP = "", ""; addresses.IsValid() {
		settings.LoadBalancerStartIP, settings.LoadBalancerEndIP = addresses.From().String(), addresses.To().String()
	}
}
