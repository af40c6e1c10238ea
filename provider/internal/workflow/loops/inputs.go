package loops

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Inputs are what a program asks of a cluster that exists.
type Inputs struct {
	// Old has the inputs of the last update, and Next those of the program now.
	Old  options.Values
	Next *options.Parsed
	// Ignored is the resource option ignoreChanges. What was changed outside Pulumi stays, for these inputs.
	Ignored []string
	// Kept names the inputs that always stay as the cluster has them.
	Kept []string
	// Creates is set for a cluster that an interrupted create has left.
	Creates bool
}

// Resolve returns the spec that the inputs give for a cluster.
func Resolve(c *observe.Cluster, in Inputs) *spec.Cluster {
	// Our own unfinished work must not be mistaken for a change that was made outside Pulumi.
	if c.Presence != observe.Present || c.Record.Unfinished {
		in.Ignored = nil
	}
	old := in.withKeptValues(c, in.Old)
	next := &options.Parsed{Values: in.withKeptValues(c, in.Next.Values), Unknown: in.Next.Unknown}

	s := spec.Resolve(c, old, next)
	s.Creates = in.Creates
	return s
}

// withKeptValues returns a copy of declared in which the ignored and the kept inputs have the cluster's values.
func (in Inputs) withKeptValues(c *observe.Cluster, declared options.Values) options.Values {
	values := options.Values{}
	maps.Copy(values, declared)
	for _, read := range readers {
		for name, value := range read(c, declared) {
			ignored := slices.Contains(in.Ignored, name) || slices.Contains(in.Ignored, "*")
			if ignored || slices.Contains(in.Kept, name) {
				values[name] = value
			}
		}
	}
	return values
}

// Import returns the inputs that would make this cluster on this machine.
func Import(ctx context.Context, c *observe.Cluster) options.Values {
	values := options.Values{}
	for _, add := range importers {
		add(ctx, c, values)
	}
	maps.DeleteFunc(values, func(_ string, value options.Value) bool { return value == nil })
	return values
}
