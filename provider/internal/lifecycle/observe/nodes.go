package observe

import (
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// FirstNodeRuns reports whether the machine with the API server is up. A frozen machine counts as up.
func (c *Cluster) FirstNodeRuns() bool {
	state := c.Machines.State(c.Name)
	return state == job.Running || state == job.Frozen
}

// firstNodeMayAnswer reports whether the first node runs, or the driver has not been asked yet.
func (c *Cluster) firstNodeMayAnswer() bool {
	state := c.Machines.State(c.Name)
	return state == job.Running || state == job.Unknown
}

// StateOf returns the state of a node's machine.
func (c *Cluster) StateOf(n config.Node) job.State { return c.Machines.State(c.Machine(n)) }

// NodesIn returns the nodes whose machines are in one of the states.
func (c *Cluster) NodesIn(states ...job.State) []config.Node {
	inOtherState := func(n config.Node) bool { return !slices.Contains(states, c.StateOf(n)) }
	return slices.DeleteFunc(slices.Clone(c.Nodes), inOtherState)
}

// RunningMachines returns the names of the machines that run.
func (c *Cluster) RunningMachines() []string { return c.MachineNames(c.NodesIn(job.Running)) }

// PoolOf returns the pool that a node belongs to, or "".
func (c *Cluster) PoolOf(n config.Node) string {
	machine := c.Machine(n)
	for name, pool := range c.Record.Pools {
		if slices.Contains(pool.Nodes, machine) {
			return name
		}
	}
	// The node's label still names the pool when the record is damaged.
	if node := c.Health.Nodes[machine]; node != nil {
		return node.Labels[kube.PoolLabel]
	}
	return ""
}

// HasContainerNodes reports whether the cluster's driver makes containers, whose data is on the engine's volumes.
func (c *Cluster) HasContainerNodes() bool { return c.Machines.Volumes() != nil }

// OwnNodes returns the nodes that the Cluster resource looks after, which are those in no pool.
func (c *Cluster) OwnNodes() []config.Node { return c.NodesOf("") }

// NodesOf returns the nodes of a pool.
func (c *Cluster) NodesOf(pool string) []config.Node {
	if c.Config == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n config.Node) bool { return c.PoolOf(n) != pool })
}

// MachineProblem says why the machine of one of the nodes does not run. It returns "" when all of them run.
func (c *Cluster) MachineProblem(nodes ...config.Node) string {
	for _, n := range nodes {
		machine := c.Machine(n)
		switch state := c.Machines.State(machine); state {
		case job.Running:
			if slices.Contains(c.Record.Unstarted, machine) {
				return fmt.Sprintf("the new container of the node %s is not set up", machine)
			}
		case job.Missing:
			return fmt.Sprintf("the node %s is gone", machine)
		case job.Removed:
			return fmt.Sprintf("the container of the node %s is gone", machine)
		default:
			return fmt.Sprintf("the node %s is %s", machine, state)
		}
	}
	return ""
}

// NodeProblem says why a node can't take pods. It returns "" when the node can.
func (c *Cluster) NodeProblem(n config.Node) string { return c.Health.NodeProblem(c.KubeName(n)) }

// kubeNames returns the names that the nodes have in Kubernetes.
func (c *Cluster) kubeNames(nodes []config.Node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, c.KubeName(n))
	}
	return names
}
