package cluster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// beginHandover writes down, before anything else happens, that the cluster makes way.
func (c *Cluster) beginHandover(ctx context.Context, successor home.Link, owner string) error {
	c.Record.ID = c.ID
	if err := inOrder(ctx, c.dropSuccessorOtherThan(successor), when(c.Damaged, local(c.saveProfile)), local(c.saveRecord)); err != nil {
		return err
	}
	handover := cmp.Or(c.handover, c.manager.Home.NewHandover(c.Name, c.ID, c.Status))
	handover.Successor, handover.Owner = &successor, home.Digest(owner)
	if err := handover.Save(); err != nil {
		return err
	}
	c.handover = handover
	return nil
}

// setAside frees the stopped cluster's name, and all that its machines hold but their data.
func (c *Cluster) setAside(ctx context.Context) error {
	if c.away() {
		return nil
	}
	c.log.Status("Setting the old cluster aside")
	c.handover.Aside = true
	return inOrder(ctx,
		local(c.handover.Save),
		func(ctx context.Context) error { return c.machines.Volumes().SetAside(ctx, c.handover.Tag()) },
		local(c.removeContext),
		local(c.handover.MoveAway),
		local(func() error { c.log.Notef("the old cluster is set aside"); return nil }),
	)
}

// endHandover leaves the cluster to Pulumi, which deletes it or keeps it.
func (c *Cluster) endHandover() error {
	if !c.handover.Aside {
		c.log.Info(fmt.Sprintf("The old cluster stays the minikube profile %q until Pulumi deletes it", c.Name))
	} else {
		c.log.Info("Until Pulumi deletes it, the old cluster is kept " + c.whereKept())
	}
	return c.releaseSuccessor()
}

// releaseSuccessor has a delete of this cluster leave its successor alone.
func (c *Cluster) releaseSuccessor() error {
	if c.handover == nil || !c.handover.Aside {
		return c.forgetHandover()
	}
	ended := *c.handover
	ended.Successor, ended.Owner = nil, ""
	return ended.Save()
}

func (c *Cluster) whereKept() string {
	tag := c.handover.Tag()
	return fmt.Sprintf("in %s and the volume %s. It can be imported as %s@%s", c.handover.Folder(), machines.KeptVolume(c.Name, tag), c.Name, tag)
}

// dispose clears a name of what an interrupted create left. One that was built may have been used
// since, so it is only set aside.
func (c *Cluster) dispose(ctx context.Context) error {
	if !c.Whole() {
		c.log.Status("Removing what an interrupted create left")
		return c.erase(ctx)
	}
	if c.machines.Volumes() == nil {
		return fmt.Errorf("an interrupted create left the cluster %q, which has other inputs. "+
			"Declare those again, or remove it with `minikube delete -p %[1]s`", c.Name)
	}
	if err := c.stop(ctx); err != nil {
		return err
	}
	c.handover = cmp.Or(c.handover, c.manager.Home.NewHandover(c.Name, c.ID, c.Status))
	c.handover.OrphanOf = c.Record.Owner
	if err := c.Hold(c.manager.holder(c.Record.Owner)); err != nil {
		return err
	}
	c.log.Warning("An interrupted create left a cluster that no longer fits the inputs. Until this resource is deleted or replaced, it is kept " + c.whereKept())
	return c.setAside(ctx)
}

// withSuccessor runs work on the cluster's unfinished successor, if any part of one exists.
func (c *Cluster) withSuccessor(ctx context.Context, work func(successor *Cluster) error) error {
	if c.handover == nil || c.handover.Successor == nil {
		return nil
	}
	link := c.handover.Successor
	return c.with(ctx, link.Home, Ref{Name: link.Name}, func(successor *Cluster) error {
		if successor.Record.Predecessor != c.handover.ID || !successor.ownedBy(c.handover.Owner) || successor.heldElsewhere(c.handover.Owner) {
			return nil
		}
		return work(successor)
	})
}

// dropSuccessor takes the successor out of the way. unused says that nobody can have put data on it.
func (c *Cluster) dropSuccessor(ctx context.Context, unused bool) error {
	return c.withSuccessor(ctx, func(successor *Cluster) error {
		if unused {
			return successor.erase(ctx)
		}
		c.Record.OrphanHomes = union(c.Record.OrphanHomes, []string{successor.manager.Home.Dir})
		return inOrder(ctx, when(c.OnDisk(), local(c.saveRecord)), successor.examine, successor.dispose)
	})
}

// dropSuccessorOtherThan is for an interrupted replacement that goes on under yet another name or home.
func (c *Cluster) dropSuccessorOtherThan(wanted home.Link) step {
	return when(c.handover != nil && c.handover.Successor != nil && *c.handover.Successor != wanted,
		func(ctx context.Context) error { return c.dropSuccessor(ctx, false) })
}

// Superseded reports whether the cluster is set aside, with no replacement under way that could be taken back.
func (c *Cluster) Superseded() bool { return c.Presence == SetAside && c.handover.Successor == nil }

// takeBack undoes a handover from any point. The cluster is then present, and may lack its containers.
func (c *Cluster) takeBack(successorUnused bool) step {
	return func(ctx context.Context) error {
		ref, handover := c.ref(), c.handover
		look := func(ctx context.Context) error { return c.find(ctx, ref) }
		return inOrder(ctx,
			look,
			func(ctx context.Context) error { return c.dropSuccessor(ctx, successorUnused) },
			when(handover.Aside,
				provided(c.away, c.checkNameIsFree),
				local(handover.MoveBack),
				look,
				func(ctx context.Context) error { return c.machines.Volumes().BringBack(ctx, handover.Tag()) },
			),
			local(func() error { c.Record.Unfinished = c.Record.Unfinished || !successorUnused; return c.saveRecord() }),
			local(handover.Remove),
			look,
			c.open,
		)
	}
}

func (c *Cluster) checkNameIsFree(ctx context.Context) error {
	return c.with(ctx, "", Ref{Name: c.Name, Driver: c.Driver}, func(holder *Cluster) error {
		if holder.Presence != Absent {
			return fmt.Errorf("%w: the cluster that was set aside needs its name back, and another %q exists; remove that one first", machines.ErrTaken, c.Name)
		}
		return holder.machines.CheckFree(ctx)
	})
}
