package replace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/fromsnapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
)

// Lineage says what a create follows.
type Lineage struct {
	// Predecessor is the cluster that the stack holds for the resource, where Pulumi has shown it, and
	// Home its folder. A replacement that Pulumi forces shows none.
	Predecessor observe.Ref
	Home        string
	// Retry is the ID of what an earlier try of the same create has left.
	Retry string
}

// Creation is one run of a create. It erases no cluster that was ever built.
type Creation struct {
	Lineage
	Spec *spec.Cluster
	// Restore is nil unless the new cluster gets the data of a snapshot.
	Restore *fromsnapshot.Restore
	// Claimed is set while the stack must track the cluster.
	Claimed bool

	// h is of whatever has the new cluster's name, and ref finds that.
	h   *operation.Handle
	ref observe.Ref
	// fresh is set when this run has built the cluster from nothing.
	fresh bool
	// orphanHomes are those of a predecessor, which may have no record left to hold them.
	orphanHomes []string
}

// Run makes the cluster that ref names, on a handle of that name.
func (n *Creation) Run(ctx context.Context, h *operation.Handle, ref observe.Ref) error {
	n.h, n.ref = h, ref
	if n.findPredecessor(ctx); n.Predecessor.ID == "" {
		return step.Run(ctx, n.checkName, n.make)
	}
	found := false
	err := h.WithCluster(ctx, n.Home, n.Predecessor, func(old *operation.Handle) error {
		found = true
		return n.replace(ctx, old)
	})
	if !found && errors.Is(err, observe.ErrForeign) {
		return step.Run(ctx, n.checkName, n.make)
	}
	return err
}

// findPredecessor makes up for what Pulumi leaves unsaid when it forces a replacement.
func (n *Creation) findPredecessor(ctx context.Context) {
	h, site := n.h, n.h.Cluster.Site
	if n.ours() && !n.leftover() && (n.Predecessor.ID == "" || n.Predecessor.Name == h.Cluster.Name) {
		n.Predecessor, n.Home = h.Cluster.Ref(), site.Home.Dir
	}
	for _, begun := range site.Home.Handovers() {
		if n.Predecessor.ID != "" || begun.Owner != home.Digest(h.Owner) {
			continue
		}
		ref := observe.Ref{Name: begun.Name, ID: begun.ID}
		if old, err := site.Locate(ctx, ref, h.Cluster.Log); err != nil || old.HeldBy(site.Holder(begun.Owner)) || !heldElsewhere(old, begun.Owner) {
			n.Predecessor, n.Home = ref, site.Home.Dir
		}
	}
}

func (n *Creation) ours() bool {
	h := n.h
	related := n.Predecessor.ID != "" && (h.Cluster.ID == n.Predecessor.ID || h.Cluster.Record.Predecessor == n.Predecessor.ID)
	return ownedBy(h.Cluster, home.Digest(h.Owner)) && (related || isOurs(h.Cluster.Site, h.Cluster.Profile, h.Owner))
}

// leftover reports whether an earlier create of this resource has the name, and no stack is known to hold it.
// A stack that still holds its predecessor was killed just before it could.
func (n *Creation) leftover() bool {
	record := n.h.Cluster.Record
	return n.ours() && (!record.Tracked || n.h.Cluster.ID == n.Retry || n.Predecessor.ID != "" && record.Predecessor == n.Predecessor.ID)
}

// checkName fails unless the name is free, or is held by a leftover.
func (n *Creation) checkName(ctx context.Context) error {
	c := n.h
	switch err := c.Cluster.Site.Kubeconfig.Check(c.Cluster.Name, c.Cluster.Record.Server); {
	case err != nil || n.leftover():
		return err
	case c.Cluster.Presence != observe.Absent && n.ours():
		return fmt.Errorf("%w: an earlier cluster of this resource is still named %q. Pulumi has yet to delete it, or has retained it. "+
			"Finish an `up` under the present name first, or run `minikube delete -p %[2]s`", machines.ErrTaken, c.Cluster.Name)
	case c.Cluster.Presence != observe.Absent:
		return fmt.Errorf("%w: a cluster or container named %q exists. Choose another clusterName, or import the cluster. "+
			"If this stack holds it and is to replace it, add --refresh", machines.ErrTaken, c.Cluster.Name)
	}
	return c.Cluster.Machines.CheckFree(ctx)
}

// lookAgain is for when the name's holder has gone.
func (n *Creation) lookAgain(ctx context.Context) error { return n.h.Locate(ctx, n.ref) }

// make builds the cluster, or finishes one that an earlier create built.
func (n *Creation) make(ctx context.Context) error {
	h := n.h
	err := h.Examine(ctx)
	if err != nil {
		return err
	}
	if inputs, fits := n.resumable(ctx); fits {
		err = n.resume(ctx, inputs)
	} else {
		err = ipam.SubnetOf(h.Cluster, n.Spec.Values).Hold(ctx, h.Cluster.Log, n.claim, n.build)
	}
	// After a cancellation the caller may be dead, and the next create must be able to resume.
	if n.Claimed && ctx.Err() == nil {
		err = cmp.Or(err, h.Cluster.Hold(h.Cluster.Site.Holder(home.Digest(h.Owner))), h.Store.Update(func(r *home.Record) { r.Tracked = true }))
	}
	return err
}

// origin identifies the snapshot that the cluster is made from, or is "".
func (n *Creation) origin() string {
	if n.Restore == nil {
		return ""
	}
	return n.Restore.ID()
}

func (n *Creation) recipe() string { return home.Digest(fmt.Sprint(n.Spec.Values)) }

// resumable reports whether a leftover can be brought to the inputs in place.
func (n *Creation) resumable(ctx context.Context) (loops.Inputs, bool) {
	c, inputs := n.h.Cluster, loops.Inputs{Old: n.Spec.Values, Next: &n.Spec.Parsed, Creates: true}
	if c.Presence != observe.Present || c.Record.Origin != n.origin() {
		return inputs, false
	}
	if c.Record.InputsDigest != n.recipe() {
		inputs.Old = loops.Import(ctx, c)
	}
	plan, err := loops.ForCluster(loops.Resolve(c, inputs)).Plan(ctx, c)
	return inputs, err == nil && plan.Needs() != reconcile.Replace && plan.Refusal() == nil
}

// resume gives the leftover a new ID, since a stack that holds the old one goes on to delete that.
func (n *Creation) resume(ctx context.Context, inputs loops.Inputs) error {
	h, id := n.h, home.Digest(rand.Text())
	h.Cluster.Log.Status("Finishing the cluster that an interrupted create left")
	err := h.Store.Update(func(r *home.Record) {
		r.ID, r.FormerIDs, r.Predecessor, r.Unfinished, r.Tracked = id, append(r.FormerIDs, h.Cluster.ID), n.Predecessor.ID, true, false
	})
	if err != nil {
		return err
	}
	h.Amend(func(c *observe.Cluster) { c.ID = id })
	n.Claimed = true
	s := loops.Resolve(h.Cluster, inputs)
	return loops.Update(ctx, h, s, loops.ForCluster(s), nil)
}

// claim clears the name of a leftover, and marks it as this resource's.
func (n *Creation) claim(ctx context.Context) error {
	h, id := n.h, home.Digest(rand.Text())
	n.orphanHomes = set.Union(n.orphanHomes, h.Cluster.Record.OrphanHomes)
	err := step.Run(ctx,
		step.If(h.Cluster.Presence != observe.Absent, step.On(h, dispose), n.lookAgain),
		func(ctx context.Context) error { return ipam.SubnetOf(h.Cluster, n.Spec.Values).Check(ctx, h.Cluster) },
	)
	if err != nil {
		return err
	}
	err = h.Store.Update(func(r *home.Record) {
		*r = home.Record{
			ID: id, Owner: home.Digest(h.Owner), Predecessor: n.Predecessor.ID, InputsDigest: n.recipe(), Origin: n.origin(),
			Unfinished: true, OrphanHomes: n.orphanHomes, LimitsCPUs: n.Spec.LimitsCPUs,
		}
	})
	if err != nil {
		_ = os.RemoveAll(h.Cluster.Path()) // an empty folder would make the name look taken
		return err
	}
	h.Amend(func(c *observe.Cluster) { c.ID, c.Presence = id, observe.HalfBuilt })
	n.Claimed, n.fresh = true, true
	return nil
}

func (n *Creation) build(ctx context.Context) error {
	h := n.h
	err := loops.Build(ctx, h, n.Spec, n.Restore)
	// minikube may have given up before it made a machine, a volume or a network.
	nothingBuilt := !h.Cluster.Record.Built && !home.Exists(h.Cluster.Path(home.ConfigFile)) && !home.Exists(h.Cluster.Home.MachinePath(h.Cluster.Name))
	if err != nil && ctx.Err() == nil && nothingBuilt && os.RemoveAll(h.Cluster.Path()) == nil {
		n.Claimed = false
	}
	return err
}
