package machinespec

import (
	"context"
	"errors"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/step"
)

func poolEdits(s *spec.Spec, c *observe.Cluster) (plan reconcile.Plan) {
	pool, was, need := s.Pool, s.Pool.Was, reconcile.Live
	if c.Machines.Volumes() == nil {
		need = reconcile.Replace
	}
	add := func(name string, value options.Value, differs bool) {
		if differs || s.Open(name) {
			plan = append(plan, reconcile.Change{Input: name, Edit: true, Needs: need, Check: checkValue(c, name, value, nil)})
		}
	}
	add(options.Cpus, pool.CPUs, was != nil && (was.CPUs != pool.Size.CPUs || c.Machines.Traits().IgnoresCPUs && was.LimitsCPUs != s.LimitsCPUs))
	add(options.Memory, pool.Memory, was != nil && was.Memory != pool.Size.Memory)
	if need == reconcile.Replace || len(plan) == 0 && !s.Interrupted {
		return plan
	}
	return append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: resizeIdle}, reconcile.Change{Phase: reconcile.Running, Apply: resizeInTurn})
}

// resizeIdle comes before the nodes that are down start, since the size that an interrupted resize gave them may be too small.
func resizeIdle(ctx context.Context, e *reconcile.Env) error {
	return resize(ctx, e, slices.DeleteFunc(e.Spec.Nodes(e.Cluster), func(n config.Node) bool { return e.MachineTrouble(n) == "" }))
}

// resizeInTurn takes one node after another. One that fails gets its old size back.
func resizeInTurn(ctx context.Context, e *reconcile.Env) error {
	oldSize := e.Store.Note(func(r *home.Record) {
		pool, was := r.Pools[e.Spec.Pool.Name], e.Spec.Pool.Was
		pool.CPUs, pool.Memory, pool.LimitsCPUs = was.CPUs, was.Memory, was.LimitsCPUs
	})
	for _, n := range e.Spec.Nodes(e.Cluster) {
		fit := step.All(
			func(ctx context.Context) error { return resize(ctx, e, []config.Node{n}) },
			step.On(e, remakeLost), e.Boot.Start, step.On([]config.Node{n}, e.Boot.AwaitUsable), step.On(e, dropSpares),
		)
		if err := fit(ctx); err != nil {
			return errors.Join(err, step.If(ctx.Err() == nil, e.Reload, oldSize, step.On(e, putSparesBack), fit)(ctx))
		}
	}
	return nil
}
