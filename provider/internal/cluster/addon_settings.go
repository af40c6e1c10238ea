package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func (a addonChange) settings() map[string]string { return a.values[options.AddonSettings].Settings() }

func addonOf(key string) string {
	addon, _, _ := options.SplitSetting(key)
	return addon
}

func editedAddons(old, next options.Values) (addons []string) {
	was, is := old[options.AddonSettings], next[options.AddonSettings]
	for _, entry := range slices.Concat(without(was, is...), without(is, was...)) {
		addons = append(addons, addonOf(entry))
	}
	return addons
}

// departedSettings returns the addons for which the profile has other values than the declared ones.
func (c *Cluster) departedSettings(declared map[string]string) (addons []string) {
	for _, key := range union(c.Record.AddonSettings, slices.Collect(maps.Keys(declared))) {
		if stored, held := c.AddonSetting(key); held && stored != declared[key] {
			addons = append(addons, addonOf(key))
		}
	}
	return addons
}

// stageSettings writes the settings into the profile. Only those that were declared before are ever taken away.
func (a addonChange) stageSettings() error {
	c, declared := a.c, a.settings()
	stale := union(a.edited, c.departedSettings(declared))
	if c.balancerDrift(a.values) != "" {
		stale = append(stale, options.BalancerAddon)
	}
	if len(stale) == 0 {
		return nil
	}
	c.Record.StaleAddons = union(c.Record.StaleAddons, stale)
	c.Record.AddonSettings = union(c.Record.AddonSettings, slices.Collect(maps.Keys(declared)))
	if err := c.saveRecord(); err != nil {
		return err
	}
	for _, key := range c.Record.AddonSettings {
		c.SetAddonSetting(key, "")
	}
	for key, value := range declared {
		c.SetAddonSetting(key, value)
	}
	return c.saveProfile()
}

// storeCredentials puts them in the cluster's Secrets, and in no file of the host. The Secret of a registry
// that was never declared is left as it is.
func (a addonChange) storeCredentials(ctx context.Context) error {
	c, settings := a.c, a.settings()
	secrets, unused := linked.CredentialSecrets(settings), linked.CredentialSecrets(nil)
	recorded := map[string]string{}
	for _, key := range c.Record.AddonSettings {
		recorded[key] = "declared"
	}
	ours := linked.CredentialSecrets(recorded)
	if maps.DeleteFunc(ours, func(name string, data map[string]string) bool { return maps.Equal(data, unused[name]) }); len(ours) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		changed, err := c.api.SetSystemSecret(ctx, name, secrets[name], ours[name] != nil)
		if changed {
			c.Record.StaleAddons = union(c.Record.StaleAddons, []string{options.CredentialsAddon})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// heldSettings returns the declared entries with the values that the profile has for them.
func (c *Cluster) heldSettings(declared options.Value) (entries options.Value) {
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
