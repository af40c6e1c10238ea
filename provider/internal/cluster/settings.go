package cluster

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// stored returns what the cluster really has for an option. It reports false where minikube keeps
// no account of that.
func (m *Manager) stored(c *Cluster, o *options.Option) (options.Value, bool) {
	var texts []string
	switch {
	case o.Name == options.ClusterName:
		texts = []string{c.Name}
	case o.Name == options.Ha:
		texts = []string{strconv.FormatBool(c.IsHA())}
	case o.Name == options.NoKubernetes:
		texts = []string{strconv.FormatBool(!c.HasKubernetes())}
	case o.Name == options.Nodes:
		texts = []string{strconv.Itoa(len(c.members()))}
	case o.Name == options.MountString:
		texts = []string{c.MountInUse()}
	case o.Field == "":
		return nil, false
	default:
		if c.IsZero(o) && o.Zero != "" {
			return options.Value{o.Zero}, true
		}
		texts = c.Texts(o)
	}
	return m.Library.Normalize(o, texts), true
}

// settingsOf lists the entries of extraConfig or the gates of featureGates, and nothing otherwise.
func settingsOf(o *options.Option, value options.Value) []string {
	switch {
	case o.Name == options.ExtraConfig:
		return slices.Clone(value)
	case o.Name == options.FeatureGates && value != nil:
		return strings.Split(value.String(), ",")
	}
	return nil
}

func (m *Manager) joinSettings(o *options.Option, settings []string) options.Value {
	if o.Name == options.FeatureGates {
		settings = []string{strings.Join(settings, ",")}
	}
	return m.Library.Normalize(o, settings)
}

// withAutomatic adds to wanted the automatic settings that the cluster has and never declared.
func (m *Manager) withAutomatic(o *options.Option, wanted, stored, declared options.Value) options.Value {
	settings := settingsOf(o, wanted)
	for _, setting := range settingsOf(o, stored) {
		key, _, _ := strings.Cut(setting, "=")
		overridden := slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(s, key+"=") })
		if slices.Contains(linked.AutomaticSettings, setting) && !overridden && !slices.Contains(settingsOf(o, declared), setting) {
			settings = append(settings, setting)
			wanted = m.joinSettings(o, settings)
		}
	}
	return wanted
}

func (m *Manager) withoutAutomatic(o *options.Option, stored options.Value) options.Value {
	return m.joinSettings(o, without(settingsOf(o, stored), linked.AutomaticSettings...))
}
