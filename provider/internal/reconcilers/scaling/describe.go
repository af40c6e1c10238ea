package scaling

import (
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// DescribePool returns the inputs that would give a pool as it is now, or nil if the cluster has no such pool.
func DescribePool(c *observe.Cluster, name string) *spec.PoolInputs {
	record := c.Record.Pools[name]
	if record == nil || !c.HasData() {
		return nil
	}

	pool := &spec.PoolInputs{Name: name, Count: len(c.NodesOf(name)), LabelsAndTaints: record.LabelsAndTaints}
	hasOwnCPULimit := c.Machines.Traits().IgnoresCPUs && record.LimitsCPUs && !c.Record.LimitsCPUs
	if record.CPUs != c.CPUs || hasOwnCPULimit {
		pool.CPUs = sizeValue(record.CPUs, "")
	}
	if record.Memory != c.Memory {
		pool.Memory = sizeValue(record.Memory, "mb")
	}
	return pool
}

// sizeValue returns an amount as a value of the input cpus or memory.
func sizeValue(amount int, unit string) options.Value {
	if amount == 0 {
		return options.Value{"no-limit"}
	}
	return options.Value{fmt.Sprint(amount, unit)}
}
