package spec

import (
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// Cluster is the desired state of a whole cluster.
type Cluster struct {
	Target
	// Parsed holds the program's inputs.
	options.Parsed
	// Old holds the inputs of the last update. For a new cluster it has only the ports that a predecessor gives up.
	Old options.Values
	// Edited lists the inputs that the cluster may not have yet.
	Edited []*options.Option
	// Kept lists the inputs that were taken out of the program, and that stay as the cluster has them.
	Kept []*options.Option
	// LiveComponents lists the components that restart for new flags, if the cluster can keep running meanwhile.
	LiveComponents []string
	// APIServerRestartedLately is set when a recent restart of the API server is the only reason why new flags
	// restart the whole cluster.
	APIServerRestartedLately bool
	// CPULimitChanges is set when the nodes gain or lose their CPU limit.
	CPULimitChanges bool
	// Creates is set during a create.
	Creates bool
	// Preview is set when the plan is only shown, and not applied.
	Preview bool
}

// IsUnknown reports whether any of the inputs is not known yet.
func (s *Cluster) IsUnknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s.Unknown[name] })
}

// New returns the spec of a cluster that is yet to be made.
func New(library *options.Library, next *options.Parsed) *Cluster {
	s := &Cluster{Parsed: *next, Creates: true}
	s.Runtime = library.Effective(s.Values, options.ContainerRuntime).String()
	s.setTarget(library)
	return s
}

func (s *Cluster) setTarget(library *options.Library) {
	s.Running = s.Values.Running()
	s.WaitsUntilUsable = s.Values.WaitsUntilUsable()
	s.LimitsCPUs = library.IsSet(s.Values, options.Cpus)
}

// Resolve returns the spec of a cluster that exists. old holds the inputs of the last update.
func Resolve(c *observe.Cluster, old options.Values, next *options.Parsed) *Cluster {
	s := &Cluster{
		Target: TargetFor(c, c.Status),
		Parsed: options.Parsed{Values: next.Values, Unknown: next.Unknown, Runtime: c.Runtime()},
		Old:    old,
	}
	s.setTarget(c.Site.Library)
	s.CPULimitChanges = c.Machines.Traits().IgnoresCPUs && c.Record.LimitsCPUs != s.LimitsCPUs
	for _, o := range options.All {
		s.classify(c, o)
	}
	s.chooseLiveComponents(c)
	return s
}

// classify adds an option to Edited or to Kept, unless the cluster has its value already.
func (s *Cluster) classify(c *observe.Cluster, o *options.Option) {
	if o.OnNodes {
		return // the reconciler of the nodes' files compares these options itself
	}
	if s.Unknown[o.Name] || c.Record.IsPending(o.Name) {
		s.Edited = append(s.Edited, o)
		return
	}
	if !s.differs(c, o) {
		return
	}

	// Taking an input out leaves the choice to minikube, which is no reason to replace the cluster.
	leftToMinikube := o.Chosen != "" && s.Values[o.Name] == nil
	if leftToMinikube && o.Change == options.Replace {
		s.Kept = append(s.Kept, o)
		return
	}
	s.Edited = append(s.Edited, o)
}

// differs reports whether an input has changed to a value that the cluster does not have already.
func (s *Cluster) differs(c *observe.Cluster, o *options.Option) bool {
	library := c.Site.Library
	wanted := library.Effective(s.Values, o.Name)
	stored, isStored := c.Stored(o)

	switch {
	case o.Name == options.Mounts:
		// The same input means other folders once the project has moved.
		return !stored.Equal(wanted)
	case s.Old[o.Name].Equal(s.Values[o.Name]):
		return false
	case o.Name == options.KubernetesVersion:
		return s.Values[o.Name].String() != c.Version
	case o.Chosen != "" && o.Change != options.Replace:
		return true
	case o.Name == options.Cpus && s.CPULimitChanges:
		return true
	case o.Name == options.Nodes:
		return s.Values.NodeCount() != stored.Int()
	case isStored:
		return !stored.Equal(s.WithAutomatic(c, o, wanted))
	}
	return !library.Effective(s.Old, o.Name).Equal(wanted)
}
