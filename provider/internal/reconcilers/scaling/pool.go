package scaling

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Pool adds and removes the nodes of a pool, one at a time, and gives them its labels and taints.
type Pool struct{ Spec *spec.Pool }

// Plan is part of reconcile.Reconciler.
func (r Pool) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	s := r.Spec
	members := nodeGroup{nodes: s.Nodes, pool: s.Name, size: &s.Size, labels: &s.LabelsAndTaints}
	plan := []reconcile.Change{{BeforeKubelet: prepareFurtherNode}}
	plan = append(plan, members.planRepairs(c)...)

	grows := s.FormerName == "" || s.Count > len(s.Nodes(c))
	if grows || !s.Preview {
		// This refusal counts for a replacement too, since that would delete the pool first.
		plan = append(plan, reconcile.Change{Refusal: checkPool(s, c), RefusesReplacement: true})
	}

	scale := func(ctx context.Context, e *reconcile.Env) error { return members.scaleTo(ctx, e, s.Count) }
	plan = append(plan,
		reconcile.Change{Phase: reconcile.Host, Apply: r.stageRecord},
		reconcile.Change{Input: "nodeCount", Drift: r.drift(c), Phase: reconcile.Running, Apply: scale},
		reconcile.Change{Phase: reconcile.Commit, Apply: r.commitRecord},
		reconcile.Change{Phase: reconcile.Failure, Apply: r.trackAfterFailure},
	)
	return append(plan, r.planEdits(c)...), nil
}

// planEdits reports each input that differs from what the pool has. The other changes of the plan apply them.
func (r Pool) planEdits(c *observe.Cluster) []reconcile.Change {
	s := r.Spec
	var recorded home.LabelsAndTaints
	if s.Recorded != nil {
		recorded = s.Recorded.LabelsAndTaints
	}
	differs := map[string]bool{
		"name":      s.Name != s.CurrentName || s.Name != s.FormerName,
		"nodeCount": len(s.Nodes(c)) != s.Count,
		"labels":    !maps.Equal(recorded.Labels, s.Labels),
		"taints":    !slices.Equal(recorded.Taints, s.Taints),
	}

	var plan []reconcile.Change
	for input, edited := range differs {
		if edited || s.Unknown[input] {
			plan = append(plan, reconcile.Change{Input: input, Edit: true, Needs: reconcile.Live})
		}
	}
	return plan
}

// drift says how the pool's nodes differ from its spec, or returns "".
func (r Pool) drift(c *observe.Cluster) string {
	s := r.Spec
	if poolIsUnfinished(s.Recorded, c.Record) {
		return "an earlier operation did not finish"
	}
	nodes := s.Nodes(c)
	if len(nodes) != s.Count {
		return fmt.Sprintf("it has %d nodes", len(nodes))
	}
	if problem := c.MachineProblem(nodes...); problem != "" {
		return problem
	}

	for _, n := range nodes {
		if problem := c.NodeProblem(n); problem != "" {
			return problem
		}
		copied := c.Health.Nodes[c.Machine(n)].DeepCopy()
		if setLabelsAndTaints(copied, s.CurrentName, s.LabelsAndTaints, s.Recorded.LabelsAndTaints) {
			return fmt.Sprintf("the node %s lacks a label or a taint", c.Machine(n))
		}
	}
	return ""
}

// poolIsUnfinished reports whether the records show that work on the pool was interrupted. pool may be nil.
func poolIsUnfinished(pool *home.PoolRecord, cluster *home.Record) bool {
	if pool == nil || !pool.Tracked || pool.Resizing || pool.Relabeling {
		return true
	}
	return slices.ContainsFunc(pool.Nodes, func(machine string) bool {
		return slices.Contains(cluster.Joining, machine) || machine == cluster.Draining
	})
}

// stageRecord writes the pool's spec into its record, and leaves the nodes as they are. The nodes of a renamed pool get
// the new name later, along with their other labels.
func (r Pool) stageRecord(_ context.Context, e *reconcile.Env) error {
	s := r.Spec
	c := e.Op.Cluster
	nodes := c.MachineNames(s.Nodes(c))
	if !s.Running && len(nodes) != s.Count {
		c.Log.Warning("The cluster is stopped, so the pool gets its count of nodes when the cluster next starts")
	}

	pool := home.PoolRecord{Owner: s.Owner}
	if s.Recorded != nil {
		pool = *s.Recorded
	}
	if s.CurrentName != s.Name {
		pool.FormerName = s.FormerName
		pool.Owner = s.Owner
	}
	pool.Nodes = nodes

	// The record keeps the earlier labels and taints too, until they are off every node.
	pool.LabelsAndTaints = s.MergedOver(pool.LabelsAndTaints)
	pool.Relabeling = !pool.Equal(s.LabelsAndTaints)

	hasContainers := len(nodes) > 0 && c.HasContainerNodes()
	if len(s.Resized) > 0 && hasContainers {
		pool.Resizing = true
	}
	pool.CPUs = s.Size.CPUs
	pool.Memory = s.Size.Memory
	pool.LimitsCPUs = s.LimitsCPUs

	return e.Op.Store.Update(func(record *home.Record) {
		if record.Pools == nil {
			record.Pools = map[string]*home.PoolRecord{}
		}
		delete(record.Pools, s.CurrentName)
		record.Pools[s.Name] = &pool
	})
}

// commitRecord records that the pool is in a stack's state, and that its nodes have their labels and taints. In a
// stopped cluster the nodes don't have those yet, so the first update after its start applies them.
func (r Pool) commitRecord(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(record *home.Record) {
		pool := record.Pools[r.Spec.Name]
		pool.Tracked = true
		if r.Spec.Running {
			pool.LabelsAndTaints = r.Spec.LabelsAndTaints
			pool.Relabeling = false
		}
	})
}

// trackAfterFailure records that the pool is in a stack's state, where a failed create leaves it too.
func (r Pool) trackAfterFailure(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(record *home.Record) {
		if pool := record.Pools[r.Spec.Name]; pool != nil {
			pool.Tracked = true
		}
	})
}
