package spec

import (
	"net"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// SettingsOf splits a value of extraConfig into its entries, or a value of featureGates into its gates. For any other
// option it returns nil.
func SettingsOf(o *options.Option, value options.Value) []string {
	switch {
	case o.Name == options.ExtraConfig:
		return slices.Clone(value)
	case o.Name == options.FeatureGates && value != nil:
		return strings.Split(value.String(), ",")
	}
	return nil
}

// joinSettings is the reverse of SettingsOf.
func joinSettings(c *observe.Cluster, o *options.Option, settings []string) options.Value {
	if o.Name == options.FeatureGates {
		settings = []string{strings.Join(settings, ",")}
	}
	return c.Site.Library.Normalize(o, settings)
}

// WithAutomatic returns wanted together with the settings that minikube gave the cluster by itself. It leaves out a
// setting that the old inputs declared, or for which wanted has a value of its own.
func (s *Cluster) WithAutomatic(c *observe.Cluster, o *options.Option, wanted options.Value) options.Value {
	stored, _ := c.Stored(o)
	undeclared := set.Without(SettingsOf(o, stored), SettingsOf(o, s.Old[o.Name])...)

	settings := SettingsOf(o, wanted)
	for _, setting := range undeclared {
		key, _, _ := strings.Cut(setting, "=")
		hasSameKey := func(other string) bool { return strings.HasPrefix(other, key+"=") }
		if slices.Contains(linked.AutomaticSettings, setting) && !slices.ContainsFunc(settings, hasSameKey) {
			settings = append(settings, setting)
			wanted = joinSettings(c, o, settings)
		}
	}
	return wanted
}

// liveComponents returns the components whose new flags need no restart of the whole cluster, or nil if any flag does.
func (s *Cluster) liveComponents(c *observe.Cluster) []string {
	o := options.Named(options.ExtraConfig)
	if !slices.Contains(s.Edited, o) || s.IsUnknown(o.Name) {
		return nil
	}
	keepsRunning := s.Running && c.Status == observe.Running && c.MachineProblem(c.Nodes...) == ""
	// After an interruption, the profile does not tell which flags the components run with.
	profileIsApplied := !s.Interrupted && !s.Reapply
	if !keepsRunning || !profileIsApplied || !c.HasKubernetes() || !c.Machines.Traits().Direct {
		return nil
	}

	stored, _ := c.Stored(o)
	wanted := s.WithAutomatic(c, o, c.Site.Library.Effective(s.Values, o.Name))
	return options.LiveComponents(stored, wanted)
}

// chooseLiveComponents sets LiveComponents and APIServerRestartedLately.
func (s *Cluster) chooseLiveComponents(c *observe.Cluster) {
	components := s.liveComponents(c)

	// Each outage of the API server lengthens its clients' back-off. After a second one, the kubelet, kube-proxy and
	// DNS would miss changes for up to a minute. Only a restart of the whole cluster resets every client.
	if slices.Contains(components, bsutil.Apiserver) && c.Health.ClientsAreBackedOff(time.Now()) {
		s.APIServerRestartedLately = true
		return
	}
	s.LiveComponents = components
}

// Declarable returns the stored value of an option, without the settings that minikube adds by itself. It reports
// false for an option that is not stored.
func Declarable(c *observe.Cluster, o *options.Option) (options.Value, bool) {
	value, known := c.Stored(o)
	if settings := SettingsOf(o, value); settings != nil {
		value = joinSettings(c, o, set.Without(settings, linked.AutomaticSettings...))
	}
	return value, known
}

// WithEngineHost adds a remote engine's host to a value of apiserverNames or apiserverIps, whichever fits that host.
// minikube does so only for the docker runtime.
func WithEngineHost(driverName, option string, value options.Value) options.Value {
	host := oci.DaemonHost(driverName)
	fittingOption := options.ApiserverNames
	if net.ParseIP(host) != nil {
		fittingOption = options.ApiserverIps
	}
	if option != fittingOption || !oci.IsExternalDaemonHost(driverName) {
		return value
	}
	return set.Union(value, []string{host})
}
