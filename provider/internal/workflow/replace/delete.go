package replace

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/kubectl"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/nodefiles"
)

// Delete removes a cluster, or whatever is left of it. It also removes what interrupted creates of the same resource
// have left: the cluster's unfinished successor, and orphans.
func Delete(ctx context.Context, h *operation.Handle) error {
	if err := withSuccessor(ctx, h, Delete); err != nil {
		return err
	}

	var staleHandovers []*home.Handover
	for _, folder := range set.Union(h.Cluster.Record.OrphanHomes, []string{h.Cluster.Site.Home.Dir}) {
		otherHome := home.Home{Dir: folder}
		for _, handover := range otherHome.Handovers() {
			if handover.ID == h.Cluster.Record.ID {
				continue // erase removes the cluster's own handover
			}
			if isOfDeletedPredecessor(h, handover) {
				staleHandovers = append(staleHandovers, handover)
			}
			if err := eraseIfOrphan(ctx, h, folder, handover); err != nil {
				return err
			}
		}
	}

	if err := erase(ctx, h); err != nil {
		return err
	}
	for _, handover := range staleHandovers {
		if err := handover.Remove(); err != nil {
			return err
		}
	}
	return nil
}

// isOfDeletedPredecessor reports whether a handover holds no data, and only links a predecessor to h's cluster. If
// Pulumi has deleted that predecessor first, no other delete is left to remove the handover.
func isOfDeletedPredecessor(h *operation.Handle, handover *home.Handover) bool {
	if handover.Aside || handover.Successor == nil {
		return false
	}
	self := home.Link{Home: h.Cluster.Site.Home.Dir, Name: h.Cluster.Name}
	return *handover.Successor == self && handover.Owner == home.Digest(h.Owner)
}

// eraseIfOrphan erases the cluster of a handover in that home, if it is an orphan of h's resource that no other
// resource or checkout holds.
func eraseIfOrphan(ctx context.Context, h *operation.Handle, folder string, handover *home.Handover) error {
	owner := home.Digest(h.Owner)
	if handover.OrphanOf != owner {
		return nil
	}
	ref := observe.Ref{Name: handover.Name, ID: handover.ID}
	return h.WithCluster(ctx, folder, ref, func(orphan *operation.Handle) error {
		if heldElsewhere(orphan.Cluster, owner) {
			return nil
		}
		return erase(ctx, orphan)
	})
}

// erase removes one cluster with its data, whether that is set aside or under the cluster's name.
func erase(ctx context.Context, h *operation.Handle) error {
	c := h.Cluster
	snapshot.RemoveTempFile(c)

	volumes := c.Machines.Volumes()
	isSetAside := c.Handover != nil && c.Handover.Aside
	if volumes != nil && isSetAside {
		if err := volumes.Aside(c.Handover.Tag()).Discard(ctx); err != nil {
			return err
		}
	}

	// A context that works without our profile belongs to a cluster of the same name in another home. Any volume of
	// that name is then that cluster's too.
	nameIsInOtherHome := c.Presence == observe.Absent && c.Site.Kubeconfig.HasCertificate(c.Name)
	if c.GaveUpName() || nameIsInOtherHome {
		return removeHandover(h)
	}
	return eraseUnderName(ctx, h)
}

// eraseUnderName removes all that has the cluster's name. The machines go first and the profile last, so that a run
// after an interruption still knows what to remove.
func eraseUnderName(ctx context.Context, h *operation.Handle) error {
	if err := nodefiles.Uninstall(ctx, h.Cluster); err != nil {
		return err
	}
	if err := h.Cluster.Machines.Erase(ctx); err != nil {
		return err
	}

	h.Cluster.Log.Progress("Removing the profile and the context")
	if err := kubectl.Remove(h.Cluster); err != nil {
		return err
	}
	// A handover that outlived the profile would be applied to the next cluster of that name.
	if err := removeHandover(h); err != nil {
		return err
	}
	return h.Cluster.Remove()
}
