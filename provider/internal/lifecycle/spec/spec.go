// Package spec says what a cluster is to be. It is resolved once for an operation, from inputs, defaults and the profile.
package spec

import (
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// Spec is what a cluster is to be.
type Spec struct {
	// Parsed holds the inputs. Its Values are nil for an operation that does not know them, and leaves them as they are.
	options.Parsed
	// Old holds the inputs that were last declared. For a new cluster it has only the ports that a predecessor gives up.
	Old options.Values
	// Edited are the inputs that the cluster may not have yet. Kept ones were taken out of the program, and stay as they are.
	Edited, Kept []*options.Option
	// Pool is set for an operation on a pool's nodes alone.
	Pool *Pool

	// Running is how the cluster is to be left, and Usable is set when the first promise is waited for.
	Running, Usable bool
	// LimitsCPUs is set when nodes get that limit also where minikube would set none, and Relimits when that is a change.
	LimitsCPUs, CPULimitChanges bool
	// Interrupted is set when an earlier operation did not finish, and Reapply when that may have saved kubeadm's
	// settings and not applied them.
	Interrupted, Reapply bool
	// Creates is set in a create, and Preview when nothing is applied.
	Creates, Preview bool
}

// Declared reports whether the cluster's inputs are known.
func (s *Spec) Declared() bool { return s.Values != nil }

// IsUnknown reports whether any of the inputs is not known yet.
func (s *Spec) IsUnknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s.Unknown[name] })
}

// Nodes returns those that the operation tends. A start of the cluster needs those of pools too.
func (s *Spec) Nodes(c *observe.Cluster) []config.Node {
	if s.Pool != nil {
		return c.NodesOf(s.Pool.NameIn(c))
	}
	return slices.Clone(c.Nodes)
}

// New is for a cluster that is yet to be made.
func New(library *options.Library, next *options.Parsed) *Spec {
	s := &Spec{Parsed: *next, Running: next.Values.Running(), Usable: next.Values.WaitsUntilUsable(), Creates: true}
	s.Runtime, s.LimitsCPUs = library.Effective(s.Values, options.ContainerRuntime).String(), library.Gives(s.Values, options.Cpus)
	return s
}

// Resolve is for a cluster that exists.
func Resolve(c *observe.Cluster, old options.Values, next *options.Parsed) *Spec {
	s := AsItIs(c, c.Status)
	s.Values, s.Unknown, s.Old = next.Values, next.Unknown, old
	s.Running, s.Usable, s.LimitsCPUs = s.Values.Running(), s.Values.WaitsUntilUsable(), c.Site.Library.Gives(s.Values, options.Cpus)
	s.CPULimitChanges = c.Machines.Traits().IgnoresCPUs && c.Record.LimitsCPUs != s.LimitsCPUs
	for _, o := range options.All {
		switch {
		case o.OnNodes:
		case s.Unknown[o.Name] || c.Record.IsPending(o.Name):
			s.Edited = append(s.Edited, o)
		case !s.differs(c, o):
		case o.Change == options.Replace && o.Chosen != "" && s.Values[o.Name] == nil:
			s.Kept = append(s.Kept, o)
		default:
			s.Edited = append(s.Edited, o)
		}
	}
	return s
}

// AsItIs asks only for a status.
func AsItIs(c *observe.Cluster, status string) *Spec {
	return &Spec{
		Parsed: options.Parsed{Runtime: c.Runtime()}, Running: status != observe.Stopped, Usable: status == observe.Running,
		LimitsCPUs: c.Record.LimitsCPUs, Interrupted: c.Record.Unfinished,
		// HA has no such settings that change in place, and its first API server would wait for a quorum.
		Reapply: len(c.Record.Pending) > 0 && !c.IsHA(),
	}
}

// differs reports whether an input changed to something that the cluster does not have already.
func (s *Spec) differs(c *observe.Cluster, o *options.Option) bool {
	library := c.Site.Library
	wanted := library.Effective(s.Values, o.Name)
	switch stored, known := c.Stored(o); {
	case o.Name == options.Mounts: // the same input means other folders once the project has moved
		return !stored.Equal(wanted)
	case s.Old[o.Name].Equal(s.Values[o.Name]):
		return false
	case o.Name == options.KubernetesVersion:
		return s.Values[o.Name].String() != c.Version
	case o.Chosen != "" && o.Change != options.Replace || o.Name == options.Cpus && s.CPULimitChanges:
		return true
	case o.Name == options.Nodes:
		return s.Values.NodeCount() != stored.Int()
	case known:
		return !stored.Equal(s.WithAutomatic(c, o, wanted))
	}
	return !library.Effective(s.Old, o.Name).Equal(wanted)
}
