package spec

import (
	"cmp"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// Pool is a named group of worker nodes.
type Pool struct {
	Name string
	// FormerName is the name in the stack's state, or "" for a new pool.
	FormerName string
	Count    int
	home.LabelsAndTaints
	// CPUs and Memory are nil for the cluster's own.
	CPUs, Memory options.Value

	// The rest is resolved by ForPool.

	Size job.Size
	// Resized names the inputs that ask for another size than its nodes have.
	Resized []string
	// Owner is the digest of its resource.
	Owner string
	// CurrentName is the name that the pool has now, and Was its record, or nil.
	CurrentName string
	Recorded     *home.PoolRecord
}

// ForPool is for an operation on a pool. unknown names those of its inputs that are not known yet.
func ForPool(c *observe.Cluster, pool Pool, owner string, unknown map[string]bool) *Spec {
	s := AsItIs(c, c.Status)
	pool.Size, pool.CurrentName = job.Size{CPUs: c.CPUs, Memory: c.Memory}, PoolName(c, cmp.Or(pool.FormerName, pool.Name), owner)
	if pool.CPUs != nil {
		pool.Size.CPUs, s.LimitsCPUs = pool.CPUs.Int(), true
	}
	if pool.Memory != nil {
		pool.Size.Memory = pool.Memory.Int()
	}
	if pool.FormerName == "" || c.Record.Pools[pool.CurrentName] == nil {
		pool.CurrentName = pool.Name
	}
	pool.Recorded, pool.Owner = c.Record.Pools[pool.CurrentName], home.Digest(owner)
	if was := pool.Recorded; was != nil && (was.CPUs != pool.Size.CPUs || c.Machines.Traits().IgnoresCPUs && was.LimitsCPUs != s.LimitsCPUs) {
		pool.Resized = []string{options.Cpus}
	}
	if pool.Recorded != nil && pool.Recorded.Memory != pool.Size.Memory {
		pool.Resized = append(pool.Resized, options.Memory)
	}
	s.Pool, s.Unknown, s.Usable, s.Interrupted = &pool, unknown, true, pool.Recorded != nil && pool.Recorded.Resizing
	return s
}

// NameIn returns the name that the pool has at that moment of its operation.
func (p *Pool) NameIn(c *observe.Cluster) string {
	if c.Record.Pools[p.CurrentName] != nil {
		return p.CurrentName
	}
	return p.Name
}

// PoolName returns the present name of the pool that a resource knows by that one. They differ after a rename that was cut short.
func PoolName(c *observe.Cluster, known, owner string) string {
	for name, record := range c.Record.Pools {
		if record.FormerName == known && record.Owner == home.Digest(owner) && c.Record.Pools[known] == nil {
			return name
		}
	}
	return known
}
