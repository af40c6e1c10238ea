// Package boot builds, starts and stops a cluster's nodes with minikube, and waits until they are usable.
package boot

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/faststart"
)

// Starter starts nodes for one operation.
type Starter struct {
	// BeforeKubelet lists the hooks that run on each node that starts.
	BeforeKubelet []Hook
	// Seed is nil unless a new cluster gets saved data.
	Seed Seed
	// Built is set once the Starter has made the cluster.
	Built bool
	// Started is set once the Starter has started a cluster that existed.
	Started bool
	// StartedNode is set once the Starter has started a node that existed, beside a running cluster.
	StartedNode bool
	// Arrived names the machines that the Starter has added or started beside a running cluster.
	Arrived []string

	h      *operation.Handle
	target spec.Target
	// inputs and oldInputs are the Cluster resource's. They are nil in an operation that does not know them.
	inputs, oldInputs options.Values
	// liveComponents are the components that get new flags without a start of the cluster.
	liveComponents []string
	shortcuts      *faststart.Shortcuts
	settings       *settingsWatch
}

// Hook works on a node whose container runtime is up, while minikube waits to start Kubernetes there.
type Hook func(context.Context, HeldNode) error

// HeldNode is all that a Hook gets. A hook can't write the profile, which belongs to minikube during a start.
type HeldNode struct {
	// Cluster is the cluster as far as minikube has made it.
	Cluster *observe.Cluster
	// Machine names the node that waits.
	Machine string
}

// Seed gives a new cluster's first node saved data in place of the preload.
type Seed interface {
	// Adjust edits the values for minikube's first start, and describes the node whose data was saved.
	Adjust(*options.Library, options.Values) *job.NodeWithImages
	// Follow is called for each event of that start.
	Follow(ctx context.Context, e job.Event, locate Locator, abort context.CancelCauseFunc) error
	// Wait returns once the goroutines that Follow has started have ended.
	Wait()
	// Finish is called after that start, before the cluster counts as built.
	Finish(context.Context, *operation.Handle) error
}

// Locator locates the cluster, as far as minikube has made it. Unlike the operation's handle, it may be used from any
// goroutine. It returns nil when it finds no cluster.
type Locator = func(context.Context) *observe.Cluster

// NewStarter returns a Starter for an operation that does not know the cluster's inputs.
func NewStarter(h *operation.Handle, target spec.Target) *Starter {
	return &Starter{
		h:         h,
		target:    target,
		shortcuts: &faststart.Shortcuts{Log: h.Cluster.Log},
		settings:  &settingsWatch{},
	}
}

// NewClusterStarter returns a Starter for an operation of the Cluster resource. Only this one can build a cluster.
func NewClusterStarter(h *operation.Handle, s *spec.Cluster) *Starter {
	starter := NewStarter(h, s.Target)
	starter.inputs = s.Values
	starter.oldInputs = s.Old
	starter.liveComponents = s.LiveComponents
	return starter
}

// locator returns a Locator for the Starter's cluster.
func (s *Starter) locator() Locator {
	c := s.h.Cluster
	return func(ctx context.Context) *observe.Cluster { return c.Site.TryLocate(ctx, c.Name, c.Log) }
}
