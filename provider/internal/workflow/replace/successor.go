package replace

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// linkSuccessor writes the successor into the cluster's handover. Until releaseSuccessor, a delete of the cluster
// deletes that successor too. id and status are used if the cluster has no handover yet.
func linkSuccessor(h *operation.Handle, id, status string, successor home.Link) error {
	return saveHandover(h, id, status, func(handover *home.Handover) {
		handover.Successor = &successor
		handover.Owner = home.Digest(h.Owner)
	})
}

// releaseSuccessor undoes linkSuccessor, so that a delete of the cluster leaves its successor alone. Only a cluster
// that is set aside keeps its handover.
func releaseSuccessor(h *operation.Handle) error {
	if h.Cluster.Handover == nil || !h.Cluster.Handover.Aside {
		return removeHandover(h)
	}
	return editHandover(h, func(handover *home.Handover) {
		handover.Successor = nil
		handover.Owner = ""
	})
}

// withSuccessor runs work on the cluster's unfinished successor, if any part of one exists. It leaves alone a cluster
// of the successor's name that this replacement did not make, or that another resource or checkout holds.
func withSuccessor(
	ctx context.Context, h *operation.Handle, work func(context.Context, *operation.Handle) error,
) error {
	handover := h.Cluster.Handover
	if handover == nil || handover.Successor == nil {
		return nil
	}

	ref := observe.Ref{Name: handover.Successor.Name}
	return h.WithCluster(ctx, handover.Successor.Home, ref, func(successor *operation.Handle) error {
		c := successor.Cluster
		madeByThisReplacement := c.Record.Predecessor == handover.ID && ownedBy(c, handover.Owner)
		if !madeByThisReplacement || heldElsewhere(c, handover.Owner) {
			return nil
		}
		return work(ctx, successor)
	})
}

// dropSuccessor moves the cluster's unfinished successor out of the way, and keeps any data that it may have.
func dropSuccessor(ctx context.Context, h *operation.Handle) error {
	return withSuccessor(ctx, h, func(ctx context.Context, successor *operation.Handle) error {
		// The successor may become an orphan, which the cluster's delete must be able to find.
		if h.Cluster.OnDisk() {
			successorHome := []string{successor.Cluster.Site.Home.Dir}
			err := h.Store.Update(func(r *home.Record) { r.OrphanHomes = set.Union(r.OrphanHomes, successorHome) })
			if err != nil {
				return err
			}
		}
		if err := successor.Examine(ctx); err != nil {
			return err
		}
		return clearLeftover(ctx, successor)
	})
}

// hasOtherSuccessor reports whether an interrupted replacement began a successor under another name or home than the
// one that is wanted now.
func hasOtherSuccessor(c *observe.Cluster, wanted home.Link) bool {
	return c.Handover != nil && c.Handover.Successor != nil && *c.Handover.Successor != wanted
}

// dropOtherSuccessor calls dropSuccessor, unless the cluster's successor is the one that is wanted now.
func dropOtherSuccessor(ctx context.Context, h *operation.Handle, wanted home.Link) error {
	if !hasOtherSuccessor(h.Cluster, wanted) {
		return nil
	}
	return dropSuccessor(ctx, h)
}
