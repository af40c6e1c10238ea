package hardware

import (
	"context"
	"errors"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Pool resizes the nodes of a pool, one at a time and while the cluster runs.
type Pool struct{ Spec *spec.Pool }

// Plan is part of reconcile.Reconciler.
func (p Pool) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	plan := p.edits(c)
	if c.Machines.Volumes() == nil {
		return plan, nil
	}
	plan = append(plan, upkeep(p.Spec.Target)...)
	if lacksContainers(c, p.Spec.Nodes(c)) {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Live, Apply: p.recreateLost})
	}
	return plan, nil
}

func (p Pool) recreateLost(ctx context.Context, e *reconcile.Env) error {
	return recreate(ctx, e.Op, lost(e.Op.Cluster, p.Spec.Nodes(e.Op.Cluster)), nil)
}

func resizePoolNodes(ctx context.Context, h *operation.Handle, nodes []config.Node) error {
	unfit, err := limitInPlace(ctx, h.Cluster, nodes)
	if err != nil {
		return err
	}
	return recreate(ctx, h, unfit, nil)
}

func (p Pool) edits(c *observe.Cluster) (plan reconcile.Plan) {
	s := p.Spec
	need := reconcile.Live
	if c.Machines.Volumes() == nil {
		need = reconcile.Replace
	}
	for name, value := range (options.Values{options.Cpus: s.CPUs, options.Memory: s.Memory}) {
		if slices.Contains(s.Resized, name) || s.Unknown[name] {
			plan = append(plan, reconcile.Change{Input: name, Edit: true, Needs: need, Check: checkValue(c, name, value, nil)})
		}
	}
	if record := c.Record.Pools[s.Name]; record != nil && record.Resizing {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: p.resizeIdle}, reconcile.Change{Phase: reconcile.Running, Apply: p.resizeInTurn})
	}
	return plan
}

// resizeIdle comes before the nodes that are down start, since the size that an interrupted resize gave them may be too small.
func (p Pool) resizeIdle(ctx context.Context, e *reconcile.Env) error {
	return resizePoolNodes(ctx, e.Op, slices.DeleteFunc(p.Spec.Nodes(e.Op.Cluster), func(n config.Node) bool { return e.Op.Cluster.MachineTrouble(n) == "" }))
}

// resizeInTurn takes one node after another. One that fails gets its old size back.
func (p Pool) resizeInTurn(ctx context.Context, e *reconcile.Env) error {
	oldSize := e.Op.Store.Note(func(r *home.Record) {
		pool, was := r.Pools[p.Spec.Name], p.Spec.Recorded
		pool.CPUs, pool.Memory, pool.LimitsCPUs = was.CPUs, was.Memory, was.LimitsCPUs
	})
	for _, n := range p.Spec.Nodes(e.Op.Cluster) {
		fit := step.All(
			func(ctx context.Context) error { return resizePoolNodes(ctx, e.Op, []config.Node{n}) },
			step.On(e, p.recreateLost),
			func(ctx context.Context) error { return e.Boot.StartNodes(ctx, p.Spec.Nodes(e.Op.Cluster)) },
			step.On([]config.Node{n}, e.Boot.AwaitUsable), step.On(e, dropSpares),
		)
		if err := fit(ctx); err != nil {
			return errors.Join(err, step.If(ctx.Err() == nil, e.Op.Reload, oldSize, step.On(e, putSparesBack), fit)(ctx))
		}
	}
	return e.Op.Store.Update(func(r *home.Record) { r.Pools[p.Spec.Name].Resizing = false })
}
