// Package reconcile is the one loop that takes a cluster to its spec. It knows no feature: each is a Reconciler.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Reconciler is one concern of a cluster.
type Reconciler interface {
	// Plan only reads. It is asked for the diff, and again before each phase. An error ends the run, so what only
	// forbids a run from beginning is a Change with a Refusal.
	Plan(context.Context, *spec.Spec, *observe.Cluster) ([]Change, error)
}

// Builder is a Reconciler with work to do before minikube has made the cluster.
type Builder interface {
	PlanBuild(context.Context, *spec.Spec, *observe.Cluster) []Change
}

// Phase is when a change is applied. Within one, changes go in the order of their reconcilers.
type Phase int

// A cluster that is to stay stopped, and has no change that needs a start, skips those from AsFound to Usable.
const (
	Host          Phase = iota // the home's files
	Machines                   // machines, running or not
	AsFound                    // before any stop
	Stopped                    // after the stop, if a change needs one
	BeforeKubelet              // each node that starts, between its runtime and Kubernetes
	Running                    // the nodes run, and any API server answers
	APIReady                   // there is Kubernetes, with all its nodes
	Usable                     // the first promise was waited for
	Commit                     // all has worked
	Failure                    // something has not, and the run was not cancelled
)

// Need is what a change costs.
type Need int

// A change that needs Nothing is no reason for an update, and is applied along with others.
const (
	Nothing Need = iota
	Live
	Restart
	Replace
)

// NeedOf translates a row of the table of options.
func NeedOf(change options.Change) Need {
	return [...]Need{options.Operation: Nothing, options.Live: Live, options.Restart: Restart, options.Replace: Replace}[change]
}

// Change is one thing that a cluster lacks.
type Change struct {
	// Input is the one that it serves. Edit is set when the program has changed that, so the diff shows it.
	Input string
	Edit  bool
	// Drift says how the cluster departs from the input, where that is a reason for an update.
	Drift string
	Phase Phase
	Needs Need
	// MayRestart is set when it can come to need that after all.
	MayRestart bool
	// Warning and Info are for the preview.
	Warning, Info string
	// Refusal forbids it, and Check tries it on this host. Neither counts when the cluster is replaced.
	Refusal error
	Check   step.Step
	// RefusesReplacement makes the Refusal count for a replacement too.
	RefusesReplacement bool
	// Apply may be repeated. It is nil for a change that the loop's own steps make.
	Apply func(context.Context, *Env) error
}

// Plan is all that a cluster lacks.
type Plan []Change

// Edits returns what each input that the program has changed needs.
func (p Plan) Edits() map[string]Need {
	edits := map[string]Need{}
	for _, change := range p {
		if change.Edit {
			edits[change.Input] = max(edits[change.Input], change.Needs)
		}
	}
	return edits
}

// Needs returns the most that an edit needs.
func (p Plan) Needs() Need {
	return slices.Max(append(slices.Collect(maps.Values(p.Edits())), Nothing))
}

// Drift returns the first, or "".
func (p Plan) Drift() string {
	if i := slices.IndexFunc(p, func(change Change) bool { return change.Drift != "" }); i >= 0 {
		return p[i].Drift
	}
	return ""
}

// Due reports whether there is a reason to run the loop.
func (p Plan) Due() bool { return p.Needs() > Nothing || p.Drift() != "" }

// Refusal says why a change in place must not be made.
func (p Plan) Refusal() (refusal error) {
	for _, change := range p {
		refusal = cmp.Or(refusal, change.Refusal)
	}
	return refusal
}

// Check also refuses one that is already known to fail.
func (p Plan) Check(ctx context.Context) (failures error) {
	if p.Needs() == Replace {
		return slices.DeleteFunc(slices.Clone(p), func(change Change) bool { return !change.RefusesReplacement }).Refusal()
	}
	if err := p.Refusal(); err != nil {
		return err
	}
	for _, change := range p {
		if change.Check != nil {
			failures = errors.Join(failures, change.Check(ctx))
		}
	}
	return failures
}

func (p Plan) in(phase Phase) Plan {
	return slices.DeleteFunc(slices.Clone(p), func(change Change) bool { return change.Phase != phase || change.Apply == nil })
}
