// Package replace creates a cluster, in the place of an earlier one if there is one, and deletes a cluster. It also
// decides which resource a cluster's name belongs to. A create never erases a cluster that has data and may have been
// used: only Delete does.
//
// Pulumi creates a replacement first, and deletes the old resource afterwards if nothing forbids that. So during a
// create the old cluster only makes way, and it comes back if the new one fails. The package uses these words:
//
//   - The predecessor is the old cluster, and the successor is the new one.
//   - A cluster is set aside when its data has moved to other volumes and folders, which frees its name.
//   - A handover (home.Handover) is the file that says how far a cluster has made way. With it, the next run can
//     finish the replacement or take it back.
//   - A leftover is a cluster that an interrupted create has left, and that no stack is known to track.
//   - An orphan is a leftover that has been set aside. It is erased when its resource is deleted.
//   - The owner is the resource that made a cluster. A holder is a resource, in one checkout of its project, whose
//     state has the cluster.
package replace

import (
	"context"
	"fmt"
	"net/netip"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
)

// replace makes the new cluster in the place of the predecessor, for which old is the handle.
func (cr *Creation) replace(ctx context.Context, old *operation.Handle) error {
	successor := home.Link{Home: cr.h.Cluster.Site.Home.Dir, Name: cr.h.Cluster.Name}
	if err := cr.examinePredecessor(ctx, old, successor); err != nil {
		return err
	}

	// The name is checked first, so that a name that is taken costs the old cluster nothing. If the old cluster has
	// the name itself, the check waits until it has made way, unless the new home has a profile of that name too.
	holdsName := hasName(old.Cluster, cr.h.Cluster.Name)
	changesHome := old.Cluster.Site.Home != cr.h.Cluster.Site.Home
	if !holdsName || (changesHome && cr.h.Cluster.OnDisk()) {
		if err := cr.checkName(ctx); err != nil {
			return err
		}
	}

	if old.Cluster.HasUnfinishedSuccessor || old.Cluster.Presence == observe.Absent {
		return cr.makeAfterGone(ctx, old, successor)
	}
	if !old.Cluster.HasData() {
		return cr.replaceDatalessCluster(ctx, old, successor)
	}

	inTheWay := holdsName || old.Cluster.Presence == observe.SetAside || sharesAddress(old.Cluster, cr.Spec.Values)
	if inTheWay && !old.Cluster.HasContainerNodes() {
		return fmt.Errorf("%w: the cluster %q is in the way, and the %s driver can't set it aside. "+
			"To have Pulumi delete it first, set deleteBeforeReplace and no retainOnDelete. "+
			"To go on using it, import it", machines.ErrTaken, old.Cluster.Name, old.Cluster.Driver)
	}
	if err := cr.handOver(ctx, old, successor, inTheWay); err != nil {
		return cr.rollBack(ctx, old, err)
	}
	return nil
}

// examinePredecessor examines the old cluster, and collects the homes that may hold its orphans. If the old cluster
// has no data, it also drops a successor that an earlier run began under another name or home. For an old cluster with
// data, beginHandover does that.
func (cr *Creation) examinePredecessor(ctx context.Context, old *operation.Handle, successor home.Link) error {
	if hasOtherSuccessor(old.Cluster, successor) {
		cr.orphanHomes = []string{old.Cluster.Handover.Successor.Home}
	}

	onlyHandoverIsLeft := !old.Cluster.HasData() && old.Cluster.Handover != nil
	if err := old.Examine(ctx); err != nil {
		return err
	}
	if onlyHandoverIsLeft {
		if err := dropOtherSuccessor(ctx, old, successor); err != nil {
			return err
		}
		if err := cr.locateAgain(ctx); err != nil {
			return err
		}
	}

	cr.orphanHomes = set.Union(cr.orphanHomes, old.Cluster.Record.OrphanHomes)
	return nil
}

// hasName reports whether any part of the cluster still exists under that name.
func hasName(c *observe.Cluster, name string) bool {
	if c.Name != name || c.GaveUpName() {
		return false
	}
	return !c.HasUnfinishedSuccessor && c.Presence != observe.Absent
}

// handOver frees what the old cluster holds, keeping its data, and creates the new one. With inTheWay, the old cluster
// is set aside.
func (cr *Creation) handOver(ctx context.Context, old *operation.Handle, successor home.Link, inTheWay bool) error {
	// On one host the two clusters compete for ports and memory, in ways that can't be known here.
	onOneHost := !driver.IsSSH(old.Cluster.Driver) && !driver.IsSSH(cr.h.Cluster.Driver)

	if err := beginHandover(ctx, old, successor); err != nil {
		return err
	}
	if inTheWay || onOneHost {
		if err := boot.Stop(ctx, old); err != nil {
			return err
		}
	}
	if inTheWay {
		if err := setAside(ctx, old); err != nil {
			return err
		}
		if err := cr.checkNameAgain(ctx); err != nil {
			return err
		}
	}

	if err := cr.makeCluster(ctx); err != nil {
		return err
	}
	return endHandover(old)
}

// rollBack brings the old cluster back after handOver has failed with cause. It returns the error to report.
func (cr *Creation) rollBack(ctx context.Context, old *operation.Handle, cause error) error {
	// With the successor in the state, Pulumi would delete the old cluster at its next run.
	cr.Claimed = false
	cr.h.FailureNote = "The old cluster is kept. The next `pulumi up` finishes the replacement, " +
		"or brings the old cluster back if the program has its old inputs again."
	if ctx.Err() != nil || old.Cluster.Handover == nil {
		return cause
	}

	old.Cluster.Log.Status("Taking the replacement back")
	if err := cr.revivePredecessor(ctx, old); err != nil {
		return fmt.Errorf("%w\nTaking the replacement back failed too: %w", cause, err)
	}
	cr.h.FailureNote = "The replacement was taken back, and the old cluster is as it was."
	return cause
}

// revivePredecessor undoes the old cluster's handover, and gives that cluster the status that it had before.
func (cr *Creation) revivePredecessor(ctx context.Context, old *operation.Handle) error {
	status := old.Cluster.Handover.Status
	// Nobody can have used a successor that this run has built from nothing.
	if err := takeBack(ctx, old, cr.fromScratch); err != nil {
		return err
	}
	return loops.Revive(ctx, old, status)
}

// replaceDatalessCluster erases what is left of a predecessor that has no data, and makes the new cluster.
func (cr *Creation) replaceDatalessCluster(ctx context.Context, old *operation.Handle, successor home.Link) error {
	if err := erase(ctx, old); err != nil {
		return err
	}
	if err := cr.checkNameAgain(ctx); err != nil {
		return err
	}
	return cr.makeAfterGone(ctx, old, successor)
}

// makeAfterGone makes the new cluster when the predecessor is gone.
func (cr *Creation) makeAfterGone(ctx context.Context, gone *operation.Handle, successor home.Link) error {
	oldHome := gone.Cluster.Site.Home.Dir
	linked := cr.tryToLink(gone, successor)
	if !linked {
		if err := releaseSuccessor(gone); err != nil {
			return err
		}
		return cr.makeCluster(ctx)
	}

	cr.orphanHomes = set.Union(cr.orphanHomes, []string{oldHome})
	makeErr := cr.makeCluster(ctx)
	releaseErr := releaseUnlessCancelled(ctx, gone)
	if releaseErr != nil {
		// The successor is still linked, so the stack must not track it: the predecessor's delete would erase it.
		cr.Claimed = false
	}
	if makeErr != nil {
		return makeErr
	}
	return releaseErr
}

// tryToLink writes a handover for a predecessor that is gone, if the successor has another name or home. The
// predecessor's delete can then find what a kill leaves of the successor. It reports whether it wrote one.
func (cr *Creation) tryToLink(gone *operation.Handle, successor home.Link) bool {
	predecessor := home.Link{Home: gone.Cluster.Site.Home.Dir, Name: gone.Cluster.Name}
	if successor == predecessor {
		return false
	}
	// The old home may be on another machine, or another user's. The create then goes on without a handover.
	if !home.Exists(predecessor.Home) {
		return false
	}
	return linkSuccessor(gone, cr.Predecessor.ID, observe.Stopped, successor) == nil
}

func releaseUnlessCancelled(ctx context.Context, h *operation.Handle) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return releaseSuccessor(h)
}

// sharesAddress reports whether a cluster of the values needs the machine or the network that old has.
func sharesAddress(old *observe.Cluster, values options.Values) bool {
	if driver.IsSSH(old.Driver) {
		return values[options.SshIpAddress].String() == old.SSHIPAddress
	}
	if !old.HasContainerNodes() {
		return false
	}
	oldAddress, _ := netip.ParseAddr(old.Nodes[0].IP)
	newNetwork := options.NodeNetwork(values[options.StaticIp], old.Site.Library.WantedSubnet(values))
	return newNetwork.Contains(oldAddress)
}

// GoesFirst reports whether Pulumi must delete the cluster before a successor with those values can be built. That is
// so when the cluster is in the way and can't be set aside. renames says that the successor gets a name of its own.
func GoesFirst(c *observe.Cluster, values options.Values, renames bool) bool {
	canBeSetAside := c.HasContainerNodes()
	if canBeSetAside {
		return false
	}
	name := values[options.ClusterName]
	keepsName := !renames && (name == nil || name.String() == c.Name)
	return keepsName || sharesAddress(c, values)
}
