package home

// This file reads and writes the options of the table in minikube's Config. Option.Field says where each one is.

import (
	"fmt"
	"maps"
	"net"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// field returns the field of the Config that the option's Field names.
func (c *Config) field(o *options.Option) reflect.Value {
	field := reflect.ValueOf(&c.ClusterConfig).Elem()
	for name := range strings.SplitSeq(o.Field, ".") {
		field = field.FieldByName(name)
	}
	return field
}

// IsZero reports whether the option's field holds its zero value.
func (c *Config) IsZero(o *options.Option) bool { return c.field(o).IsZero() }

// Texts returns the option's value as a program would give it. It leaves out what we add to the stored value: our
// server name in apiserverNames, and what we carry in entries of extraConfig.
func (c *Config) Texts(o *options.Option) []string {
	texts := c.storedTexts(o)
	switch o.Name {
	case options.ExtraConfig:
		return linked.WithoutMounts(linked.WithoutEtcdCarrier(texts))
	case options.ApiserverNames:
		return slices.DeleteFunc(texts, isServerName)
	}
	return texts
}

// storedTexts returns the option's field as text, exactly as it is stored. A list has one text for each entry.
func (c *Config) storedTexts(o *options.Option) []string {
	field := c.field(o)
	if field.Kind() != reflect.Slice {
		return []string{fmt.Sprint(field.Interface())}
	}

	texts := make([]string, field.Len())
	for i := range texts {
		entry := field.Index(i)
		if printable, ok := entry.Addr().Interface().(fmt.Stringer); ok {
			texts[i] = printable.String()
		} else {
			texts[i] = entry.String()
		}
	}
	return texts
}

// Store writes an option's canonical value into the Config. It can also remove a value, which minikube's flags can't.
func (c *Config) Store(o *options.Option, value options.Value) error {
	if err := c.storeDerivedSettings(o, value); err != nil {
		return err
	}
	if o.Field == "" {
		return nil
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
		// Our server name is in the list of apiserverNames but not in its value, and must stay.
		serverNames := slices.DeleteFunc(*field, func(text string) bool { return !isServerName(text) })
		*field = slices.Concat(value, serverNames)
	case *[]net.IP:
		*field = nil
		for _, address := range value {
			*field = append(*field, net.ParseIP(address))
		}
	case *config.ExtraOptionSlice:
		entries := linked.WithEtcdCarrier(value, c.KubernetesConfig.KubernetesVersion, c.KubernetesConfig.DNSDomain)
		*field = nil
		for _, entry := range entries {
			if err := field.Set(entry); err != nil {
				return fmt.Errorf("%s: %w", o.Name, err)
			}
		}
	default:
		return fmt.Errorf("%s can't be stored in a %T", o.Name, field)
	}
	return nil
}

// storeDerivedSettings writes the other settings that minikube derives from an option when it creates a profile.
func (c *Config) storeDerivedSettings(o *options.Option, value options.Value) error {
	switch o.Name {
	case options.MountString:
		if driver.IsKIC(c.Driver) {
			c.ContainerVolumeMounts = value
		}
	case options.Gpus:
		if value != nil {
			c.forgetDisabledGPUAddons()
		}
	case options.DisableMetrics:
		return c.storeMetricsInterval(value.Bool())
	}
	return nil
}

// forgetDisabledGPUAddons lets gpus enable a device plugin. minikube enables one only if the profile does not list it.
func (c *Config) forgetDisabledGPUAddons() {
	maps.DeleteFunc(c.Addons, func(addon string, enabled bool) bool {
		isDevicePlugin := addon == linked.NvidiaPlugin || addon == linked.AMDPlugin
		return isDevicePlugin && !enabled
	})
}

// storeMetricsInterval adds or removes the extraConfig entry that disableMetrics stands for.
func (c *Config) storeMetricsInterval(disableMetrics bool) error {
	extraConfig := &c.KubernetesConfig.ExtraOptions
	if disableMetrics && !extraConfig.Exists(linked.FewMetrics) {
		return extraConfig.Set(linked.FewMetrics)
	}
	if !disableMetrics && c.DisableMetrics {
		*extraConfig = slices.DeleteFunc(*extraConfig, func(entry config.ExtraOption) bool {
			return entry.String() == linked.FewMetrics
		})
	}
	return nil
}

// FitEtcdFlags stores extraConfig again, so that etcd's flags have the form that minikube needs on the profile's
// Kubernetes release. Call it after changing the release.
func (c *Config) FitEtcdFlags() error {
	extraConfig := options.Named(options.ExtraConfig)
	return c.Store(extraConfig, c.storedTexts(extraConfig))
}

// FilesRead takes the value of the option files. It returns the paths that each component reads because of its flags
// in the profile.
func (c *Config) FilesRead(files options.Value) map[string][]string {
	return options.FilesRead(c.Texts(options.Named(options.ExtraConfig)), files.Files())
}

// extraConfigWithMounts returns the extraConfig entries that give each control plane component the files that it reads.
func (c *Config) extraConfigWithMounts(files options.Value) []string {
	return linked.WithMounts(c.Texts(options.Named(options.ExtraConfig)), c.FilesRead(files))
}

// HasMountsFor reports whether the profile gives the control plane's pods a mount for each file that they read, and no
// other.
func (c *Config) HasMountsFor(files options.Value) bool {
	stored := linked.WithoutEtcdCarrier(c.storedTexts(options.Named(options.ExtraConfig)))
	wanted := c.extraConfigWithMounts(files)
	slices.Sort(stored)
	slices.Sort(wanted)
	return slices.Equal(stored, wanted)
}

// Mount gives the control plane's pods a mount for each file that they read. It takes effect at the next start.
func (c *Config) Mount(files options.Value) error {
	return c.Store(options.Named(options.ExtraConfig), c.extraConfigWithMounts(files))
}
