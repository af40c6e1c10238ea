package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Pulumi creates a replacement first and deletes afterwards, if nothing forbids that. So the old
// cluster only makes way here, and comes back if its successor fails. A home.Handover says how far
// that has got, so that the next run can go either way.

func (n *creation) replace(ctx context.Context, old *Cluster) error {
	successor := home.Link{Home: n.c.manager.Home.Dir, Name: n.c.Name}
	if err := inOrder(ctx, old.examine, when(!old.Whole() && old.handover != nil, old.dropSuccessorOtherThan(successor), n.lookAgain)); err != nil {
		return err
	}
	n.orphanHomes = old.Record.OrphanHomes
	holdsName := old.Name == n.c.Name && !old.away() && !old.succeeded && old.Presence != Absent
	// A name that is taken must not cost the old cluster anything.
	if err := when(!holdsName || old.manager.Home != n.c.manager.Home && n.c.OnDisk(), n.checkName)(ctx); err != nil {
		return err
	}
	inTheWay := holdsName || old.Whole() && (old.Presence == SetAside || sharesAddress(old, n.Values))
	switch {
	case old.succeeded || old.Presence == Absent:
		return n.makeAfter(old, successor)(ctx)
	case !old.Whole():
		return inOrder(ctx, old.erase, n.lookAgain, n.checkName, n.makeAfter(old, successor))
	case inTheWay && old.machines.Volumes() == nil:
		return fmt.Errorf("%w: the cluster %q is in the way, and the %s driver can't set it aside. To have Pulumi delete it first, "+
			"set deleteBeforeReplace and no retainOnDelete. To go on using it, import it", machines.ErrTaken, old.Name, old.Driver)
	}

	err := inOrder(ctx,
		func(ctx context.Context) error { return old.beginHandover(ctx, successor, n.Owner) },
		when(inTheWay || !n.runsApartFrom(old), old.stop),
		when(inTheWay, old.setAside, n.lookAgain, n.checkName),
		n.make,
		local(old.endHandover),
	)
	if err == nil {
		return nil
	}
	// With the successor in the state, Pulumi would delete the old cluster at its next run.
	n.claimed = false
	n.c.aftermath = "The old cluster is kept; the next `pulumi up` goes on, or brings it back if its inputs are as they were."
	if ctx.Err() != nil || old.handover == nil {
		return err
	}
	status := old.handover.Status
	old.log.Status("Taking the replacement back")
	if failure := inOrder(ctx, old.takeBack(n.fresh), old.reviveAs(status)); failure != nil {
		return fmt.Errorf("%w\nTaking the replacement back failed too: %w", err, failure)
	}
	n.c.aftermath = "The replacement was taken back, and the old cluster is as it was."
	return err
}

// makeAfter is make for a predecessor that is gone. Where the successor has another name or home, a
// handover lets the predecessor's delete find what a kill leaves of it.
func (n *creation) makeAfter(gone *Cluster, successor home.Link) step {
	return func(ctx context.Context) error {
		link := cmp.Or(gone.handover, gone.manager.Home.NewHandover(gone.Name, n.Predecessor.ID, Stopped))
		link.Successor, link.Owner = &successor, home.Digest(n.Owner)
		// The old home may be on another machine, or another user's.
		if oldHome := gone.manager.Home.Dir; successor == (home.Link{Home: oldHome, Name: gone.Name}) || !home.Exists(oldHome) || link.Save() != nil {
			return inOrder(ctx, local(gone.releaseSuccessor), n.make)
		}
		gone.handover, n.orphanHomes = link, union(n.orphanHomes, []string{gone.manager.Home.Dir})
		err := n.make(ctx)
		if ctx.Err() != nil {
			n.claimed = false
			return cmp.Or(err, ctx.Err())
		}
		if failure := gone.releaseSuccessor(); failure != nil {
			n.claimed = false // the predecessor's delete would erase it
			return cmp.Or(err, failure)
		}
		return err
	}
}

// sharesAddress reports whether a cluster of the values needs the machine or the network that old has.
func sharesAddress(old *Cluster, values options.Values) bool {
	if driver.IsSSH(old.Driver) {
		return values[options.SshIpAddress].String() == old.Config.SSHIPAddress
	}
	address, _ := netip.ParseAddr(old.Config.Nodes[0].IP)
	return old.machines.Volumes() != nil && options.NodeNetwork(values[options.StaticIp], old.manager.Library.WantedSubnet(values)).Contains(address)
}

// runsApartFrom reports whether one of the two is on another host. On one host they compete for
// ports and memory, in ways that can't be known here.
func (n *creation) runsApartFrom(old *Cluster) bool {
	return driver.IsSSH(old.Driver) || driver.IsSSH(n.c.Driver)
}

// GoesFirst reports whether Pulumi must delete the cluster before a successor with those values can be built.
// renames says that the successor gets a name of its own.
func (c *Cluster) GoesFirst(values options.Values, renames bool) bool {
	name := values[options.ClusterName]
	return c.machines.Volumes() == nil && (!renames && (name == nil || name.String() == c.Name) || sharesAddress(c, values))
}

// Own returns the cluster of that name if a stack was given it for that resource, and otherwise nil.
// A create takes it for its predecessor.
func (m *Manager) Own(ctx context.Context, name, owner string) *Cluster {
	if checkName(name) != nil {
		return nil
	}
	// Most previews have no such cluster, and needn't wait for the engine to say so.
	if p, err := m.Home.Load(name); err != nil || p.Record.Owner != home.Digest(owner) || !p.Record.Tracked || !p.HeldBy(m.Holder(owner)) {
		return nil
	}
	if c, err := m.locate(ctx, Ref{Name: name}, oplog.Discard()); err == nil && c.Whole() && c.ownedBy(home.Digest(owner)) {
		return c
	}
	return nil
}

// HasSuccessorOf reports, from the home's files alone, whether the cluster of that name replaced the one with that ID.
func (m *Manager) HasSuccessorOf(name, id string) bool {
	p, err := m.Home.Load(name)
	return err == nil && p.Record.Predecessor == id
}
