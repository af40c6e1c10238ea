package addons

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// storeCredentials puts the settings of the registry-creds addon into the cluster's Secrets, and into no file on the
// host. The addon's pod needs a Secret for each kind of registry, so all are created. An existing one is overwritten
// only if the program has declared credentials for it.
func (r Cluster) storeCredentials(ctx context.Context, h *operation.Handle) error {
	managed := managedSecrets(h.Cluster.Record.AddonSettings)
	if len(managed) == 0 {
		return nil
	}

	secrets := linked.CredentialSecrets(declaredSettings(r.Spec))
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		changed, err := h.Cluster.API.SetSystemSecret(ctx, name, secrets[name], managed[name])
		if changed {
			// A write that has reported an error may still have reached the cluster.
			recordErr := h.Store.Update(func(record *home.Record) {
				record.StaleAddons = set.Union(record.StaleAddons, []string{options.CredentialsAddon})
			})
			err = errors.Join(err, recordErr)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// managedSecrets returns the names of the Secrets that hold any of these settings. It finds them by giving each
// setting a value, and comparing the Secrets with those for no settings at all.
func managedSecrets(keys []string) map[string]bool {
	settings := map[string]string{}
	for _, key := range keys {
		settings[key] = "declared"
	}

	defaults := linked.CredentialSecrets(nil)
	managed := map[string]bool{}
	for name, data := range linked.CredentialSecrets(settings) {
		if !maps.Equal(data, defaults[name]) {
			managed[name] = true
		}
	}
	return managed
}
