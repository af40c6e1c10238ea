package observe

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Presence is how much of a cluster exists.
type Presence int

const (
	// Absent means that there is no profile and no container.
	Absent Presence = iota
	// Remains means that parts are left, but the first node or the profile is missing.
	Remains
	// HalfBuilt means that our create did not get through minikube's start.
	HalfBuilt
	// SetAside means that the cluster has its data, but a replacement has moved it from its name, or has begun to.
	SetAside
	// Present means that the cluster is complete, whether or not it runs.
	Present
)

// The statuses of a cluster.
const (
	Running  = "running"
	Stopped  = "stopped"
	Paused   = "paused"
	Degraded = "degraded"
)

// Cluster is an observation: a cluster as it was seen at one moment. Its fields are not changed once it has been
// handed out, and a newer observation is another Cluster. Only its Machines can change.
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
	// HasUnfinishedSuccessor is set when the cluster is gone, and its unfinished successor has the name. ID is then
	// the old cluster's, and the profile and the machines are the successor's.
	HasUnfinishedSuccessor bool
	// Handover is set when the cluster has made way for another.
	Handover *home.Handover
	// Machines is shared by all copies of an observation, and is not fixed. It updates what it has found when Examine
	// surveys it, and when a step thaws, removes or recreates a machine through it. A stop or a start does not update
	// it, and nothing updates Status to match, so locate and examine the cluster again after such a step.
	Machines machines.Machines
	// API is set once the API server has answered, and Health is its last answer.
	API    *kube.Client
	Health *kube.Health
	Starts Starts
}

// Starts holds the times at which the current operation has started parts of the cluster.
type Starts struct {
	// Booted is when the operation started the machines. It serves the drivers that can't tell a boot time.
	Booted time.Time
	// PodsRestarted is when the operation started the first node's pods again after it had stopped them, by that
	// node's clock.
	PodsRestarted time.Time
}

// Ref returns a reference that matches this cluster, and no later one of the same name.
func (c *Cluster) Ref() Ref { return Ref{Name: c.Name, ID: c.ID, Driver: c.Driver} }

// RequirePresent fails unless the cluster is Present.
func (c *Cluster) RequirePresent() error {
	switch c.Presence {
	case Present:
		return nil
	case SetAside:
		return fmt.Errorf("the cluster %q was set aside in %s; `pulumi up` on its resource brings it back",
			c.Name, c.Handover.Folder())
	case Absent:
		return fmt.Errorf("there is no cluster %q in %s; `minikube profile list` shows the names", c.Name, c.Home.Dir)
	}
	return fmt.Errorf("the cluster %q is incomplete: its first node or its profile in %s is missing, "+
		"or its creation has not finished", c.Name, c.Home.Dir)
}

// HasData reports whether the cluster's data exists, in use or set aside.
func (c *Cluster) HasData() bool { return c.Presence == Present || c.Presence == SetAside }

// EngineID identifies the cluster's container engine. It is "" when that is unknown, or there is none.
func (c *Cluster) EngineID(ctx context.Context) string {
	if c.Record.EngineID != "" {
		return c.Record.EngineID
	}
	return c.Machines.EngineID(ctx)
}

// GaveUpName reports whether the cluster has left its name to a successor, so that nothing under it is its own.
func (c *Cluster) GaveUpName() bool {
	if c.Handover == nil {
		return false
	}
	if c.Handover.GaveUpName() {
		return true
	}
	// A cluster that is gone may have left its name to a successor in another home.
	successor := c.Handover.Successor
	return !c.OnDisk() && successor != nil && successor.Name == c.Name
}

// NoteHolder writes into the profile's folder that the resource's state, in this checkout, has the cluster. It ignores
// a failure: a forced replacement is then refused, which loses nothing.
func (c *Cluster) NoteHolder(owner string) {
	hasRecord := c.Record.Format != 0
	if c.HasData() && hasRecord {
		_ = c.Site.Hold(c.Profile, home.Digest(owner))
	}
}
