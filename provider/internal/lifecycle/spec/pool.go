package spec

import (
	"cmp"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// PoolInputs is a named group of worker nodes.
type PoolInputs struct {
	Name string
	// FormerName is the name in the stack's state, or "" for a new pool.
	FormerName string
	Count      int
	home.LabelsAndTaints
	// CPUs and Memory are nil when the pool's nodes have the size of the cluster's.
	CPUs, Memory options.Value
}

// Pool is the desired state of a pool's nodes.
type Pool struct {
	Target
	PoolInputs
	// Unknown names the inputs that are not known yet.
	Unknown map[string]bool
	// Preview is set when the plan is only shown, and not applied.
	Preview bool

	// Size is the size that each node is to have.
	Size job.Size
	// Resized names the inputs that ask for another size than the nodes have.
	Resized []string
	// Owner is the digest of the NodePool resource's URN.
	Owner string
	// CurrentName is the name that the pool has now.
	CurrentName string
	// Recorded is the pool's entry in the cluster's record, or nil.
	Recorded *home.PoolRecord
}

// ResolvePool returns the spec that a NodePool's inputs give. owner identifies that resource.
func ResolvePool(c *observe.Cluster, inputs PoolInputs, owner string, unknown map[string]bool) *Pool {
	p := &Pool{Target: TargetFor(c, c.Status), PoolInputs: inputs, Unknown: unknown, Owner: home.Digest(owner)}
	p.WaitsUntilUsable = true

	p.CurrentName = PoolName(c, cmp.Or(p.FormerName, p.Name), owner)
	if p.FormerName == "" || c.Record.Pools[p.CurrentName] == nil {
		p.CurrentName = p.Name
	}
	p.Recorded = c.Record.Pools[p.CurrentName]
	p.Interrupted = p.Recorded != nil && p.Recorded.Resizing

	p.resolveSize(c)
	return p
}

func (p *Pool) resolveSize(c *observe.Cluster) {
	p.Size = job.Size{CPUs: c.CPUs, Memory: c.Memory}
	if p.CPUs != nil {
		p.Size.CPUs = p.CPUs.Int()
		p.LimitsCPUs = true
	}
	if p.Memory != nil {
		p.Size.Memory = p.Memory.Int()
	}
	if p.Recorded == nil {
		return
	}

	limitChanges := c.Machines.Traits().IgnoresCPUs && p.Recorded.LimitsCPUs != p.LimitsCPUs
	if p.Recorded.CPUs != p.Size.CPUs || limitChanges {
		p.Resized = append(p.Resized, options.Cpus)
	}
	if p.Recorded.Memory != p.Size.Memory {
		p.Resized = append(p.Resized, options.Memory)
	}
}

// Nodes returns the nodes that the pool has now. A renamed pool gets its new name during the run.
func (p *Pool) Nodes(c *observe.Cluster) []config.Node {
	if c.Record.Pools[p.CurrentName] != nil {
		return c.NodesOf(p.CurrentName)
	}
	return c.NodesOf(p.Name)
}

// PoolName returns the name that a pool has in the cluster's record. known is its name in the owner's state. The two
// differ after a rename that was interrupted.
func PoolName(c *observe.Cluster, known, owner string) string {
	if c.Record.Pools[known] != nil {
		return known
	}
	for name, record := range c.Record.Pools {
		if record.FormerName == known && record.Owner == home.Digest(owner) {
			return name
		}
	}
	return known
}
