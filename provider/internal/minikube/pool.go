package minikube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

const labelDomain = "minikube.pulumi.com"

// PoolLabel is on every node of a pool, with the pool's name.
const PoolLabel = labelDomain + "/pool"

// Taint keeps pods that don't tolerate it off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Pool is a named group of worker nodes.
type Pool struct {
	Name   string
	Count  int
	Labels map[string]string
	Taints []Taint
	// CPUs and Memory are nil for the cluster's own.
	CPUs, Memory options.Value
}

type poolRecord struct {
	Owner   string `json:"owner"`
	Tracked bool   `json:"tracked"`
	// Nodes may name some that are no longer in the profile.
	Nodes  []string          `json:"nodes,omitempty"`
	CPUs   int               `json:"cpus"`
	Memory int               `json:"memory"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
	// Retired labels and taints were ours, and may still be on a node.
	RetiredLabels []string `json:"retiredLabels,omitempty"`
	RetiredTaints []Taint  `json:"retiredTaints,omitempty"`
}

// Pool returns a pool as it is, or nil.
func (c *Cluster) Pool(name string) *Pool {
	record := c.record.Pools[name]
	if record == nil || c.Presence != Present {
		return nil
	}
	pool := &Pool{Name: name, Count: len(c.nodesOf(name)), Labels: record.Labels, Taints: record.Taints}
	if record.CPUs != c.profile.CPUs {
		pool.CPUs = sizeValue(record.CPUs, "")
	}
	if record.Memory != c.profile.Memory {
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

func (c *Cluster) sizeOf(pool Pool) nodeSize {
	size := nodeSize{CPUs: c.profile.CPUs, Memory: c.profile.Memory}
	if pool.CPUs != nil {
		size.CPUs = pool.CPUs.Int()
	}
	if pool.Memory != nil {
		size.Memory = pool.Memory.Int()
	}
	return size
}

// Resized reports whether the pool asks for other CPUs, or other memory, than its nodes have.
func (c *Cluster) Resized(pool Pool) (cpus, memory bool) {
	record, size := c.record.Pools[pool.Name], c.sizeOf(pool)
	return record != nil && record.CPUs != size.CPUs, record != nil && record.Memory != size.Memory
}

// PoolDrift says how a pool departs from its inputs, or "". A stopped cluster shows none.
func (c *Cluster) PoolDrift(pool Pool) string {
	record, nodes := c.record.Pools[pool.Name], c.nodesOf(pool.Name)
	switch {
	case c.Status == Stopped:
		return ""
	case record == nil || !record.Tracked || len(record.RetiredLabels)+len(record.RetiredTaints) > 0 ||
		slices.Contains(record.Nodes, c.record.Draining) || slices.Contains(record.Nodes, c.record.Joining):
		return "an earlier operation did not finish"
	case len(nodes) != pool.Count:
		return fmt.Sprintf("it has %d nodes", len(nodes))
	case c.machineTrouble(nodes) != "":
		return c.machineTrouble(nodes)
	}
	for _, n := range nodes {
		if trouble := c.nodeTrouble(n); trouble != "" {
			return trouble
		}
		if node := c.kubeNodes[c.machineName(n)]; record.mark(node.DeepCopy(), pool.Name) {
			return fmt.Sprintf("the node %s lacks a label or a taint", node.Name)
		}
	}
	return ""
}

// CheckPool fails when the cluster can't carry the pool.
func (e *Engine) CheckPool(c *Cluster, pool Pool) error {
	if !hasKubernetes(c.profile) {
		return fmt.Errorf("the cluster %q has no Kubernetes, so it can't have a pool", c.Name)
	}
	if err := e.checkRoomForNodes(c); err != nil {
		return fmt.Errorf("the cluster %q can't carry more nodes: %w", c.Name, err)
	}
	if total := len(c.profile.Nodes) - len(c.nodesOf(pool.Name)) + pool.Count; total > options.MaxNodes {
		return fmt.Errorf("nodeCount: the cluster would have %d nodes; the limit is %d", total, options.MaxNodes)
	}
	if size := c.sizeOf(pool); !c.inContainers() && (size.CPUs == 0 || size.Memory == 0) {
		return errors.New(`"no-limit" needs the docker or podman driver; give the pool's cpus and memory as amounts`)
	}
	return nil
}

// CheckPoolOn is CheckPool for a cluster that is yet to be made from the inputs.
func (e *Engine) CheckPoolOn(cluster *options.Parsed) error {
	get := func(name string) options.Value { return e.Library.Known(cluster, name) }
	if get("noKubernetes").Bool() {
		return errors.New("the cluster has no Kubernetes, so it can't have a pool")
	}
	if limits := options.SingleNodeLimits(get); len(limits) > 0 {
		return fmt.Errorf("the cluster can't carry more nodes: its %s %s", limits[0].Property, limits[0].Reason)
	}
	onVM := get("driver") != nil && !driver.IsKIC(get("driver").String())
	if get("cni").String() == "auto" && !cluster.Unknown["nodes"] && cluster.Values.NodeCount() == 1 && (get("containerRuntime").String() == "docker" || onVM) {
		return errors.New(`the cluster can't carry more nodes: minikube would give it the bridge CNI; set its cni to "kindnet"`)
	}
	return nil
}

// ApplyPool creates a pool, or brings it from any state to its inputs.
func (e *Engine) ApplyPool(ctx context.Context, ref Ref, pool Pool, create bool, request Request) (*Cluster, error) {
	return e.operate(ctx, "pool", ref, request, func(op *operation) error {
		if err := op.open(ctx); err != nil {
			return err
		}
		if err := e.CheckPool(op.c, pool); err != nil {
			return err
		}
		if err := op.declarePool(pool, create); err != nil {
			return err
		}
		if op.c.Status == Stopped {
			if len(op.c.nodesOf(pool.Name)) != pool.Count {
				op.warning("The cluster is stopped, so the pool gets its count of nodes when the cluster next starts")
			}
			op.c.record.Pools[pool.Name].Tracked = true
			return op.saveRecord()
		}
		err := op.convergePool(ctx, pool)
		if record := op.c.record.Pools[pool.Name]; ctx.Err() == nil && record != nil {
			record.Tracked = true
			if err == nil {
				record.RetiredLabels, record.RetiredTaints = nil, nil
			}
			err = cmp.Or(err, op.saveRecord())
		}
		return err
	})
}

func (op *operation) declarePool(pool Pool, create bool) error {
	c, size := op.c, op.c.sizeOf(pool)
	record := c.record.Pools[pool.Name]
	if record != nil && create && (record.Tracked || record.Owner != digest(op.Owner)) {
		return fmt.Errorf("%w: the cluster %q has a pool %q. Choose another name, import %[2]s/%[3]s, "+
			"or, if this resource replaces it, set the resource option deleteBeforeReplace", ErrTaken, c.Name, pool.Name)
	}
	if record == nil {
		record = &poolRecord{Owner: digest(op.Owner)}
	}
	var members []string
	for _, n := range c.nodesOf(pool.Name) {
		members = append(members, c.machineName(n))
	}
	record.Nodes = members
	for key := range record.Labels {
		if _, kept := pool.Labels[key]; !kept {
			record.RetiredLabels = append(record.RetiredLabels, key)
		}
	}
	for _, taint := range record.Taints {
		if !slices.Contains(pool.Taints, taint) {
			record.RetiredTaints = append(record.RetiredTaints, taint)
		}
	}
	record.CPUs, record.Memory, record.Labels, record.Taints = size.CPUs, size.Memory, pool.Labels, pool.Taints
	if c.record.Pools == nil {
		c.record.Pools = map[string]*poolRecord{}
	}
	c.record.Pools[pool.Name] = record
	return op.saveRecord()
}

func (op *operation) convergePool(ctx context.Context, pool Pool) error {
	if err := op.dropLostNodes(ctx, op.c.nodesOf(pool.Name)); err != nil {
		return err
	}
	if err := cmp.Or(op.unpause(ctx), op.awaitAPI(ctx)); err != nil {
		return err
	}
	for _, n := range op.c.nodesOf(pool.Name) {
		if op.c.machines[op.c.machineName(n)] == machineRunning {
			continue
		}
		j := job{Kind: jobStartNode, Args: op.c.record.StartArgs, Node: &n, Protect: true}
		if err := op.borrowProfile(ctx, func() error { return op.runStart(ctx, j, nil) }); err != nil {
			return err
		}
	}
	if err := op.repairNodes(ctx, op.c.nodesOf(pool.Name)); err != nil {
		return err
	}
	if err := op.resize(ctx, pool.Name, pool.Count); err != nil {
		return err
	}
	if err := op.restoreProvisioner(ctx); err != nil {
		return err
	}
	return op.awaitUsable(ctx, op.c, op.c.nodesOf(pool.Name))
}

// DeletePool drains and removes a pool's nodes. A cluster that is gone has none.
func (e *Engine) DeletePool(ctx context.Context, ref Ref, name string, request Request) error {
	if name == "" || ref.ID == "" {
		return errors.New("without a name and a clusterId there is no telling which nodes are the pool's")
	}
	_, err := e.operate(ctx, "pool-delete", ref, request, func(op *operation) error {
		if op.c.Presence != Present {
			return nil
		}
		if err := op.open(ctx); err != nil {
			return err
		}
		nodes := op.c.nodesOf(name)
		if len(nodes) > 0 && op.c.FirstNodeRuns() && op.c.Status != Paused {
			if err := op.awaitAPI(ctx); err != nil {
				return err
			}
		}
		for _, n := range slices.Backward(nodes) {
			if err := op.removeNode(ctx, n); err != nil {
				return err
			}
		}
		delete(op.c.record.Pools, name)
		return cmp.Or(op.saveRecord(), op.restoreProvisioner(ctx))
	})
	return err
}
