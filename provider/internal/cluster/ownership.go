package cluster

import (
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Holder identifies a resource in this checkout of its project.
func (m *Manager) Holder(owner string) string { return m.holder(home.Digest(owner)) }

func (m *Manager) holder(ownerDigest string) string { return home.Digest(ownerDigest + m.checkout) }

// NoteHolder notes that the resource's state, in this checkout, has the cluster. Failing that, a forced
// replacement is refused, which costs nothing.
func (c *Cluster) NoteHolder(owner string) {
	if c.Whole() && c.Record.Format != 0 {
		_ = c.Hold(c.manager.Holder(owner))
	}
}

// ownedBy reports whether the record is that resource's, and is of the machines that have the name now.
func (c *Cluster) ownedBy(ownerDigest string) bool {
	return c.Record.Owner == ownerDigest && c.Record.ID == c.ID
}

// heldElsewhere reports whether another resource or checkout has the cluster in its state.
func (c *Cluster) heldElsewhere(ownerDigest string) bool {
	return c.HeldByOtherThan(c.manager.holder(ownerDigest))
}

// Begun returns the name of a cluster that the resource began and that no stack holds, or "".
func (m *Manager) Begun(owner string) string {
	return m.Home.FirstWith(func(name string, record *home.Record) bool {
		return record.Owner == home.Digest(owner) && !record.Tracked && !home.Locked(name) &&
			!(&home.Profile{Home: m.Home, Name: name}).HeldByOtherThan(m.Holder(owner))
	})
}

// NameFor generates the name of a resource's next cluster. held is that of its present one, where Pulumi has shown it.
// A name stays for as long as it can, and changes where the old cluster could not be set aside.
func (m *Manager) NameFor(resource, owner, held string) string {
	fits := func(name string) bool {
		p, err := m.Home.Load(name)
		if err != nil || !p.OnDisk() {
			return true
		}
		ours := name == held || p.Record.Owner == home.Digest(owner) && (!p.Record.Tracked && !p.HeldByOtherThan(m.Holder(owner)) || p.HeldBy(m.Holder(owner)))
		return ours && (!p.Record.Tracked && name != held || p.Config == nil || driver.IsKIC(p.Config.Driver))
	}
	usable := func(name string) bool { return options.IsAutoName(resource, name) && fits(name) }
	own := m.Home.FirstWith(func(name string, record *home.Record) bool { return record.Tracked && usable(name) })
	earlier := []string{held, m.Begun(owner), own}
	if i := slices.IndexFunc(earlier, usable); i >= 0 {
		return earlier[i]
	}
	for i := 0; ; i++ {
		if name := options.AutoName(resource, fmt.Sprint(m.Holder(owner), i)); fits(name) {
			return name
		}
	}
}
