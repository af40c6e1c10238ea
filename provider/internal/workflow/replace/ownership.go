// Package replace decides whose a name is, creates a cluster in its predecessor's place, and deletes one.
package replace

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// ownedBy reports whether the record is that resource's, and is of the machines that have the name now.
func ownedBy(c *observe.Cluster, ownerDigest string) bool {
	return c.Record.Owner == ownerDigest && c.Record.ID == c.ID
}

// heldElsewhere reports whether another resource or checkout has the cluster in its state.
func heldElsewhere(c *observe.Cluster, ownerDigest string) bool {
	return c.HeldByOtherThan(c.Site.Holder(ownerDigest))
}

// isOurs reports whether the resource made the profile's cluster, and not its twin in another checkout.
func isOurs(site *observe.Site, p *home.Profile, owner string) bool {
	holder := site.Holder(home.Digest(owner))
	return p.Record.Owner == home.Digest(owner) && (!p.Record.Tracked && !p.HeldByOtherThan(holder) || p.HeldBy(holder))
}

// Begun returns the name of a cluster that the resource began and that no stack holds, or "".
func Begun(site *observe.Site, owner string) string {
	return site.Home.FirstWith(func(name string, record *home.Record) bool {
		return record.Owner == home.Digest(owner) && !record.Tracked && !home.Locked(name) &&
			!site.Profile(name).HeldByOtherThan(site.Holder(record.Owner))
	})
}

// NameFor generates the name of a resource's next cluster. held is that of its present one, where Pulumi has shown it.
// A name stays for as long as it can, and changes where the old cluster could not be set aside.
func NameFor(site *observe.Site, resource, owner, held string) string {
	fits := func(name string) bool {
		p := site.Profile(name)
		return !p.OnDisk() || (name == held || isOurs(site, p, owner)) && (!p.Record.Tracked && name != held || p.Config == nil || driver.IsKIC(p.Driver))
	}
	usable := func(name string) bool { return options.IsAutoName(resource, name) && fits(name) }
	own := site.Home.FirstWith(func(name string, record *home.Record) bool { return record.Tracked && usable(name) })
	earlier := []string{held, Begun(site, owner), own}
	if i := slices.IndexFunc(earlier, usable); i >= 0 {
		return earlier[i]
	}
	for i := 0; ; i++ {
		if name := options.AutoName(resource, fmt.Sprint(site.Holder(home.Digest(owner)), i)); fits(name) {
			return name
		}
	}
}

// Own returns the cluster of that name if a stack was given it for that resource, and otherwise nil.
// A create takes it for its predecessor.
func Own(ctx context.Context, site *observe.Site, name, owner string) *observe.Cluster {
	// Most previews have no such cluster, and needn't wait for the engine to say so.
	if p := site.Profile(name); !p.Record.Tracked || !isOurs(site, p, owner) {
		return nil
	}
	if c, err := site.Locate(ctx, observe.Ref{Name: name}, oplog.Discard()); err == nil && c.HasData() && ownedBy(c, home.Digest(owner)) {
		return c
	}
	return nil
}
