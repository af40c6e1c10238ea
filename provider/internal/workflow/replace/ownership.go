package replace

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// ownedBy reports whether the cluster's record names that resource, and describes the machines that have the name now.
func ownedBy(c *observe.Cluster, ownerDigest string) bool {
	return c.Record.Owner == ownerDigest && c.Record.ID == c.ID
}

// heldElsewhere reports whether another resource or checkout has the cluster in its state.
func heldElsewhere(c *observe.Cluster, ownerDigest string) bool {
	return c.HeldByOtherThan(c.Site.Holder(ownerDigest))
}

// madeByThisCheckout reports whether the resource made the profile's cluster from this checkout. The same stack in
// another checkout has the same owner, so only the holders tell the two apart.
func madeByThisCheckout(site *observe.Site, p *home.Profile, owner string) bool {
	ownerDigest := home.Digest(owner)
	if p.Record.Owner != ownerDigest {
		return false
	}
	holder := site.Holder(ownerDigest)
	heldByNoOther := !p.Record.Tracked && !p.HeldByOtherThan(holder)
	return heldByNoOther || p.HeldBy(holder)
}

// OwnedCluster returns the cluster of that name if the resource made it and a stack tracks it, and otherwise nil. A
// create takes such a cluster for its predecessor.
func OwnedCluster(ctx context.Context, site *observe.Site, name, owner string) *observe.Cluster {
	// Most previews have no such cluster, and needn't wait for the engine to say so.
	p := site.Profile(name)
	if !p.Record.Tracked || !madeByThisCheckout(site, p, owner) {
		return nil
	}

	c, err := site.Locate(ctx, observe.Ref{Name: name}, oplog.Discard())
	if err != nil {
		return nil
	}
	if !c.HasData() || !ownedBy(c, home.Digest(owner)) {
		return nil
	}
	return c
}
