package observe

import (
	"strconv"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Stored returns the value that the cluster really has for an option. It reports false for an option that neither
// minikube's profile nor our record holds.
func (c *Cluster) Stored(o *options.Option) (options.Value, bool) {
	var texts []string
	switch o.Name {
	case options.ClusterName:
		texts = []string{c.Name}
	case options.Ha:
		texts = []string{strconv.FormatBool(c.IsHA())}
	case options.NoKubernetes:
		texts = []string{strconv.FormatBool(!c.HasKubernetes())}
	case options.Nodes:
		texts = []string{strconv.Itoa(len(c.OwnNodes()))}
	case options.MountString:
		texts = []string{c.MountInUse()}
	case options.Mounts:
		texts = c.Record.Mounts
	default:
		if o.Field == "" {
			return nil, false
		}
		if c.IsZero(o) && o.Zero != "" {
			return options.Value{o.Zero}, true
		}
		texts = c.Texts(o)
	}
	return c.Site.Library.Normalize(o, texts), true
}

// MachineChange returns how the cluster's machines take a new value of the option, or 0 if they can't take one.
func (c *Cluster) MachineChange(o *options.Option) options.MachineChange {
	if !c.HasContainerNodes() || !o.UsedBy(c.Driver) {
		return 0
	}
	return o.MachineChange
}
