package scaling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Pool adds and removes the nodes of a pool, one at a time, and gives them its labels and taints.
type Pool struct{ Spec *spec.Pool }

// Plan is part of reconcile.Reconciler.
func (p Pool) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	s := p.Spec
	members := group{nodes: s.Nodes, pool: s.Name, size: &s.Size, labels: &s.LabelsAndTaints}
	plan := append([]reconcile.Change{{BeforeKubelet: prepare}}, members.planRepairs(c)...)

	grows := s.FormerName == "" || s.Count > len(s.Nodes(c))
	if grows || !s.Preview {
		// This refusal counts for a replacement too, since that would delete the pool first.
		plan = append(plan, reconcile.Change{Refusal: checkPool(s, c), RefusesReplacement: true})
	}
	return append(plan, p.planCount(c, members)...), nil
}

func (p Pool) planCount(c *observe.Cluster, members group) []reconcile.Change {
	pool := p.Spec
	has := len(pool.Nodes(c))
	was := *cmp.Or(pool.Recorded, &home.PoolRecord{})
	plan := []reconcile.Change{
		{Phase: reconcile.Host, Apply: p.declare},
		{Input: "nodeCount", Drift: poolDrift(pool, c), Phase: reconcile.Running, Apply: members.scale(pool.Count)},
		{Phase: reconcile.Commit, Apply: p.commitPool},
		{Phase: reconcile.Failure, Apply: func(_ context.Context, e *reconcile.Env) error {
			return e.Op.Store.Update(func(r *home.Record) {
				if record := r.Pools[pool.Name]; record != nil {
					record.Tracked = true
				}
			})
		}},
	}
	for name, differs := range map[string]bool{
		"name": pool.Name != pool.CurrentName || pool.Name != pool.FormerName, "nodeCount": has != pool.Count,
		"labels": !maps.Equal(was.Labels, pool.Labels), "taints": !slices.Equal(was.Taints, pool.Taints),
	} {
		if differs || pool.Unknown[name] {
			plan = append(plan, reconcile.Change{Input: name, Edit: true, Needs: reconcile.Live})
		}
	}
	return plan
}

func poolDrift(s *spec.Pool, c *observe.Cluster) string {
	was, nodes := s.Recorded, s.Nodes(c)
	switch {
	case was == nil || !was.Tracked || was.Resizing || was.Relabeling ||
		len(set.Without(was.Nodes, append(slices.Clone(c.Record.Joining), c.Record.Draining)...)) < len(was.Nodes):
		return "an earlier operation did not finish"
	case len(nodes) != s.Count:
		return fmt.Sprintf("it has %d nodes", len(nodes))
	case c.MachineTrouble(nodes...) != "":
		return c.MachineTrouble(nodes...)
	}
	for _, n := range nodes {
		if trouble := c.NodeTrouble(n); trouble != "" {
			return trouble
		} else if mark(c.Health.Nodes[c.Machine(n)].DeepCopy(), s.CurrentName, s.LabelsAndTaints, was.LabelsAndTaints) {
			return fmt.Sprintf("the node %s lacks a label or a taint", c.Machine(n))
		}
	}
	return ""
}

// checkPool fails when the cluster can't carry the pool, or another has its name.
func checkPool(pool *spec.Pool, c *observe.Cluster) error {
	if !c.HasKubernetes() {
		return fmt.Errorf("the cluster %q has no Kubernetes, so it can't have a pool", c.Name)
	}
	if err := checkRoom(c, stored(c)); err != nil {
		return fmt.Errorf("the cluster %q can't carry more nodes: %w", c.Name, err)
	}
	if total := len(c.Nodes) - len(pool.Nodes(c)) + pool.Count; total > options.MaxNodes {
		return fmt.Errorf("nodeCount: the cluster would have %d nodes; the limit is %d", total, options.MaxNodes)
	}
	if !c.Machines.Traits().Unlimited && (pool.Size.CPUs == 0 || pool.Size.Memory == 0) {
		return errors.New(`"no-limit" needs the docker or podman driver; give the pool's cpus and memory as amounts`)
	}
	switch holder := c.Record.Pools[pool.Name]; {
	case holder == nil || pool.Preview:
	case pool.CurrentName != pool.Name:
		return fmt.Errorf("%w: the cluster %q has a pool %q; choose another name", machines.ErrTaken, c.Name, pool.Name)
	case pool.FormerName == "" && (holder.Tracked || holder.Owner != pool.Owner):
		return fmt.Errorf("%w: the cluster %q has a pool %q. Choose another name, import %[2]s/%[3]s, "+
			"or, if this resource replaces it, set the resource option deleteBeforeReplace", machines.ErrTaken, c.Name, pool.Name)
	}
	return nil
}

// CheckPoolOn refuses a cluster, yet to be made from the inputs, that can't carry a pool.
func CheckPoolOn(library *options.Library, cluster *options.Parsed) error {
	get := func(name string) options.Value { return library.Known(cluster, name) }
	if get(options.NoKubernetes).Bool() {
		return errors.New("the cluster has no Kubernetes, so it can't have a pool")
	}
	if limits := rules.SingleNodeLimits(get); len(limits) > 0 {
		return fmt.Errorf("the cluster can't carry more nodes: its %s %s", limits[0].Property, limits[0].Reason)
	}
	onVM := get(options.Driver) != nil && !driver.IsKIC(get(options.Driver).String())
	if get(options.Cni).String() == "auto" && !cluster.Unknown[options.Nodes] && cluster.Values.NodeCount() == 1 && (get(options.ContainerRuntime).String() == "docker" || onVM) {
		return errors.New(`the cluster can't carry more nodes: minikube would give it the bridge CNI; set its cni to "kindnet"`)
	}
	return nil
}

// declare leaves the nodes as they are. A renamed pool's get the new name with their other labels.
func (p Pool) declare(_ context.Context, e *reconcile.Env) error {
	pool, nodes := p.Spec, e.Op.Cluster.MachineNames(p.Spec.Nodes(e.Op.Cluster))
	if !p.Spec.Running && len(nodes) != pool.Count {
		e.Op.Cluster.Log.Warning("The cluster is stopped, so the pool gets its count of nodes when the cluster next starts")
	}
	record := *cmp.Or(pool.Recorded, &home.PoolRecord{Owner: pool.Owner})
	if pool.CurrentName != pool.Name {
		record.FormerName, record.Owner = pool.FormerName, pool.Owner
	}
	record.Nodes, record.LabelsAndTaints = nodes, pool.MergedOver(record.LabelsAndTaints)
	record.Relabeling = !record.Equal(pool.LabelsAndTaints)
	record.Resizing = record.Resizing || len(pool.Resized) > 0 && len(nodes) > 0 && e.Op.Cluster.Machines.Volumes() != nil
	record.CPUs, record.Memory, record.LimitsCPUs = pool.Size.CPUs, pool.Size.Memory, p.Spec.LimitsCPUs
	return e.Op.Store.Update(func(r *home.Record) {
		r.Pools = maps.Collect(maps.All(r.Pools))
		delete(r.Pools, pool.CurrentName)
		r.Pools[pool.Name] = &record
	})
}

// commitPool leaves the work on a stopped cluster's nodes to the first update after its start.
func (p Pool) commitPool(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(r *home.Record) {
		record := r.Pools[p.Spec.Name]
		if record.Tracked = true; p.Spec.Running {
			record.LabelsAndTaints, record.Relabeling = p.Spec.LabelsAndTaints, false
		}
	})
}

// RemovePool drains and removes a pool's nodes, whatever state the cluster is in.
func RemovePool(ctx context.Context, h *operation.Handle, name string) error {
	nodes := h.Cluster.NodesOf(name)
	servesAPI := h.Cluster.FirstNodeRuns() && h.Cluster.Status != observe.Paused && !slices.Contains(h.Cluster.Record.Unstarted, h.Cluster.Name)
	err := step.If(len(nodes) > 0 && servesAPI, h.AwaitAPI)(ctx)
	for i := len(nodes) - 1; i >= 0 && err == nil; i-- {
		err = remove(ctx, h, nodes[i])
	}
	return step.Run(ctx, step.Result(err), h.Store.Note(func(r *home.Record) { delete(r.Pools, name) }), step.On(h, forgetDeparted))
}

// Describe returns the inputs of a pool as it is, or nil.
func Describe(c *observe.Cluster, name string) *spec.PoolInputs {
	record := c.Record.Pools[name]
	if record == nil || !c.HasData() {
		return nil
	}
	pool := &spec.PoolInputs{Name: name, Count: len(c.NodesOf(name)), LabelsAndTaints: record.LabelsAndTaints}
	if record.CPUs != c.CPUs || c.Machines.Traits().IgnoresCPUs && record.LimitsCPUs && !c.Record.LimitsCPUs {
		pool.CPUs = sizeValue(record.CPUs, "")
	}
	if record.Memory != c.Memory {
		pool.Memory = sizeValue(record.Memory, "mb")
	}
	return pool
}

func sizeValue(amount int, unit string) options.Value {
	if amount == 0 {
		return options.Value{"no-limit"}
	}
	return options.Value{fmt.Sprint(amount, unit)}
}
