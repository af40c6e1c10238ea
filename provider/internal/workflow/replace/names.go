package replace

import (
	"fmt"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// UnfinishedName returns the name of a cluster that the resource began to create, and that no stack holds and no
// operation is working on. It returns "" if there is none.
func UnfinishedName(site *observe.Site, owner string) string {
	return site.Home.FirstWith(func(name string, record *home.Record) bool {
		if record.Owner != home.Digest(owner) || record.Tracked || home.Locked(name) {
			return false
		}
		return !site.Profile(name).HeldByOtherThan(site.Holder(record.Owner))
	})
}

// NameFor generates the name of a resource's next cluster. held is the name of its present cluster, if Pulumi has shown
// that. The resource keeps a name for as long as it can, and gets another when the old cluster can't be set aside.
func NameFor(site *observe.Site, resource, owner, held string) string {
	canReuse := func(name string) bool {
		return options.IsAutoName(resource, name) && canTakeName(site, name, owner, held)
	}
	tracked := site.Home.FirstWith(func(name string, record *home.Record) bool {
		return record.Tracked && canReuse(name)
	})
	for _, name := range []string{held, UnfinishedName(site, owner), tracked} {
		if canReuse(name) {
			return name
		}
	}

	holder := site.Holder(home.Digest(owner))
	for attempt := 0; ; attempt++ {
		name := options.AutoName(resource, fmt.Sprint(holder, attempt))
		if canTakeName(site, name, owner, held) {
			return name
		}
	}
}

// canTakeName reports whether the name is free, or has a cluster of the resource that can make way for the next one.
func canTakeName(site *observe.Site, name, owner, held string) bool {
	p := site.Profile(name)
	if !p.OnDisk() {
		return true
	}
	if name != held && !madeByThisCheckout(site, p, owner) {
		return false
	}

	isLeftover := !p.Record.Tracked && name != held
	if isLeftover {
		return true
	}
	if name != held && p.HeldInAnotherState(site.Holder(home.Digest(owner)), site.ProviderID) {
		return false
	}
	if p.Config == nil {
		return true
	}
	return driver.IsKIC(p.Driver) // only a cluster of containers can be set aside
}
