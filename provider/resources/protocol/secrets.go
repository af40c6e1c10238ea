package protocol

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// withSecretMarks marks each output that is always secret, or that would give a secret input away.
func (c *Call) withSecretMarks(outputs property.Map) property.Map {
	return markAsSecret(outputs, c.exposed(outputs))
}

// exposed returns the sorted names of the outputs that should be secret, and are not.
func (c *Call) exposed(outputs property.Map) []string {
	var names []string
	for name, output := range outputs.AllStable {
		if !output.Secret() && c.mustBeSecret(name, output) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Call) mustBeSecret(name string, output property.Value) bool {
	if _, inState := c.shape.outputs[name]; inState {
		return c.shape.alwaysSecret(name) || c.hasSecretSource(name)
	}
	// An echo may keep the input's own marks, which can be on single entries.
	input := c.Inputs.Get(name)
	if !input.HasSecrets() {
		return false
	}
	if !output.HasSecrets() {
		return true
	}
	inOutput := SecretTexts(output, true)
	hiddenInOutput := SecretTexts(output, false)
	return slices.ContainsFunc(SecretTexts(input, false), func(text string) bool {
		return slices.Contains(inOutput, text) && !slices.Contains(hiddenInOutput, text)
	})
}

func (c *Call) hasSecretSource(output string) bool {
	return slices.ContainsFunc(c.shape.sources(output), c.isSecret)
}

// isSecret reports whether an input, or a setting of the provider, holds a secret.
func (c *Call) isSecret(source string) bool {
	if name, isSetting := strings.CutPrefix(source, providerPrefix); isSetting {
		return c.secrets.setting(name).HasSecrets()
	}
	return c.Inputs.Get(source).HasSecrets()
}

// SecretTexts collects the strings and numbers that are secret, by their own mark or by that of their list.
func SecretTexts(value property.Value, secret bool) []string {
	secret = secret || value.Secret()
	var texts []string
	switch {
	case value.IsString() && secret:
		texts = append(texts, value.AsString())
	case value.IsNumber() && secret:
		if text := strconv.FormatFloat(value.AsNumber(), 'f', -1, 64); len(text) >= oplog.ShortestValue {
			texts = append(texts, text)
		}
	case value.IsArray():
		for _, entry := range value.AsArray().All {
			texts = append(texts, SecretTexts(entry, secret)...)
		}
	case value.IsMap():
		for _, entry := range value.AsMap().All {
			texts = append(texts, SecretTexts(entry, secret)...)
		}
	}
	return texts
}

// freeFormInputs may hold secrets, and a cluster that is adopted has no marks that say so.
var freeFormInputs = []string{options.DockerEnv, options.DockerOpt, options.ExtraConfig}

func markAsSecret(outputs property.Map, names []string) property.Map {
	for _, name := range names {
		if value, found := outputs.GetOk(name); found {
			outputs = outputs.Set(name, value.WithSecret(true))
		}
	}
	return outputs
}

// markCredentials makes those in a resource's inputs secret, whether the program did or not.
func markCredentials(inputs property.Map) property.Map {
	return markPassword(markAddonCredentials(inputs))
}

func markAddonCredentials(inputs property.Map) property.Map {
	addons := inputs.Get(options.AddonSettings)
	if !addons.IsMap() {
		return inputs
	}
	marked := addons.AsMap()
	for addon, settings := range marked.All {
		if settings.IsMap() {
			names := slices.Collect(maps.Keys(settings.AsMap().AsMap()))
			credentials := slices.DeleteFunc(names, func(name string) bool { return !options.IsCredential(name) })
			marked = marked.Set(addon, property.WithGoValue(settings, markAsSecret(settings.AsMap(), credentials)))
		}
	}
	return inputs.Set(options.AddonSettings, property.WithGoValue(addons, marked))
}

func markPassword(inputs property.Map) property.Map {
	if proxy := inputs.Get("proxy"); proxy.IsMap() {
		return inputs.Set("proxy", property.WithGoValue(proxy, markAsSecret(proxy.AsMap(), []string{"password"})))
	}
	return inputs
}
