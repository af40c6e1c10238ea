package hardware

import (
	"context"
	"errors"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Pool resizes the nodes of a pool, one at a time and while the cluster runs.
type Pool struct{ Spec *spec.Pool }

// Plan is part of reconcile.Reconciler.
func (r Pool) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	plan := r.planEdits(c)
	if record := c.Record.Pools[r.Spec.Name]; record != nil && record.Resizing {
		plan = append(plan,
			reconcile.Change{Phase: reconcile.Stopped, Apply: r.resizeStoppedNodes},
			reconcile.Change{Phase: reconcile.Running, Apply: r.resizeOneByOne},
		)
	}
	if !c.HasContainerNodes() {
		return plan, nil
	}

	plan = append(plan, planUpkeep(r.Spec.Target)...)
	if lacksContainers(c, r.Spec.Nodes(c)) {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Live, Apply: r.recreateLost})
	}
	return plan, nil
}

// planEdits reports the edits of cpus and memory. scaling.Pool writes the new size into the pool's record.
func (r Pool) planEdits(c *observe.Cluster) reconcile.Plan {
	needs := reconcile.Live
	if !c.HasContainerNodes() {
		needs = reconcile.Replace
	}

	var plan reconcile.Plan
	size := options.Values{options.Cpus: r.Spec.CPUs, options.Memory: r.Spec.Memory}
	for name, value := range size {
		if slices.Contains(r.Spec.Resized, name) || r.Spec.Unknown[name] {
			check := func(ctx context.Context) error { return checkInput(ctx, c, name, value, nil) }
			plan = append(plan, reconcile.Change{Input: name, Edit: true, Needs: needs, Check: check})
		}
	}
	return plan
}

func (r Pool) recreateLost(ctx context.Context, e *reconcile.Env) error {
	lost := withoutContainer(e.Op.Cluster, r.Spec.Nodes(e.Op.Cluster))
	return recreateContainers(ctx, e.Op, lost, nil)
}

// resizeStoppedNodes resizes the nodes that are down before they start. An interrupted resize may have given them a
// size that is too small for a start.
func (r Pool) resizeStoppedNodes(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	runs := func(n config.Node) bool { return c.MachineProblem(n) == "" }
	return resizePoolNodes(ctx, e.Op, slices.DeleteFunc(r.Spec.Nodes(c), runs))
}

// resizeOneByOne resizes each node once the one before it is usable again. A node that fails gets its old size back.
func (r Pool) resizeOneByOne(ctx context.Context, e *reconcile.Env) error {
	for _, n := range r.Spec.Nodes(e.Op.Cluster) {
		err := r.resizeNode(ctx, e, n)
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return err
		}
		undoErr := r.undoResize(ctx, e, n)
		return errors.Join(err, undoErr)
	}
	return e.Op.Store.Update(func(record *home.Record) { record.Pools[r.Spec.Name].Resizing = false })
}

// resizeNode gives a node the size that the pool's record has, and waits until the node is usable.
func (r Pool) resizeNode(ctx context.Context, e *reconcile.Env, n config.Node) error {
	if err := resizePoolNodes(ctx, e.Op, []config.Node{n}); err != nil {
		return err
	}
	if err := r.recreateLost(ctx, e); err != nil {
		return err
	}
	if err := e.Boot.StartNodes(ctx, r.Spec.Nodes(e.Op.Cluster)); err != nil {
		return err
	}
	if err := e.Boot.AwaitUsable(ctx, []config.Node{n}); err != nil {
		return err
	}
	return dropSpares(ctx, e.Op)
}

// undoResize gives the pool's record, and then the node, the size from before this run.
func (r Pool) undoResize(ctx context.Context, e *reconcile.Env, n config.Node) error {
	if err := e.Op.Reload(ctx); err != nil {
		return err
	}
	err := e.Op.Store.Update(func(record *home.Record) {
		pool := record.Pools[r.Spec.Name]
		pool.CPUs = r.Spec.Recorded.CPUs
		pool.Memory = r.Spec.Recorded.Memory
		pool.LimitsCPUs = r.Spec.Recorded.LimitsCPUs
	})
	if err != nil {
		return err
	}
	if err := restoreSpares(ctx, e.Op); err != nil {
		return err
	}
	return r.resizeNode(ctx, e, n)
}

// resizePoolNodes gives the nodes their size, in a new container where the present one can't take it.
func resizePoolNodes(ctx context.Context, h *operation.Handle, nodes []config.Node) error {
	needNew, err := resizeInPlace(ctx, h.Cluster, nodes)
	if err != nil {
		return err
	}
	return recreateContainers(ctx, h, needNew, nil)
}
