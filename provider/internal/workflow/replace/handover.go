package replace

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/kubectl"
)

// saveHandover edits the cluster's, or a new one with that ID and status.
func saveHandover(h *operation.Handle, id, status string, edit func(*home.Handover)) error {
	next := *cmp.Or(h.Handover, h.Site.Home.NewHandover(h.Name, id, status))
	edit(&next)
	err := next.Save()
	if err == nil {
		h.Amend(func(c *observe.Cluster) { c.Handover = &next })
	}
	return err
}

func link(h *operation.Handle, id, status string, successor home.Link) error {
	return saveHandover(h, id, status, func(o *home.Handover) { o.Successor, o.Owner = &successor, home.Digest(h.Owner) })
}

// beginHandover writes down, before anything else happens, that the cluster makes way.
func beginHandover(h *operation.Handle, successor home.Link) step.Step {
	return step.All(
		dropSuccessorOtherThan(h, successor),
		h.Store.Note(func(r *home.Record) { r.ID = h.ID }),
		step.If(h.Damaged, h.Store.Edit(nil)),
		step.Local(func() error { return link(h, h.ID, h.Status, successor) }),
	)
}

// setAside frees the stopped cluster's name, and all that its machines hold but their data.
func setAside(ctx context.Context, h *operation.Handle) error {
	if h.Away() {
		return nil
	}
	h.Log.Status("Setting the old cluster aside")
	if err := saveHandover(h, h.ID, h.Status, func(o *home.Handover) { o.Aside = true }); err != nil {
		return err
	}
	return step.Run(ctx,
		h.Machines.Volumes().Aside(h.Handover.Tag()).Move,
		step.Local(func() error { return kubectl.Remove(h.Cluster) }),
		step.Local(h.Handover.MoveAway),
		step.Local(func() error { h.Log.Notef("the old cluster is set aside"); return nil }),
	)
}

// endHandover leaves the cluster to Pulumi, which deletes it or keeps it.
func endHandover(h *operation.Handle) error {
	if !h.Handover.Aside {
		h.Log.Info(fmt.Sprintf("The old cluster stays the minikube profile %q until Pulumi deletes it", h.Name))
	} else {
		h.Log.Info("Until Pulumi deletes it, the old cluster is kept " + whereKept(h.Handover))
	}
	return releaseSuccessor(h)
}

// releaseSuccessor has a delete of this cluster leave its successor alone.
func releaseSuccessor(h *operation.Handle) error {
	if h.Handover == nil || !h.Handover.Aside {
		return forgetHandover(h)
	}
	return saveHandover(h, h.ID, h.Status, func(o *home.Handover) { o.Successor, o.Owner = nil, "" })
}

func forgetHandover(h *operation.Handle) error {
	if h.Handover == nil {
		return nil
	}
	err := h.Handover.Remove()
	if err == nil {
		h.Amend(func(c *observe.Cluster) { c.Handover = nil })
	}
	return err
}

func whereKept(o *home.Handover) string {
	return fmt.Sprintf("in %s and the volume %s. It can be imported as %s@%s", o.Folder(), machines.KeptVolume(o.Name, o.Tag()), o.Name, o.Tag())
}

// dispose clears a name of what an interrupted create left. One that was built may have been used
// since, so it is only set aside.
func dispose(ctx context.Context, h *operation.Handle) error {
	if !h.Whole() {
		h.Log.Status("Removing what an interrupted create left")
		return erase(ctx, h)
	}
	if h.Machines.Volumes() == nil {
		return fmt.Errorf("an interrupted create left the cluster %q, which has other inputs. "+
			"Declare those again, or remove it with `minikube delete -p %[1]s`", h.Name)
	}
	err := step.Run(ctx, step.On(h, boot.Stop), step.Local(func() error { return h.Hold(h.Site.Holder(h.Record.Owner)) }), step.Local(func() error {
		return saveHandover(h, h.ID, h.Status, func(o *home.Handover) { o.Aside, o.OrphanOf = true, h.Record.Owner })
	}))
	if err != nil {
		return err
	}
	h.Log.Warning("An interrupted create left a cluster that no longer fits the inputs. Until this resource is deleted or replaced, it is kept " + whereKept(h.Handover))
	return setAside(ctx, h)
}

// withSuccessor runs work on the cluster's unfinished successor, if any part of one exists.
func withSuccessor(ctx context.Context, h *operation.Handle, work func(context.Context, *operation.Handle) error) error {
	o := h.Handover
	if o == nil || o.Successor == nil {
		return nil
	}
	return h.With(ctx, o.Successor.Home, observe.Ref{Name: o.Successor.Name}, func(successor *operation.Handle) error {
		ours := successor.Record.Predecessor == o.ID && ownedBy(successor.Cluster, o.Owner) && !heldElsewhere(successor.Cluster, o.Owner)
		return step.If(ours, step.On(successor, work))(ctx)
	})
}

// dropSuccessor takes the successor out of the way, and keeps any data that it may have.
func dropSuccessor(ctx context.Context, h *operation.Handle) error {
	return withSuccessor(ctx, h, func(ctx context.Context, successor *operation.Handle) error {
		note := h.Store.Note(func(r *home.Record) { r.OrphanHomes = set.Union(r.OrphanHomes, []string{successor.Site.Home.Dir}) })
		return step.Run(ctx, step.If(h.OnDisk(), note), successor.Examine, step.On(successor, dispose))
	})
}

// dropSuccessorOtherThan is for an interrupted replacement that goes on under yet another name or home.
func dropSuccessorOtherThan(h *operation.Handle, wanted home.Link) step.Step {
	return step.If(h.Handover != nil && h.Handover.Successor != nil && *h.Handover.Successor != wanted, step.On(h, dropSuccessor))
}

// Superseded reports whether the cluster is set aside, with no replacement under way that could be taken back.
func Superseded(c *observe.Cluster) bool {
	return c.Presence == observe.SetAside && c.Handover.Successor == nil
}

// TakeBack undoes a handover from any point. The cluster is then present, and may lack its containers.
// successorUnused says that nobody can have put data on the successor.
func TakeBack(h *operation.Handle, successorUnused bool) step.Step {
	return func(ctx context.Context) error {
		handover, look := h.Handover, step.On(h.Ref(), h.Locate)
		return step.Run(ctx,
			look,
			step.If(successorUnused, func(ctx context.Context) error { return withSuccessor(ctx, h, erase) }),
			step.If(!successorUnused, step.On(h, dropSuccessor)),
			step.If(handover.Aside,
				step.When(func() bool { return h.Away() }, step.On(h, checkNameIsFree)),
				step.Local(handover.MoveBack),
				look,
				func(ctx context.Context) error { return h.Machines.Volumes().Aside(handover.Tag()).BringBack(ctx) },
			),
			h.Store.Note(func(r *home.Record) { r.Unfinished = r.Unfinished || !successorUnused }),
			step.Local(handover.Remove),
			look,
			h.Open,
		)
	}
}

func checkNameIsFree(ctx context.Context, h *operation.Handle) error {
	return h.With(ctx, "", observe.Ref{Name: h.Name, Driver: h.Driver}, func(holder *operation.Handle) error {
		if holder.Presence != observe.Absent {
			return fmt.Errorf("%w: the cluster that was set aside needs its name back, and another %q exists; remove that one first", machines.ErrTaken, h.Name)
		}
		return holder.Machines.CheckFree(ctx)
	})
}
