package replace

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/fromsnapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Lineage says which clusters came before the one that a create makes.
type Lineage struct {
	// Predecessor is the cluster that the stack holds for the resource, if Pulumi has shown it to the provider. Pulumi
	// shows none when it forces a replacement.
	Predecessor observe.Ref
	// Home is the folder of the predecessor's minikube home.
	Home string
	// Retry is the ID of the cluster that an earlier try of the same create has left.
	Retry string
}

// Creation is one run of a create. It erases no cluster that an earlier run has built.
type Creation struct {
	Lineage
	Spec *spec.Cluster
	// Restore is nil unless the new cluster gets the data of a snapshot.
	Restore *fromsnapshot.Restore
	// Claimed is set while the stack must track the cluster.
	Claimed bool

	// h is the handle of whatever has the new cluster's name, and ref is what h was located with.
	h   *operation.Handle
	ref observe.Ref
	// fromScratch is set when this run builds the cluster from nothing.
	fromScratch bool
	// orphanHomes are the homes that may hold orphans of the resource. They go into the new cluster's record, since
	// the predecessor may have no record left.
	orphanHomes []string
}

// Run makes the cluster that ref names. h must have been located with ref.
func (cr *Creation) Run(ctx context.Context, h *operation.Handle, ref observe.Ref) error {
	cr.h = h
	cr.ref = ref
	cr.findPredecessor(ctx)
	if cr.Predecessor.ID == "" {
		return cr.makeWithoutPredecessor(ctx)
	}

	located := false
	err := h.WithCluster(ctx, cr.Home, cr.Predecessor, func(old *operation.Handle) error {
		located = true
		return cr.replace(ctx, old)
	})
	if !located && errors.Is(err, observe.ErrForeign) {
		// The predecessor is gone, and another cluster has its name.
		return cr.makeWithoutPredecessor(ctx)
	}
	return err
}

func (cr *Creation) makeWithoutPredecessor(ctx context.Context) error {
	if err := cr.checkName(ctx); err != nil {
		return err
	}
	return cr.makeCluster(ctx)
}

// findPredecessor finds the cluster that the stack holds, which Pulumi does not tell when it forces a replacement.
func (cr *Creation) findPredecessor(ctx context.Context) {
	c := cr.h.Cluster
	site := c.Site

	// The predecessor may be the cluster that has the new one's name.
	mayHaveThisName := cr.Predecessor.ID == "" || cr.Predecessor.Name == c.Name
	if mayHaveThisName && cr.nameIsOurs() && !cr.nameHasLeftover() {
		cr.Predecessor = c.Ref()
		cr.Home = site.Home.Dir
	}
	if cr.Predecessor.ID != "" {
		return
	}

	// Or it may have made way already, in a replacement that was interrupted.
	owner := home.Digest(cr.h.Owner)
	for _, handover := range site.Home.Handovers() {
		if handover.Owner != owner {
			continue
		}
		ref := observe.Ref{Name: handover.Name, ID: handover.ID}
		old, err := site.Locate(ctx, ref, c.Log)
		onlyHeldElsewhere := err == nil && !old.HeldBy(site.Holder(owner)) && heldElsewhere(old, owner)
		if !onlyHeldElsewhere {
			cr.Predecessor = ref
			cr.Home = site.Home.Dir
			return
		}
	}
}

// nameIsOurs reports whether the cluster that has the new one's name belongs to this resource in this stack.
func (cr *Creation) nameIsOurs() bool {
	c := cr.h.Cluster
	if !ownedBy(c, home.Digest(cr.h.Owner)) {
		return false
	}
	isPredecessor := cr.Predecessor.ID != "" && c.ID == cr.Predecessor.ID
	return isPredecessor || cr.nameHasSuccessor() || madeByThisCheckout(c.Site, c.Profile, cr.h.Owner)
}

// nameHasSuccessor reports whether the cluster that has the new one's name was made to replace the predecessor.
func (cr *Creation) nameHasSuccessor() bool {
	return cr.Predecessor.ID != "" && cr.h.Cluster.Record.Predecessor == cr.Predecessor.ID
}

// nameHasLeftover reports whether the name belongs to a cluster that an earlier create of this resource left, and that
// no stack is known to hold.
func (cr *Creation) nameHasLeftover() bool {
	if !cr.nameIsOurs() {
		return false
	}
	// A successor is a leftover even if its record says that it is tracked. The stack still holds the predecessor, so
	// the run was killed just before the stack could record the successor.
	c := cr.h.Cluster
	return !c.Record.Tracked || c.ID == cr.Retry || cr.nameHasSuccessor()
}

// checkName fails unless the new cluster's name is free, or a leftover has it.
func (cr *Creation) checkName(ctx context.Context) error {
	c := cr.h.Cluster
	if err := c.Site.Kubeconfig.Check(c.Name, c.Record.Server); err != nil {
		return err
	}
	if cr.nameHasLeftover() {
		return nil
	}
	if c.Presence == observe.Absent {
		return c.Machines.CheckFree(ctx)
	}

	if cr.nameIsOurs() {
		return fmt.Errorf("%w: an earlier cluster of this resource is still named %q. "+
			"Pulumi has yet to delete it, or has retained it. "+
			"Finish an `up` under the present name first, or run `minikube delete -p %[2]s`", machines.ErrTaken, c.Name)
	}
	return fmt.Errorf("%w: a cluster or container named %q exists. Choose another clusterName, or import the cluster. "+
		"If this stack holds it and is to replace it, add --refresh", machines.ErrTaken, c.Name)
}

// locateAgain finds out what has the new cluster's name, after a step that may have freed it.
func (cr *Creation) locateAgain(ctx context.Context) error { return cr.h.Locate(ctx, cr.ref) }

// checkNameAgain calls checkName after a step that should have freed the name.
func (cr *Creation) checkNameAgain(ctx context.Context) error {
	if err := cr.locateAgain(ctx); err != nil {
		return err
	}
	return cr.checkName(ctx)
}
