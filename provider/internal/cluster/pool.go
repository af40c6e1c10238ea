package cluster

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Pool is a named group of worker nodes.
type Pool struct {
	Name string
	// Formerly is the name in the stack's state, or "" for a new pool.
	Formerly string
	Count    int
	Labels   map[string]string
	Taints   []home.Taint
	// CPUs and Memory are nil for the cluster's own.
	CPUs, Memory options.Value
}

// Pool returns a pool as it is, or nil.
func (c *Cluster) Pool(name string) *Pool {
	record := c.Record.Pools[name]
	if record == nil || !c.Whole() {
		return nil
	}
	pool := &Pool{Name: name, Count: len(c.nodesOf(name)), Labels: record.Labels, Taints: record.Taints}
	if record.CPUs != c.Config.CPUs || c.machines.Traits().IgnoresCPUs && record.LimitsCPUs && !c.Record.LimitsCPUs {
		pool.CPUs = sizeValue(record.CPUs, "")
	}
	if record.Memory != c.Config.Memory {
		pool.Memory = sizeValue(record.Memory, "mb")
	}
	return pool
}

// PoolName returns the present name of the pool that a resource knows by that one. They differ after a rename that was cut short.
func (c *Cluster) PoolName(known, owner string) string {
	for name, record := range c.Record.Pools {
		if record.Formerly == known && record.Owner == home.Digest(owner) && c.Record.Pools[known] == nil {
			return name
		}
	}
	return known
}

func sizeValue(amount int, unit string) options.Value {
	if amount == 0 {
		return options.Value{"no-limit"}
	}
	return options.Value{fmt.Sprint(amount, unit)}
}

func (c *Cluster) sizeOf(pool Pool) job.Size {
	size := job.Size{CPUs: c.Config.CPUs, Memory: c.Config.Memory}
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
	record, size := c.Record.Pools[pool.Name], c.sizeOf(pool)
	if record == nil {
		return false, false
	}
	return record.CPUs != size.CPUs || c.machines.Traits().IgnoresCPUs && record.LimitsCPUs != c.limitsCPUs(pool), record.Memory != size.Memory
}

func (c *Cluster) limitsCPUs(pool Pool) bool { return pool.CPUs != nil || c.Record.LimitsCPUs }

// ResizesInPlace reports whether nodes take a new size with their data.
func (c *Cluster) ResizesInPlace() bool { return c.machines.Volumes() != nil }

// PoolDrift says how a pool departs from its inputs, or "". A stopped cluster shows none.
func (c *Cluster) PoolDrift(pool Pool) string {
	record, nodes := c.Record.Pools[pool.Name], c.nodesOf(pool.Name)
	switch {
	case c.Status == Stopped:
		return ""
	case record == nil || !record.Tracked || record.Resizing || len(record.RetiredLabels)+len(record.RetiredTaints) > 0 ||
		slices.Contains(record.Nodes, c.Record.Draining) || len(without(record.Nodes, c.Record.Joiners...)) < len(record.Nodes):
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
		if node := c.health.Nodes[c.Machine(n)]; !kube.IsMarked(node, pool.Name, record) {
			return fmt.Sprintf("the node %s lacks a label or a taint", node.Name)
		}
	}
	return ""
}

// CheckPool fails when the cluster can't carry the pool.
func (m *Manager) CheckPool(c *Cluster, pool Pool) error {
	if !c.HasKubernetes() {
		return fmt.Errorf("the cluster %q has no Kubernetes, so it can't have a pool", c.Name)
	}
	if err := m.checkRoomForNodes(c, nil); err != nil {
		return fmt.Errorf("the cluster %q can't carry more nodes: %w", c.Name, err)
	}
	if total := len(c.Config.Nodes) - len(c.nodesOf(pool.Name)) + pool.Count; total > options.MaxNodes {
		return fmt.Errorf("nodeCount: the cluster would have %d nodes; the limit is %d", total, options.MaxNodes)
	}
	if size := c.sizeOf(pool); !c.machines.Traits().Unlimited && (size.CPUs == 0 || size.Memory == 0) {
		return errors.New(`"no-limit" needs the docker or podman driver; give the pool's cpus and memory as amounts`)
	}
	return nil
}

// CheckPoolOn is CheckPool for a cluster that is yet to be made from the inputs.
func (m *Manager) CheckPoolOn(cluster *options.Parsed) error {
	get := func(name string) options.Value { return m.Library.Known(cluster, name) }
	if get(options.NoKubernetes).Bool() {
		return errors.New("the cluster has no Kubernetes, so it can't have a pool")
	}
	if limits := options.SingleNodeLimits(get); len(limits) > 0 {
		return fmt.Errorf("the cluster can't carry more nodes: its %s %s", limits[0].Property, limits[0].Reason)
	}
	onVM := get(options.Driver) != nil && !driver.IsKIC(get(options.Driver).String())
	if get(options.Cni).String() == "auto" && !cluster.Unknown[options.Nodes] && cluster.Values.NodeCount() == 1 && (get(options.ContainerRuntime).String() == "docker" || onVM) {
		return errors.New(`the cluster can't carry more nodes: minikube would give it the bridge CNI; set its cni to "kindnet"`)
	}
	return nil
}
