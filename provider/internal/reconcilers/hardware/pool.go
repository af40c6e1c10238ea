package hardware

import (
	"context"
	"errors"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

func poolEdits(s *spec.Spec, c *observe.Cluster) (plan reconcile.Plan) {
	need := reconcile.Live
	if c.Machines.Volumes() == nil {
		need = reconcile.Replace
	}
	for name, value := range (options.Values{options.Cpus: s.Pool.CPUs, options.Memory: s.Pool.Memory}) {
		if slices.Contains(s.Pool.Resized, name) || s.IsUnknown(name) {
			plan = append(plan, reconcile.Change{Input: name, Edit: true, Needs: need, Check: checkValue(c, name, value, nil)})
		}
	}
	if record := c.Record.Pools[s.Pool.Name]; record != nil && record.Resizing {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: resizeIdle}, reconcile.Change{Phase: reconcile.Running, Apply: resizeInTurn})
	}
	return plan
}

// resizeIdle comes before the nodes that are down start, since the size that an interrupted resize gave them may be too small.
func resizeIdle(ctx context.Context, e *reconcile.Env) error {
	return resize(ctx, e, slices.DeleteFunc(e.Spec.Nodes(e.Op.Cluster), func(n config.Node) bool { return e.Op.Cluster.MachineTrouble(n) == "" }))
}

// resizeInTurn takes one node after another. One that fails gets its old size back.
func resizeInTurn(ctx context.Context, e *reconcile.Env) error {
	oldSize := e.Op.Store.Note(func(r *home.Record) {
		pool, was := r.Pools[e.Spec.Pool.Name], e.Spec.Pool.Recorded
		pool.CPUs, pool.Memory, pool.LimitsCPUs = was.CPUs, was.Memory, was.LimitsCPUs
	})
	for _, n := range e.Spec.Nodes(e.Op.Cluster) {
		fit := step.All(
			func(ctx context.Context) error { return resize(ctx, e, []config.Node{n}) },
			step.On(e, remakeLost), e.Boot.Start, step.On([]config.Node{n}, e.Boot.AwaitUsable), step.On(e, dropSpares),
		)
		if err := fit(ctx); err != nil {
			return errors.Join(err, step.If(ctx.Err() == nil, e.Op.Reload, oldSize, step.On(e, putSparesBack), fit)(ctx))
		}
	}
	return e.Op.Store.Update(func(r *home.Record) { r.Pools[e.Spec.Pool.Name].Resizing = false })
}
