package protocol

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// This file decides which outputs get a secret mark, so that Pulumi encrypts them in the state.

// MarkAsSecret returns the properties with a secret mark on each of the named ones that exists.
func MarkAsSecret(properties property.Map, names ...string) property.Map {
	for _, name := range names {
		if value, found := properties.GetOk(name); found {
			properties = properties.Set(name, value.WithSecret(true))
		}
	}
	return properties
}

// withSecretMarks marks each output that is always secret, or that would reveal a secret input.
func (c *Call) withSecretMarks(outputs property.Map) property.Map {
	return MarkAsSecret(outputs, c.unmarkedSecrets(outputs)...)
}

// unmarkedSecrets returns the sorted names of the outputs that need a secret mark and have none.
func (c *Call) unmarkedSecrets(outputs property.Map) []string {
	var names []string
	for name, output := range outputs.AllStable {
		if !output.Secret() && c.needsSecretMark(name, output) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Call) needsSecretMark(name string, output property.Value) bool {
	if _, inStateStruct := c.shape.outputs[name]; inStateStruct {
		quotesSecret := c.shape.quotesOthers(name) && slices.ContainsFunc(allTexts(output), c.secrets.has)
		return c.shape.alwaysSecret(name) || c.hasSecretSource(name) || quotesSecret
	}
	return echoRevealsSecret(output, c.Inputs.Get(name))
}

// echoRevealsSecret reports whether an echo shows a secret of its input in the clear. An echo that has the input's own
// marks does not, even if those are only on single entries.
func echoRevealsSecret(echo, input property.Value) bool {
	if !input.HasSecrets() {
		return false
	}
	if !echo.HasSecrets() {
		return true
	}

	inEcho := allTexts(echo)
	markedInEcho := SecretTexts(echo)
	return slices.ContainsFunc(SecretTexts(input), func(secret string) bool {
		return slices.Contains(inEcho, secret) && !slices.Contains(markedInEcho, secret)
	})
}

// hasSecretSource reports whether an output is derived from something secret.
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
