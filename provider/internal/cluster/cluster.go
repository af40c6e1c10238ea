package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
)

// Presence is how much of a cluster exists.
type Presence int

const (
	// Absent means no profile and no container.
	Absent Presence = iota
	// Remains means leftovers, without the first node or without a profile.
	Remains
	// HalfBuilt means that our create did not get through minikube's start.
	HalfBuilt
	// SetAside means whole, but without its name: a replacement has moved it, or begun to.
	SetAside
	// Present means a whole cluster, running or not.
	Present
)

// The statuses of a cluster.
const (
	Running  = "running"
	Stopped  = "stopped"
	Paused   = "paused"
	Degraded = "degraded"
)

// Cluster is a cluster as it was last seen. Looking again changes it in place.
type Cluster struct {
	*home.Profile
	ID, Driver string
	Presence   Presence
	Status     string
	// Trouble says why the status is not Running.
	Trouble string
	// Version is the Kubernetes release.
	Version string
	// Access is nil for a cluster with no API server.
	Access *Access

	// succeeded is set when the ID is of a cluster that is gone, and all else is its unfinished successor's.
	succeeded bool
	// handover is set when the cluster has made way for another.
	handover *home.Handover
	machines machines.Machines
	// api is set once the API server has answered, and health is its last answer.
	api    *kube.Client
	health *kube.Health
	// lacksBalancer is set when it has a load balancer, and a part of that is gone.
	lacksBalancer bool
	// nodeConfigDrift says what it lacks of its files, certificates and registries. Only Observe and Update look.
	nodeConfigDrift string

	visit
}

// visit is what stays the same from one look at a cluster to the next.
type visit struct {
	manager *Manager
	log     *oplog.Log
	// locked holds the names whose locks the operation has.
	locked []string
	// aftermath tells the user how a failure has left things.
	aftermath string
	// touched is set once anything was changed.
	touched bool
	// booted is when we last started the machines, for drivers that can't tell.
	booted time.Time
	// woken is when the first node's pods were started again after a rest, by its own clock.
	woken time.Time
}

// Node is a node of a cluster or of a pool.
type Node struct {
	Name, IP, Role string
	Ready          bool
}

func (c *Cluster) ref() Ref { return Ref{Name: c.Name, ID: c.ID, Driver: c.Driver} }

// jobs returns the way to this cluster's workers.
func (c *Cluster) jobs() job.Client {
	return job.Client{Runner: c.manager.world.runJob, Profile: c.Profile, Log: c.log, Prepare: func() error {
		if c.Access == nil {
			return nil
		}
		return kubeconfig.WritePrivate(c.Profile, c.Access.Host)
	}}
}

// RequirePresent fails unless the cluster is whole.
func (c *Cluster) RequirePresent() error {
	switch c.Presence {
	case Present:
		return nil
	case SetAside:
		return fmt.Errorf("the cluster %q was set aside in %s; `pulumi up` on its resource brings it back", c.Name, c.handover.Folder())
	case Absent:
		return fmt.Errorf("there is no cluster %q in %s; `minikube profile list` shows the names", c.Name, c.Home.Dir)
	}
	return fmt.Errorf("the cluster %q is not whole: its first node or its profile in %s is missing, or its creation has not finished", c.Name, c.Home.Dir)
}

// Whole reports whether the cluster's data exists, in use or set aside.
func (c *Cluster) Whole() bool { return c.Presence == Present || c.Presence == SetAside }

// EngineID tells the cluster's container engine from another, or is "".
func (c *Cluster) EngineID(ctx context.Context) string {
	if c.Record.Daemon != "" {
		return c.Record.Daemon
	}
	return c.machines.EngineID(ctx)
}

// HasFirstNode reports whether the machine with the cluster's data is known to exist.
func (c *Cluster) HasFirstNode() bool {
	state := c.machines.State(c.Name)
	return state != job.Missing && state != job.Unknown
}

// FirstNodeRuns reports whether the machine with the API server is up, if perhaps paused.
func (c *Cluster) FirstNodeRuns() bool {
	return c.machines.State(c.Name) == job.Running || c.machines.State(c.Name) == job.Frozen
}

func (c *Cluster) stateOf(n config.Node) job.State { return c.machines.State(c.Machine(n)) }

// nodesIn returns the nodes whose machines are in one of the states.
func (c *Cluster) nodesIn(states ...job.State) []config.Node {
	return slices.DeleteFunc(slices.Clone(c.Config.Nodes), func(n config.Node) bool { return !slices.Contains(states, c.stateOf(n)) })
}

func (c *Cluster) machineNames(nodes []config.Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = c.Machine(n)
	}
	return names
}

// poolOf returns the pool that a node belongs to, or "". The label outlives a damaged record.
func (c *Cluster) poolOf(n config.Node) string {
	machine := c.Machine(n)
	for name, pool := range c.Record.Pools {
		if slices.Contains(pool.Nodes, machine) {
			return name
		}
	}
	if node := c.health.Nodes[machine]; node != nil {
		return node.Labels[kube.PoolLabel]
	}
	return ""
}

func (c *Cluster) nodesOf(pool string) []config.Node {
	if c.Config == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Config.Nodes), func(n config.Node) bool { return c.poolOf(n) != pool })
}

// members returns the nodes outside pools.
func (c *Cluster) members() []config.Node { return c.nodesOf("") }

// Nodes describes the nodes of a pool, or for "" those outside pools.
func (c *Cluster) Nodes(pool string) []Node {
	var nodes []Node
	for _, n := range c.nodesOf(pool) {
		node := Node{Name: c.Machine(n), IP: n.IP, Role: "worker"}
		if n.ControlPlane {
			node.Role = "control-plane"
		}
		node.Ready = c.Presence == Present && c.stateOf(n) == job.Running && (!c.HasKubernetes() || c.nodeTrouble(n) == "")
		nodes = append(nodes, node)
	}
	return nodes
}

func (c *Cluster) machineTrouble(nodes []config.Node) string {
	for _, n := range nodes {
		switch machine := c.Machine(n); c.machines.State(machine) {
		case job.Running:
			if slices.Contains(c.Record.Unstarted, machine) {
				return fmt.Sprintf("the new container of the node %s is not set up", machine)
			}
		case job.Missing:
			return fmt.Sprintf("the node %s is gone", machine)
		case job.Removed:
			return fmt.Sprintf("the container of the node %s is gone", machine)
		default:
			return fmt.Sprintf("the node %s is %s", machine, c.machines.State(machine))
		}
	}
	return ""
}

// nodeTrouble says why a node can't take pods, or "".
func (c *Cluster) nodeTrouble(n config.Node) string { return c.health.NodeTrouble(c.KubeName(n)) }

func (c *Cluster) kubeNames(nodes []config.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, c.KubeName(n))
	}
	return names
}

// unusable says what keeps the nodes from the first promise, as far as the API can tell, or "".
func (c *Cluster) unusable(nodes []config.Node) string {
	return c.health.Unusable(c.kubeNames(nodes), c.Config.Addons[linked.Provisioner])
}

// Answers reports whether the API server has answered.
func (c *Cluster) Answers() bool { return c.api != nil }
