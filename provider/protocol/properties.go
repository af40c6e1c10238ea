package protocol

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Plain returns a value as JSON would hold it, with options.Unknown for what is not known yet.
func Plain(value property.Value) any {
	switch {
	case value.IsComputed():
		return options.Unknown{}
	case value.IsNull():
		return nil
	case value.IsBool():
		return value.AsBool()
	case value.IsNumber():
		return value.AsNumber()
	case value.IsString():
		return value.AsString()
	case value.IsArray():
		entries := make([]any, value.AsArray().Len())
		for i, entry := range value.AsArray().All {
			entries[i] = Plain(entry)
		}
		return entries
	case value.IsMap():
		return PlainMap(value.AsMap())
	}
	return value
}

func PlainMap(values property.Map) map[string]any {
	fields := make(map[string]any, values.Len())
	for name, value := range values.All {
		fields[name] = Plain(value)
	}
	return fields
}

func FromPlain(value any) property.Value {
	return resource.FromResourcePropertyValue(resource.NewPropertyValue(value))
}

// SecretTexts collects the strings that are secret, by their own mark or by that of their list.
func SecretTexts(value property.Value, secret bool) []string {
	secret = secret || value.Secret()
	var texts []string
	switch {
	case value.IsString() && secret:
		texts = append(texts, value.AsString())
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

// SecretOutputs are secret in state however the resource got there: infer marks none on a Read.
var SecretOutputs = []string{"kubeconfig", "clientCertificate", "clientKey", "clusterCaCertificate"}

// freeFormInputs may hold secrets, and a cluster that is adopted has no marks that say so.
var freeFormInputs = []string{options.DockerEnv, options.DockerOpt, options.ExtraConfig}

func markSecrets(outputs property.Map) property.Map {
	return markAsSecret(outputs, append([]string{"caKey"}, SecretOutputs...))
}

func markAsSecret(outputs property.Map, names []string) property.Map {
	for _, name := range names {
		if value, found := outputs.GetOk(name); found {
			outputs = outputs.Set(name, value.WithSecret(true))
		}
	}
	return outputs
}

// WithNumbers reads the named inputs as numbers where configuration has given them as text.
func WithNumbers(inputs property.Map, names ...string) property.Map {
	for _, name := range names {
		if value := inputs.Get(name); value.IsString() {
			if number, err := strconv.Atoi(strings.TrimSpace(value.AsString())); err == nil {
				inputs = inputs.Set(name, property.WithGoValue(value, float64(number)))
			}
		}
	}
	return inputs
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
			credentials := slices.DeleteFunc(slices.Collect(maps.Keys(settings.AsMap().AsMap())), func(name string) bool { return !options.IsCredential(name) })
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

func Text(optional *string) string {
	if optional == nil {
		return ""
	}
	return strings.TrimSpace(*optional)
}

func OldText(c *Call, name string) string {
	text, _ := Plain(c.OldInputs.Get(name)).(string)
	return text
}
