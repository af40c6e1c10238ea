package replace

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
)

// Pulumi creates a replacement first and deletes afterwards, if nothing forbids that. So the old
// cluster only makes way here, and comes back if its successor fails. A home.Handover says how far
// that has got, so that the next run can go either way.

func (n *Creation) replace(ctx context.Context, old *operation.Handle) error {
	h := n.h
	successor := home.Link{Home: h.Cluster.Site.Home.Dir, Name: h.Cluster.Name}
	if old.Cluster.Handover != nil && old.Cluster.Handover.Successor != nil && *old.Cluster.Handover.Successor != successor {
		n.orphanHomes = []string{old.Cluster.Handover.Successor.Home}
	}
	if err := step.Run(ctx, old.Examine, step.If(!old.Cluster.HasData() && old.Cluster.Handover != nil, dropSuccessorOtherThan(old, successor), n.lookAgain)); err != nil {
		return err
	}
	n.orphanHomes = set.Union(n.orphanHomes, old.Cluster.Record.OrphanHomes)
	holdsName := old.Cluster.Name == h.Cluster.Name && !old.Cluster.GaveUpName() && !old.Cluster.HasUnfinishedSuccessor && old.Cluster.Presence != observe.Absent
	// A name that is taken must not cost the old cluster anything.
	if err := step.If(!holdsName || old.Cluster.Site.Home != h.Cluster.Site.Home && h.Cluster.OnDisk(), n.checkName)(ctx); err != nil {
		return err
	}
	inTheWay := holdsName || old.Cluster.HasData() && (old.Cluster.Presence == observe.SetAside || sharesAddress(old.Cluster, n.Spec.Values))
	switch {
	case old.Cluster.HasUnfinishedSuccessor || old.Cluster.Presence == observe.Absent:
		return n.makeAfter(old, successor)(ctx)
	case !old.Cluster.HasData():
		return step.Run(ctx, step.On(old, erase), n.lookAgain, n.checkName, n.makeAfter(old, successor))
	case inTheWay && old.Cluster.Machines.Volumes() == nil:
		return fmt.Errorf("%w: the cluster %q is in the way, and the %s driver can't set it aside. To have Pulumi delete it first, "+
			"set deleteBeforeReplace and no retainOnDelete. To go on using it, import it", machines.ErrTaken, old.Cluster.Name, old.Cluster.Driver)
	}

	err := step.Run(ctx,
		beginHandover(old, successor),
		// On one host the two compete for ports and memory, in ways that can't be known here.
		step.If(inTheWay || !driver.IsSSH(old.Cluster.Driver) && !driver.IsSSH(h.Cluster.Driver), step.On(old, boot.Stop)),
		step.If(inTheWay, step.On(old, setAside), n.lookAgain, n.checkName),
		n.make,
		step.Local(func() error { return endHandover(old) }),
	)
	if err == nil {
		return nil
	}
	// With the successor in the state, Pulumi would delete the old cluster at its next run.
	n.Claimed = false
	h.FailureNote = "The old cluster is kept; the next `pulumi up` goes on, or brings it back if its inputs are as they were."
	if ctx.Err() != nil || old.Cluster.Handover == nil {
		return err
	}
	status := old.Cluster.Handover.Status
	old.Cluster.Log.Status("Taking the replacement back")
	if failure := step.Run(ctx, TakeBack(old, n.fresh), func(ctx context.Context) error { return loops.Revive(ctx, old, status) }); failure != nil {
		return fmt.Errorf("%w\nTaking the replacement back failed too: %w", err, failure)
	}
	h.FailureNote = "The replacement was taken back, and the old cluster is as it was."
	return err
}

// makeAfter is make for a predecessor that is gone. Where the successor has another name or home, a
// handover lets the predecessor's delete find what a kill leaves of it.
func (n *Creation) makeAfter(gone *operation.Handle, successor home.Link) step.Step {
	return func(ctx context.Context) error {
		release, oldHome := step.Local(func() error { return releaseSuccessor(gone) }), gone.Cluster.Site.Home.Dir
		// The old home may be on another machine, or another user's.
		if successor == (home.Link{Home: oldHome, Name: gone.Cluster.Name}) || !home.Exists(oldHome) || link(gone, n.Predecessor.ID, observe.Stopped, successor) != nil {
			return step.Run(ctx, release, n.make)
		}
		n.orphanHomes = set.Union(n.orphanHomes, []string{oldHome})
		err := n.make(ctx)
		if failure := step.Run(ctx, context.Cause, release); failure != nil {
			n.Claimed = false // the predecessor's delete would erase it
			return cmp.Or(err, failure)
		}
		return err
	}
}

// sharesAddress reports whether a cluster of the values needs the machine or the network that old has.
func sharesAddress(old *observe.Cluster, values options.Values) bool {
	if driver.IsSSH(old.Driver) {
		return values[options.SshIpAddress].String() == old.SSHIPAddress
	}
	address, _ := netip.ParseAddr(old.Nodes[0].IP)
	return old.Machines.Volumes() != nil && options.NodeNetwork(values[options.StaticIp], old.Site.Library.WantedSubnet(values)).Contains(address)
}

// GoesFirst reports whether Pulumi must delete the cluster before a successor with those values can be built.
// renames says that the successor gets a name of its own.
func GoesFirst(c *observe.Cluster, values options.Values, renames bool) bool {
	name := values[options.ClusterName]
	return c.Machines.Volumes() == nil && (!renames && (name == nil || name.String() == c.Name) || sharesAddress(c, values))
}
