package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// credentialInputs returns the inputs that can hold keys or passwords, such as files and addonSettings.
func credentialInputs() []string {
	var names []string
	for _, option := range options.All {
		if option.Syntax.MayHoldSecrets() {
			names = append(names, option.Name)
		}
	}
	return names
}

// markCredentials returns the inputs with a secret mark on each value that is always secret.
func markCredentials(inputs property.Map) property.Map {
	for _, option := range options.All {
		if option.Secret {
			inputs = protocol.MarkAsSecret(inputs, option.Name)
		}
	}
	return markAddonCredentials(inputs)
}

// markAddonCredentials returns the inputs with each credential in addonSettings marked as secret.
func markAddonCredentials(inputs property.Map) property.Map {
	byAddon := inputs.Get(options.AddonSettings)
	if !byAddon.IsMap() {
		return inputs
	}

	markedByAddon := byAddon.AsMap()
	for addon, settings := range byAddon.AsMap().All {
		if !settings.IsMap() {
			continue
		}
		marked := settings.AsMap()
		for name := range settings.AsMap().All {
			if options.IsCredential(name) {
				marked = protocol.MarkAsSecret(marked, name)
			}
		}
		markedByAddon = markedByAddon.Set(addon, property.WithGoValue(settings, marked))
	}
	return inputs.Set(options.AddonSettings, property.WithGoValue(byAddon, markedByAddon))
}

// markImportedSettings marks the free-form settings of an imported cluster as secret. They may hold secrets, and no
// program has said whether they do.
func markImportedSettings(prior, outputs property.Map) property.Map {
	isImport := prior.Get("clusterId").IsNull()
	if !isImport {
		return outputs
	}
	return protocol.MarkAsSecret(outputs, options.DockerEnv, options.DockerOpt, options.ExtraConfig)
}
