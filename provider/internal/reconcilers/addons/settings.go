package addons

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// declaredSettings returns the input addonSettings by its keys, which have the form ADDON.SETTING.
func declaredSettings(s *spec.Cluster) map[string]string {
	return s.Values[options.AddonSettings].Settings()
}

// hasUnknownSettings reports whether an input that configures an addon is not known yet.
func hasUnknownSettings(s *spec.Cluster) bool {
	return s.IsUnknown(options.AddonSettings, options.LoadBalancer, options.LoadBalancerRange)
}

// addonOf returns the addon that a setting belongs to.
func addonOf(setting string) string {
	addon, _, _ := options.SplitSetting(setting)
	return addon
}

// addonsWithOtherSettings returns the addons for which the profile has other values than the declared ones.
func addonsWithOtherSettings(s *spec.Cluster, c *observe.Cluster) []string {
	declared := declaredSettings(s)
	var addons []string
	for _, key := range set.Union(c.Record.AddonSettings, slices.Collect(maps.Keys(declared))) {
		if stored, inProfile := c.AddonSetting(key); inProfile && stored != declared[key] {
			addons = append(addons, addonOf(key))
		}
	}
	return addons
}

// addonsWithEditedSettings returns the addons whose settings the program has changed since the last update.
func addonsWithEditedSettings(s *spec.Cluster) []string {
	old := s.Old[options.AddonSettings]
	next := s.Values[options.AddonSettings]
	var addons []string
	for _, entry := range slices.Concat(set.Without(old, next...), set.Without(next, old...)) {
		addons = append(addons, addonOf(entry))
	}
	return addons
}

// stageSettings writes the declared settings into the profile, and records their addons as stale, so that those are
// applied again. It only ever removes a setting that the program declared before.
func (r Cluster) stageSettings(_ context.Context, e *reconcile.Env) error {
	stale := slices.Concat(addonsWithOtherSettings(r.Spec, e.Op.Cluster), addonsWithEditedSettings(r.Spec))
	listedBefore := r.Spec.Old.ListedAddons()
	unrecorded := set.Without(listedBefore, e.Op.Cluster.Record.Addons...)
	if len(stale) == 0 && len(unrecorded) == 0 {
		return nil
	}

	declared := declaredSettings(r.Spec)
	err := e.Op.Store.Update(func(record *home.Record) {
		record.Addons = set.Union(record.Addons, listedBefore)
		record.StaleAddons = set.Union(record.StaleAddons, stale)
		record.AddonSettings = set.Union(record.AddonSettings, slices.Collect(maps.Keys(declared)))
	})
	if err != nil {
		return err
	}
	return e.Op.Store.Configure(func(c *home.Config) error {
		// A recorded key that is no longer declared gets the empty value, which removes the setting.
		for _, key := range e.Op.Cluster.Record.AddonSettings {
			c.SetAddonSetting(key, declared[key])
		}
		return nil
	})
}
