package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Loop takes a cluster from any state to a target, by applying what its reconcilers plan.
type Loop struct {
	// Reconcilers are asked in this order, and within a phase their changes are applied in this order.
	Reconcilers []Reconciler
	Target      spec.Target
	// NeverStarts is set for a run that must leave a stopped cluster stopped, whatever its changes need.
	NeverStarts bool
}

// Env is what a change is applied with.
type Env struct {
	// Op is the operation's handle. Op.Cluster is the latest observation of the cluster.
	Op *operation.Handle
	// Boot starts nodes, and knows which ones this run has started.
	Boot *boot.Starter
	// Found is the cluster as it was when the run began.
	Found *observe.Cluster
	// Restarts is set, from the phase AsFound on, when the run stops the cluster before it starts it.
	Restarts bool

	loop Loop
}

// CanUndo reports whether a reconciler would take a change back if the run failed now.
func (e *Env) CanUndo(ctx context.Context) (bool, error) {
	plan, err := e.plan(ctx)
	return len(plan.in(Failure)) > 0, err
}

// ToleratedError wraps an error that fails the operation, although its changes are made. The loop commits those
// changes and does not take them back.
type ToleratedError struct{ Err error }

func (e ToleratedError) Error() string { return e.Err.Error() }
func (e ToleratedError) Unwrap() error { return e.Err }

// Plan collects the changes of all reconcilers, in the order in which they are applied. When a reconciler fails,
// Plan returns the first error together with the changes of the others.
func (l Loop) Plan(ctx context.Context, c *observe.Cluster) (Plan, error) {
	var plan Plan
	var firstErr error
	for _, r := range l.Reconcilers {
		changes, err := planOf(ctx, r, c)
		if firstErr == nil {
			firstErr = err
		}
		plan = append(plan, changes...)
	}
	slices.SortStableFunc(plan, func(a, b Change) int { return cmp.Compare(a.Phase, b.Phase) })

	// On a cluster that stays stopped, drift that needs running nodes waits for the next start.
	for i := range plan {
		if !l.Target.Running && plan[i].Phase >= Running {
			plan[i].Drift = ""
		}
	}
	return plan, firstErr
}

func planOf(ctx context.Context, r Reconciler, c *observe.Cluster) ([]Change, error) {
	if c.HasData() {
		return r.Plan(ctx, c)
	}
	if builder, ok := r.(Builder); ok {
		return builder.PlanBuild(ctx, c), nil
	}
	return nil, nil
}

// Run applies the phases in order. checked is the plan that was checked before the run, or nil. After a failure Run
// applies the phase Failure, unless it was cancelled.
func (l Loop) Run(ctx context.Context, e *Env, checked Plan) error {
	e.loop = l
	err := e.advance(ctx, checked)
	if err == nil {
		err = e.apply(ctx, Commit, Done)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}

	if errors.As(err, &ToleratedError{}) {
		return errors.Join(err, e.apply(ctx, Commit, Done))
	}
	// The run has failed already, and a reconciler that can't plan must not keep the others from undoing their work.
	plan, _ := e.plan(ctx)
	return errors.Join(err, e.applyChanges(ctx, plan.in(Failure)))
}

// advance applies all phases before Commit.
func (e *Env) advance(ctx context.Context, checked Plan) error {
	if err := e.apply(ctx, Host, Machines); err != nil {
		return err
	}

	plan, err := e.plan(ctx)
	if err != nil {
		return err
	}
	// The checked plan counts too, since an edit may no longer show once the phase Host has stored it.
	e.Restarts = checked.Needs() == Restart || plan.restarts()
	if !e.mustRun(plan) {
		return nil
	}

	if err := e.apply(ctx, AsFound); err != nil {
		return err
	}
	if e.Restarts {
		if err := boot.Stop(ctx, e.Op); err != nil {
			return err
		}
	}
	if err := e.apply(ctx, Stopped); err != nil {
		return err
	}
	if err := e.start(ctx); err != nil {
		return err
	}
	if err := e.apply(ctx, Running); err != nil {
		return err
	}

	if !e.Op.Cluster.HasKubernetes() {
		return nil
	}
	if err := e.apply(ctx, APIReady); err != nil {
		return err
	}
	if !e.loop.Target.WaitsUntilUsable {
		return nil
	}
	return e.apply(ctx, Confirm, Usable)
}

// mustRun reports whether the nodes must run: for good, or only while a change is applied.
func (e *Env) mustRun(plan Plan) bool {
	if e.loop.Target.Running || e.Op.Cluster.HalfBuilt() {
		return true
	}
	if e.loop.NeverStarts {
		return false
	}
	return e.Restarts || plan.needsRunningNodes()
}

// start applies the phase Start. From then on, each node that starts is held for the plan's BeforeKubelet hooks.
func (e *Env) start(ctx context.Context) error {
	plan, err := e.plan(ctx)
	if err != nil {
		return err
	}
	for _, change := range plan {
		if change.BeforeKubelet != nil {
			e.Boot.BeforeKubelet = append(e.Boot.BeforeKubelet, change.BeforeKubelet)
		}
	}
	return e.applyChanges(ctx, plan.in(Start))
}

// apply asks the reconcilers for a new plan before each of the phases, so that each sees what the last one did.
func (e *Env) apply(ctx context.Context, phases ...Phase) error {
	for _, phase := range phases {
		plan, err := e.plan(ctx)
		if err != nil {
			return err
		}
		if err := e.applyChanges(ctx, plan.in(phase)); err != nil {
			return err
		}
	}
	return nil
}

func (e *Env) applyChanges(ctx context.Context, changes Plan) error {
	for _, change := range changes {
		if err := change.Apply(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (e *Env) plan(ctx context.Context) (Plan, error) {
	return e.loop.Plan(ctx, e.Op.Cluster)
}
