package addons

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

func declaredSettings(s *spec.Cluster) map[string]string {
	return s.Values[options.AddonSettings].Settings()
}

func addonOf(key string) string {
	addon, _, _ := options.SplitSetting(key)
	return addon
}

// departedSettings returns the addons for which the profile has other values than the declared ones.
func departedSettings(s *spec.Cluster, c *observe.Cluster) (addons []string) {
	declared := declaredSettings(s)
	for _, key := range set.Union(c.Record.AddonSettings, slices.Collect(maps.Keys(declared))) {
		if stored, held := c.AddonSetting(key); held && stored != declared[key] {
			addons = append(addons, addonOf(key))
		}
	}
	return addons
}

// stageSettings writes the settings into the profile. Only those that were declared before are ever taken away.
func (r Cluster) stageSettings(ctx context.Context, e *reconcile.Env) error {
	s, declared, stale := r.Spec, declaredSettings(r.Spec), departedSettings(r.Spec, e.Op.Cluster)
	was, is := s.Old[options.AddonSettings], s.Values[options.AddonSettings]
	for _, entry := range slices.Concat(set.Without(was, is...), set.Without(is, was...)) {
		stale = append(stale, addonOf(entry))
	}
	return step.If(len(stale)+len(set.Without(s.Old.ListedAddons(), e.Op.Cluster.Record.Addons...)) > 0,
		e.Op.Store.Note(func(record *home.Record) {
			record.Addons, record.StaleAddons = set.Union(record.Addons, s.Old.ListedAddons()), set.Union(record.StaleAddons, stale)
			record.AddonSettings = set.Union(record.AddonSettings, slices.Collect(maps.Keys(declared)))
		}),
		e.Op.Store.Edit(func(c *home.Config) {
			for _, key := range e.Op.Cluster.Record.AddonSettings {
				c.SetAddonSetting(key, declared[key])
			}
		}),
	)(ctx)
}

// storeCredentials puts them in the cluster's Secrets, and in no file of the host. The Secret of a registry
// that was never declared is left as it is.
func (r Cluster) storeCredentials(ctx context.Context, e *reconcile.Env) error {
	secrets, unused := linked.CredentialSecrets(declaredSettings(r.Spec)), linked.CredentialSecrets(nil)
	recorded := map[string]string{}
	for _, key := range e.Op.Cluster.Record.AddonSettings {
		recorded[key] = "declared"
	}
	ours := linked.CredentialSecrets(recorded)
	if maps.DeleteFunc(ours, func(name string, data map[string]string) bool { return maps.Equal(data, unused[name]) }); len(ours) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		changed, err := e.Op.Cluster.API.SetSystemSecret(ctx, name, secrets[name], ours[name] != nil)
		if changed {
			err = errors.Join(err, e.Op.Store.Update(func(record *home.Record) {
				record.StaleAddons = set.Union(record.StaleAddons, []string{options.CredentialsAddon})
			}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// heldSettings returns the declared entries with the values that the profile has for them.
func heldSettings(c *observe.Cluster, declared options.Value) (entries options.Value) {
	for key, value := range declared.Settings() {
		if stored, held := c.AddonSetting(key); held {
			value = stored
		}
		if value != "" {
			entries = append(entries, key+"="+value)
		}
	}
	slices.Sort(entries)
	return entries
}
