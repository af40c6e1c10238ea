package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Loop is a list of reconcilers.
type Loop []Reconciler

// Env is what a change is applied with.
type Env struct {
	Op *operation.Handle
	Spec   *spec.Spec
	Boot   *boot.Starter
	// Found is the cluster as the operation found it.
	Found *observe.Cluster
	// Restarts is set from AsFound on, if the cluster is about to be stopped.
	Restarts bool
	// Held is the machine that waits, in BeforeKubelet. The Handle then has only the Cluster.
	Held string

	loop Loop
}

// Plan collects the reconcilers' plans, in the order in which they are applied.
func (l Loop) Plan(ctx context.Context, s *spec.Spec, c *observe.Cluster) (plan Plan, err error) {
	for _, r := range l {
		if c.HasData() {
			changes, failure := r.Plan(ctx, s, c)
			plan, err = append(plan, changes...), cmp.Or(err, failure)
		} else if builder, builds := r.(Builder); builds {
			plan = append(plan, builder.PlanBuild(ctx, s, c)...)
		}
	}
	slices.SortStableFunc(plan, func(a, b Change) int { return cmp.Compare(a.Phase, b.Phase) })
	for i := range plan {
		if !s.Running && plan[i].Phase >= Running {
			plan[i].Drift = "" // it waits for the next start
		}
	}
	return plan, err
}

// Run takes the cluster to the spec from any state. first is the plan that was checked, and seed may be nil.
func (l Loop) Run(ctx context.Context, h *operation.Handle, s *spec.Spec, first Plan, seed boot.Seed) error {
	e := &Env{Op: h, Spec: s, Boot: boot.NewStarter(h, s), Found: h.Cluster, loop: l}
	if e.Boot.Seed = seed; s.Declared() {
		h.Timeout = h.Cluster.Site.Library.Effective(s.Values, options.WaitTimeout).Duration()
	}
	commit := step.All(e.apply(Commit), step.If(!s.Running, step.On(h, boot.Stop)), step.If(s.Declared(), h.Store.Note(end)))
	err := step.Run(ctx,
		step.If(s.Declared(), h.Store.Note(func(r *home.Record) { r.Unfinished, r.StartArgs = true, boot.StartArgs(s.Values) })),
		e.apply(Host),
		e.apply(Machines),
		func(ctx context.Context) error { return e.runPhases(ctx, first) },
		commit,
	)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case e.standsDespite(ctx, err):
		return errors.Join(err, step.Run(ctx, e.letStand, commit))
	}
	return errors.Join(err, e.takeBack(ctx))
}

func end(r *home.Record) { r.Unfinished, r.Pending = false, nil }

// plan asks the reconcilers again, about the cluster as it was last seen.
func (e *Env) plan(ctx context.Context) (Plan, error) {
	return e.loop.Plan(ctx, e.Spec, e.Op.Cluster)
}

func (e *Env) apply(phase Phase) step.Step {
	return func(ctx context.Context) error {
		plan, err := e.plan(ctx)
		if err != nil {
			return err
		}
		return e.run(ctx, plan.in(phase))
	}
}

// takeBack applies the changes of the Failure phase. A reconciler that can't plan must not keep the others from that.
func (e *Env) takeBack(ctx context.Context) error {
	plan, _ := e.plan(ctx) // the run has failed already
	return e.run(ctx, plan.in(Failure))
}

// runPhases goes from AsFound to Usable, unless the cluster is to stay stopped and no change needs a start.
func (e *Env) runPhases(ctx context.Context, first Plan) error {
	plan, err := e.plan(ctx)
	if err != nil {
		return err
	}
	if !e.mustRun(first, plan) {
		return nil
	}
	return step.Run(ctx,
		e.apply(AsFound),
		step.When(func() bool { return e.Restarts }, step.On(e.Op, boot.Stop)),
		e.apply(Stopped),
		e.start,
		e.apply(Running),
		step.When(func() bool { return e.Op.Cluster.HasKubernetes() }, e.apply(APIReady), step.If(e.Spec.Usable, e.Boot.Confirm, e.apply(Usable))),
	)
}

func (e *Env) run(ctx context.Context, plan Plan) error {
	for _, change := range plan {
		if err := change.Apply(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// mustRun also decides on the restart. The first plan counts too, since an edit may no longer show once it is stored.
func (e *Env) mustRun(first, plan Plan) bool {
	e.Restarts = first.Needs() == Restart || slices.ContainsFunc(plan, func(change Change) bool { return change.Needs == Restart })
	needsStart := func(change Change) bool { return change.Needs > Nothing && change.Phase >= AsFound }
	return e.Spec.Running || e.Op.Cluster.HalfBuilt() || e.Spec.Pool == nil && (e.Restarts || slices.ContainsFunc(plan, needsStart))
}

func (e *Env) start(ctx context.Context) error {
	plan, err := e.plan(ctx)
	if err != nil {
		return err
	}
	if held := plan.in(BeforeKubelet); len(held) > 0 {
		e.Boot.Hold = func(ctx context.Context, c *observe.Cluster, machine string) error {
			return (&Env{Op: &operation.Handle{Cluster: c}, Spec: e.Spec, Held: machine}).run(ctx, held)
		}
	}
	return e.Boot.Start(ctx)
}

// Revive brings a cluster that was put back to the status that it had. What is pending stays so.
func (l Loop) Revive(ctx context.Context, h *operation.Handle, status string) error {
	return l.Run(ctx, h, spec.AsItIs(h.Cluster, status), nil, nil)
}

// Revive is for a change of the Failure phase.
func (e *Env) Revive(ctx context.Context) error { return e.loop.Revive(ctx, e.Op, e.Found.Status) }

// standsDespite reports whether an update that failed so is complete, and only the cluster's objects are at fault.
// A change that can be taken back may itself be why a pod does not come up.
func (e *Env) standsDespite(ctx context.Context, failure error) bool {
	if !e.Spec.Declared() || e.Boot.Built || !errors.As(failure, &boot.UnusableError{}) || e.Op.Probe(ctx) != nil || !e.Op.Cluster.NeedsNoStart(e.Op.Cluster.Nodes) {
		return false
	}
	if errors.Is(failure, boot.ErrDNSOff) {
		return true
	}
	plan, err := e.plan(ctx)
	return err == nil && errors.Is(failure, operation.ErrTimedOut) && len(plan.in(Failure)) == 0
}

// letStand comes before such a change is recorded as made. Every later update would otherwise fail in the same wait.
func (e *Env) letStand(ctx context.Context) error {
	e.Op.FailureNote = "The change itself is made, and the fault lies in the cluster's objects. " +
		"The next `pulumi up` only warns of it, so that the program's other resources can mend it."
	e.Boot.RemoveShortcuts(ctx)
	return e.Op.Store.Update(func(r *home.Record) { r.Unusable = true })
}
