package observe

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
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

// Cluster is a cluster as it was seen at one moment. It never changes: another look gives another.
type Cluster struct {
	*home.Profile
	Site *Site
	Log  *oplog.Log

	ID, Driver string
	Presence   Presence
	Status     string
	// Reason says why the status is not Running.
	Reason string
	// Version is the Kubernetes release.
	Version string
	// Access is nil for a cluster with no API server.
	Access *Access
	// HasUnfinishedSuccessor is set when the ID is of a cluster that is gone, and all else is its unfinished successor's.
	HasUnfinishedSuccessor bool
	// Handover is set when the cluster has made way for another.
	Handover *home.Handover
	Machines machines.Machines
	// API is set once the API server has answered, and Health is its last answer.
	API    *kube.Client
	Health *kube.Health
	Starts Starts
}

// Starts is what an operation knows of its own.
type Starts struct {
	// Booted is when it started the machines, for drivers that can't tell.
	Booted time.Time
	// PodsRestarted is when it started the first node's pods again after a rest, by that node's clock.
	PodsRestarted time.Time
}

// Ref names this very cluster.
func (c *Cluster) Ref() Ref { return Ref{Name: c.Name, ID: c.ID, Driver: c.Driver} }

// RequirePresent fails unless the cluster is whole.
func (c *Cluster) RequirePresent() error {
	switch c.Presence {
	case Present:
		return nil
	case SetAside:
		return fmt.Errorf("the cluster %q was set aside in %s; `pulumi up` on its resource brings it back", c.Name, c.Handover.Folder())
	case Absent:
		return fmt.Errorf("there is no cluster %q in %s; `minikube profile list` shows the names", c.Name, c.Home.Dir)
	}
	return fmt.Errorf("the cluster %q is not whole: its first node or its profile in %s is missing, or its creation has not finished", c.Name, c.Home.Dir)
}

// HasData reports whether the cluster's data exists, in use or set aside.
func (c *Cluster) HasData() bool { return c.Presence == Present || c.Presence == SetAside }

// EngineID tells the cluster's container engine from another, or is "".
func (c *Cluster) EngineID(ctx context.Context) string {
	if c.Record.EngineID != "" {
		return c.Record.EngineID
	}
	return c.Machines.EngineID(ctx)
}

// FirstNodeRuns reports whether the machine with the API server is up, if perhaps paused.
func (c *Cluster) FirstNodeRuns() bool {
	return c.Machines.State(c.Name) == job.Running || c.Machines.State(c.Name) == job.Frozen
}

// StateOf returns that of a node's machine.
func (c *Cluster) StateOf(n config.Node) job.State { return c.Machines.State(c.Machine(n)) }

// NodesIn returns the nodes whose machines are in one of the states.
func (c *Cluster) NodesIn(states ...job.State) []config.Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n config.Node) bool { return !slices.Contains(states, c.StateOf(n)) })
}

// PoolOf returns the pool that a node belongs to, or "". The label outlives a damaged record.
func (c *Cluster) PoolOf(n config.Node) string {
	machine := c.Machine(n)
	for name, pool := range c.Record.Pools {
		if slices.Contains(pool.Nodes, machine) {
			return name
		}
	}
	if node := c.Health.Nodes[machine]; node != nil {
		return node.Labels[kube.PoolLabel]
	}
	return ""
}

// NodesOf returns the nodes of a pool, or for "" those outside pools.
func (c *Cluster) NodesOf(pool string) []config.Node {
	if c.Config == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n config.Node) bool { return c.PoolOf(n) != pool })
}

// MachineTrouble says why one of the nodes' machines does not run, or "".
func (c *Cluster) MachineTrouble(nodes ...config.Node) string {
	for _, n := range nodes {
		switch machine := c.Machine(n); c.Machines.State(machine) {
		case job.Running:
			if slices.Contains(c.Record.Unstarted, machine) {
				return fmt.Sprintf("the new container of the node %s is not set up", machine)
			}
		case job.Missing:
			return fmt.Sprintf("the node %s is gone", machine)
		case job.Removed:
			return fmt.Sprintf("the container of the node %s is gone", machine)
		default:
			return fmt.Sprintf("the node %s is %s", machine, c.Machines.State(machine))
		}
	}
	return ""
}

// NodeTrouble says why a node can't take pods, or "".
func (c *Cluster) NodeTrouble(n config.Node) string { return c.Health.NodeTrouble(c.KubeName(n)) }

// GaveUpName reports whether the cluster has given up its name.
func (c *Cluster) GaveUpName() bool {
	if c.Handover == nil {
		return false
	}
	// One that is gone has left it to a successor in another home.
	return c.Handover.GaveUpName() || !c.OnDisk() && c.Handover.Successor != nil && c.Handover.Successor.Name == c.Name
}

// RunningMachines returns their names.
func (c *Cluster) RunningMachines() []string { return c.MachineNames(c.NodesIn(job.Running)) }

// NoteHolder notes that the resource's state, in this checkout, has the cluster. Failing that, a forced
// replacement is refused, which costs nothing.
func (c *Cluster) NoteHolder(owner string) {
	if c.HasData() && c.Record.Format != 0 {
		_ = c.Hold(c.Site.Holder(home.Digest(owner)))
	}
}

// Stored returns what the cluster really has for an option. It reports false where minikube keeps
// no account of that.
func (c *Cluster) Stored(o *options.Option) (options.Value, bool) {
	var texts []string
	switch {
	case o.Name == options.ClusterName:
		texts = []string{c.Name}
	case o.Name == options.Ha:
		texts = []string{strconv.FormatBool(c.IsHA())}
	case o.Name == options.NoKubernetes:
		texts = []string{strconv.FormatBool(!c.HasKubernetes())}
	case o.Name == options.Nodes:
		texts = []string{strconv.Itoa(len(c.NodesOf("")))}
	case o.Name == options.MountString:
		texts = []string{c.MountInUse()}
	case o.Name == options.Mounts:
		texts = c.Record.Mounts
	case o.Field == "":
		return nil, false
	default:
		if c.IsZero(o) && o.Zero != "" {
			return options.Value{o.Zero}, true
		}
		texts = c.Texts(o)
	}
	return c.Site.Library.Normalize(o, texts), true
}

// MachineChange returns how the cluster takes a new value of the option, or 0 if it has no such way.
func (c *Cluster) MachineChange(o *options.Option) options.MachineChange {
	if c.Machines.Volumes() == nil || !o.UsedBy(c.Driver) {
		return 0
	}
	return o.MachineChange
}
