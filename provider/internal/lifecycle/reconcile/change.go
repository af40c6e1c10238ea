// Package reconcile has the loop that takes a cluster to its desired state. The loop knows no feature: each concern
// of a cluster is a Reconciler, which plans Changes, and the loop applies those phase by phase.
package reconcile

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// Reconciler is one concern of a cluster. It holds the spec that it works towards.
type Reconciler interface {
	// Plan returns what the cluster lacks, and changes nothing. It is called for the preview, and again before each
	// phase. An error ends the run at once. To refuse a run only before it starts, set a Change's Refusal.
	Plan(context.Context, *observe.Cluster) ([]Change, error)
}

// Builder is a Reconciler that has work to do on a new cluster, before minikube has made it.
type Builder interface {
	// PlanBuild is called in place of Plan for as long as the cluster has no data.
	PlanBuild(context.Context, *observe.Cluster) []Change
}

// Phase says when a change is applied.
type Phase int

// The loop skips the phases from AsFound to Usable when the cluster stays stopped and no change needs a start.
const (
	// Host is for the files in the minikube home.
	Host Phase = iota
	// Machines is for changes to the machines that work whether or not they run.
	Machines
	// AsFound comes before any stop.
	AsFound
	// Stopped comes after the stop, if a change needs one.
	Stopped
	// Start is when the nodes start.
	Start
	// Running comes once the nodes run and the API server, if there is one, answers.
	Running
	// APIReady comes once the cluster has all its nodes. A cluster without Kubernetes skips it and the next two.
	APIReady
	// Confirm is the wait until the nodes are Ready and DNS answers. The input wait can skip it and the next one.
	Confirm
	// Usable comes after that wait.
	Usable
	// Commit comes when all has worked. Reconcilers then give up what they kept in order to undo a change.
	Commit
	// Done ends a run that has committed.
	Done
	// Failure takes the place of Commit when a change has failed, unless the run was cancelled.
	Failure
)

// Need is what a change costs the user.
type Need int

const (
	// Nothing marks a change that is no reason for an update. It is applied along with others.
	Nothing Need = iota
	// Live marks a change that can be applied while the cluster runs.
	Live
	// Restart marks a change for which the cluster stops and starts, with its data.
	Restart
	// Replace marks a change that needs a new cluster.
	Replace
)

// NeedOf returns the Need for a class of change in the table of options.
func NeedOf(change options.Change) Need {
	needs := [...]Need{
		options.Operation: Nothing,
		options.Live:      Live,
		options.Restart:   Restart,
		options.Replace:   Replace,
	}
	return needs[change]
}

// Change is one thing that a cluster lacks.
type Change struct {
	// Input names the input that the change serves, if any.
	Input string
	// Edit is set when the program has changed that input, so that the diff shows it.
	Edit bool
	// Drift says how the cluster differs from its spec. Setting it makes the next `pulumi up` run an update.
	Drift string
	Needs Need
	// MayRestart is set when the change can turn out to need a restart after all.
	MayRestart bool
	// Warning and Info are shown in the preview.
	Warning, Info string

	// Refusal forbids the change. It does not count when the cluster is replaced, unless RefusesReplacement is set.
	Refusal            error
	RefusesReplacement bool
	// Check tries the change on this host before anything is applied. It is skipped when the cluster is replaced.
	Check func(context.Context) error

	// Apply makes the change in its Phase. It may be called again after an interruption. It is nil for a change that
	// only informs the preview, or that a restart makes.
	Apply func(context.Context, *Env) error
	Phase Phase
	// BeforeKubelet runs on each node that starts, once its container runtime is up and before Kubernetes is.
	BeforeKubelet boot.Hook
}
