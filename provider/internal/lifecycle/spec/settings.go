package spec

import (
	"net"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// SettingsOf lists the entries of extraConfig or the gates of featureGates, and nothing otherwise.
func SettingsOf(o *options.Option, value options.Value) []string {
	switch {
	case o.Name == options.ExtraConfig:
		return slices.Clone(value)
	case o.Name == options.FeatureGates && value != nil:
		return strings.Split(value.String(), ",")
	}
	return nil
}

func joinSettings(c *observe.Cluster, o *options.Option, settings []string) options.Value {
	if o.Name == options.FeatureGates {
		settings = []string{strings.Join(settings, ",")}
	}
	return c.Site.Library.Normalize(o, settings)
}

// WithAutomatic adds to wanted the settings that minikube gave the cluster, and that it never declared.
func (s *Cluster) WithAutomatic(c *observe.Cluster, o *options.Option, wanted options.Value) options.Value {
	stored, _ := c.Stored(o)
	settings := SettingsOf(o, wanted)
	for _, setting := range set.Without(SettingsOf(o, stored), SettingsOf(o, s.Old[o.Name])...) {
		key, _, _ := strings.Cut(setting, "=")
		overridden := slices.ContainsFunc(settings, func(other string) bool { return strings.HasPrefix(other, key+"=") })
		if slices.Contains(linked.AutomaticSettings, setting) && !overridden {
			settings = append(settings, setting)
			wanted = joinSettings(c, o, settings)
		}
	}
	return wanted
}

// Declarable is the stored value of an option without the settings that minikube adds by itself.
func Declarable(c *observe.Cluster, o *options.Option) (value options.Value, known bool) {
	if value, known = c.Stored(o); SettingsOf(o, value) != nil {
		value = joinSettings(c, o, set.Without(SettingsOf(o, value), linked.AutomaticSettings...))
	}
	return value, known
}

// WithEngineHost adds a remote engine's host to the API server's names or addresses. minikube does
// so only for the docker runtime.
func WithEngineHost(driverName, option string, value options.Value) options.Value {
	host := oci.DaemonHost(driverName)
	listing := options.ApiserverNames
	if net.ParseIP(host) != nil {
		listing = options.ApiserverIps
	}
	if option != listing || !oci.IsExternalDaemonHost(driverName) {
		return value
	}
	return set.Union(value, []string{host})
}
