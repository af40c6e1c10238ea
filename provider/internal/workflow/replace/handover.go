package replace

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/kubectl"
)

// saveHandover edits and saves the cluster's handover. If the cluster has none, it gets one with that ID and status.
func saveHandover(h *operation.Handle, id, status string, edit func(*home.Handover)) error {
	current := h.Cluster.Handover
	if current == nil {
		current = h.Cluster.Site.Home.NewHandover(h.Cluster.Name, id, status)
	}

	next := *current
	edit(&next)
	if err := next.Save(); err != nil {
		return err
	}
	h.Amend(func(c *observe.Cluster) { c.Handover = &next })
	return nil
}

// editHandover calls saveHandover with the cluster's own ID and status.
func editHandover(h *operation.Handle, edit func(*home.Handover)) error {
	return saveHandover(h, h.Cluster.ID, h.Cluster.Status, edit)
}

// removeHandover removes the cluster's handover, if it has one, with the files that were set aside in its folder.
func removeHandover(h *operation.Handle) error {
	if h.Cluster.Handover == nil {
		return nil
	}
	if err := h.Cluster.Handover.Remove(); err != nil {
		return err
	}
	h.Amend(func(c *observe.Cluster) { c.Handover = nil })
	return nil
}

// beginHandover records that the cluster makes way for the successor. It must come before any change to the cluster.
func beginHandover(ctx context.Context, h *operation.Handle, successor home.Link) error {
	if err := dropOtherSuccessor(ctx, h, successor); err != nil {
		return err
	}
	if err := h.Store.Update(func(r *home.Record) { r.ID = h.Cluster.ID }); err != nil {
		return err
	}
	if h.Cluster.Damaged {
		// This rewrites minikube's damaged file from our copy.
		if err := h.Store.Configure(func(*home.Config) error { return nil }); err != nil {
			return err
		}
	}
	return linkSuccessor(h, h.Cluster.ID, h.Cluster.Status, successor)
}

// setAside frees a stopped cluster's name, and all that its machines hold apart from their data.
func setAside(ctx context.Context, h *operation.Handle) error {
	if h.Cluster.GaveUpName() {
		return nil
	}
	h.Cluster.Log.Status("Setting the old cluster aside")
	if err := editHandover(h, func(handover *home.Handover) { handover.Aside = true }); err != nil {
		return err
	}

	handover := h.Cluster.Handover
	if err := h.Cluster.Machines.Volumes().Aside(handover.Tag()).Move(ctx); err != nil {
		return err
	}
	if err := kubectl.Remove(h.Cluster); err != nil {
		return err
	}
	if err := handover.MoveAway(); err != nil {
		return err
	}
	h.Cluster.Log.Notef("the old cluster is set aside")
	return nil
}

// endHandover leaves the old cluster to Pulumi, which deletes it or keeps it. It tells the user where that cluster is.
func endHandover(h *operation.Handle) error {
	c := h.Cluster
	if c.Handover.Aside {
		c.Log.Info("Until Pulumi deletes it, the old cluster is kept " + whereKept(c.Handover))
	} else {
		c.Log.Info(fmt.Sprintf("The old cluster stays the minikube profile %q until Pulumi deletes it", c.Name))
	}
	return releaseSuccessor(h)
}

// whereKept tells the user where a cluster is that was set aside. It continues a sentence that ends in "is kept".
func whereKept(handover *home.Handover) string {
	volume := machines.KeptVolume(handover.Name, handover.Tag())
	return fmt.Sprintf("in %s and the volume %s. It can be imported as %s@%s",
		handover.Folder(), volume, handover.Name, handover.Tag())
}

// Superseded reports whether the cluster is set aside, with no replacement under way that could be taken back.
func Superseded(c *observe.Cluster) bool {
	return c.Presence == observe.SetAside && c.Handover.Successor == nil
}
