// Package spec describes the desired state of a cluster or of a node pool. A spec is resolved once for an
// operation, from the program's inputs, the defaults and the cluster's profile.
package spec

import (
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// Target is the state in which a run is to leave the nodes. It is the part of a spec that a cluster and a pool share.
type Target struct {
	// Running is false for a cluster that is to be left stopped.
	Running bool
	// WaitsUntilUsable is set when the run waits until the nodes are Ready and DNS answers.
	WaitsUntilUsable bool
	// LimitsCPUs is set when the nodes get a CPU limit, also where minikube would set none.
	LimitsCPUs bool
	// Interrupted is set when an earlier operation did not finish.
	Interrupted bool
	// Reapply is set when an earlier operation may have saved kubeadm's settings and not applied them.
	Reapply bool
}

// TargetFor returns the target that brings a cluster to a status, and asks for no other change.
func TargetFor(c *observe.Cluster, status string) Target {
	return Target{
		Running:          status != observe.Stopped,
		WaitsUntilUsable: status == observe.Running,
		LimitsCPUs:       c.Record.LimitsCPUs,
		Interrupted:      c.Record.Unfinished,
		// An HA cluster has no such settings that change in place, and its first API server would wait for a quorum.
		Reapply: len(c.Record.Pending) > 0 && !c.IsHA(),
	}
}
