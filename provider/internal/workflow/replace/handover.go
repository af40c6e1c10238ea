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
	next := *cmp.Or(h.Cluster.Handover, h.Cluster.Site.Home.NewHandover(h.Cluster.Name, id, status))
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
		h.Store.Note(func(r *home.Record) { r.ID = h.Cluster.ID }),
		step.If(h.Cluster.Damaged, h.Store.Edit(nil)),
		step.Local(func() error { return link(h, h.Cluster.ID, h.Cluster.Status, successor) }),
	)
}

// setAside frees the stopped cluster's name, and all that its machines hold but their data.
func setAside(ctx context.Context, h *operation.Handle) error {
	if h.Cluster.GaveUpName() {
		return nil
	}
	h.Cluster.Log.Status("Setting the old cluster aside")
	if err := saveHandover(h, h.Cluster.ID, h.Cluster.Status, func(o *home.Handover) { o.Aside = true }); err != nil {
		return err
	}
	return step.Run(ctx,
		h.Cluster.Machines.Volumes().Aside(h.Cluster.Handover.Tag()).Move,
		step.Local(func() error { return kubectl.Remove(h.Cluster) }),
		step.Local(h.Cluster.Handover.MoveAway),
		step.Local(func() error { h.Cluster.Log.Notef("the old cluster is set aside"); return nil }),
	)
}

// endHandover leaves the cluster to Pulumi, which deletes it or keeps it.
func endHandover(h *operation.Handle) error {
	if !h.Cluster.Handover.Aside {
		h.Cluster.Log.Info(fmt.Sprintf("The old cluster stays the minikube profile %q until Pulumi deletes it", h.Cluster.Name))
	} else {
		h.Cluster.Log.Info("Until Pulumi deletes it, the old cluster is kept " + whereKept(h.Cluster.Handover))
	}
	return releaseSuccessor(h)
}

// releaseSuccessor has a delete of this cluster leave its successor alone.
func releaseSuccessor(h *operation.Handle) error {
	if h.Cluster.Handover == nil || !h.Cluster.Handover.Aside {
		return forgetHandover(h)
	}
	return saveHandover(h, h.Cluster.ID, h.Cluster.Status, func(o *home.Handover) { o.Successor, o.Owner = nil, "" })
}

func forgetHandover(h *operation.Handle) error {
	if h.Cluster.Handover == nil {
		return nil
	}
	err := h.Cluster.Handover.Remove()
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
	if !h.Cluster.HasData() {
		h.Cluster.Log.Status("Removing what an interrupted create left")
		return erase(ctx, h)
	}
	if h.Cluster.Machines.Volumes() == nil {
		return fmt.Errorf("an interrupted create left the cluster %q, which has other inputs. "+
			"Declare those again, or remove it with `minikube delete -p %[1]s`", h.Cluster.Name)
	}
	err := step.Run(ctx, step.On(h, boot.Stop), step.Local(func() error { return h.Cluster.Hold(h.Cluster.Site.Holder(h.Cluster.Record.Owner)) }), step.Local(func() error {
		return saveHandover(h, h.Cluster.ID, h.Cluster.Status, func(o *home.Handover) { o.Aside, o.OrphanOf = true, h.Cluster.Record.Owner })
	}))
	if err != nil {
		return err
	}
	h.Cluster.Log.Warning("An interrupted create left a cluster that no longer fits the inputs. Until this resource is deleted or replaced, it is kept " + whereKept(h.Cluster.Handover))
	return setAside(ctx, h)
}

// withSuccessor runs work on the cluster's unfinished successor, if any part of one exists.
func withSuccessor(ctx context.Context, h *operation.Handle, work func(context.Context, *operation.Handle) error) error {
	o := h.Cluster.Handover
	if o == nil || o.Successor == nil {
		return nil
	}
	return h.WithCluster(ctx, o.Successor.Home, observe.Ref{Name: o.Successor.Name}, func(successor *operation.Handle) error {
		ours := successor.Cluster.Record.Predecessor == o.ID && ownedBy(successor.Cluster, o.Owner) && !heldElsewhere(successor.Cluster, o.Owner)
		return step.If(ours, step.On(successor, work))(ctx)
	})
}

// dropSuccessor takes the successor out of the way, and keeps any data that it may have.
func dropSuccessor(ctx context.Context, h *operation.Handle) error {
	return withSuccessor(ctx, h, func(ctx context.Context, successor *operation.Handle) error {
		note := h.Store.Note(func(r *home.Record) {
			r.OrphanHomes = set.Union(r.OrphanHomes, []string{successor.Cluster.Site.Home.Dir})
		})
		return step.Run(ctx, step.If(h.Cluster.OnDisk(), note), successor.Examine, step.On(successor, dispose))
	})
}

// dropSuccessorOtherThan is for an interrupted replacement that goes on under yet another name or home.
func dropSuccessorOtherThan(h *operation.Handle, wanted home.Link) step.Step {
	return step.If(h.Cluster.Handover != nil && h.Cluster.Handover.Successor != nil && *h.Cluster.Handover.Successor != wanted, step.On(h, dropSuccessor))
}

// Superseded reports whether the cluster is set aside, with no replacement under way that could be taken back.
func Superseded(c *observe.Cluster) bool {
	return c.Presence == observe.SetAside && c.Handover.Successor == nil
}

// TakeBack undoes a handover from any point. The cluster is then present, and may lack its containers.
// successorUnused says that nobody can have put data on the successor.
func TakeBack(h *operation.Handle, successorUnused bool) step.Step {
	return func(ctx context.Context) error {
		handover, look := h.Cluster.Handover, step.On(h.Cluster.Ref(), h.Locate)
		return step.Run(ctx,
			look,
			step.If(successorUnused, func(ctx context.Context) error { return withSuccessor(ctx, h, erase) }),
			step.If(!successorUnused, step.On(h, dropSuccessor)),
			step.If(handover.Aside,
				step.When(func() bool { return h.Cluster.GaveUpName() }, step.On(h, checkNameIsFree)),
				step.Local(handover.MoveBack),
				look,
				func(ctx context.Context) error {
					return h.Cluster.Machines.Volumes().Aside(handover.Tag()).BringBack(ctx)
				},
			),
			h.Store.Note(func(r *home.Record) { r.Unfinished = r.Unfinished || !successorUnused }),
			step.Local(handover.Remove),
			look,
			h.ExaminePresent,
		)
	}
}

func checkNameIsFree(ctx context.Context, h *operation.Handle) error {
	return h.WithCluster(ctx, "", observe.Ref{Name: h.Cluster.Name, Driver: h.Cluster.Driver}, func(holder *operation.Handle) error {
		if holder.Cluster.Presence != observe.Absent {
			return fmt.Errorf("%w: the cluster that was set aside needs its name back, and another %q exists; remove that one first", machines.ErrTaken, h.Cluster.Name)
		}
		return holder.Cluster.Machines.CheckFree(ctx)
	})
}
