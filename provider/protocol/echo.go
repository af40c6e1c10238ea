package protocol

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Every input is also an output, as it was given. Those outputs are added and taken off around the
// typed methods, whose states hold only what the provider finds out.

// withoutEcho returns a state as the typed methods know it.
func (c *Call) withoutEcho(state property.Map) property.Map { return state.Delete(c.echoed...) }

// withEcho adds the inputs to the outputs, with their secret marks.
func (c *Call) withEcho(outputs, inputs property.Map) property.Map {
	outputs = c.withoutEcho(outputs)
	if outputs.Len() == 0 {
		return outputs
	}
	for name, input := range inputs.All {
		if output, found := outputs.GetOk(name); found && input.HasSecrets() {
			outputs = outputs.Set(name, output.WithSecret(true))
		} else if slices.Contains(c.echoed, name) && !input.IsNull() {
			outputs = outputs.Set(name, input)
		}
	}
	return outputs
}

// newlySecret returns the inputs that have become secret while the state has them in the clear.
func (c *Call) newlySecret(state property.Map) []string {
	return slices.DeleteFunc(slices.Clone(c.echoed), func(name string) bool {
		output, stored := state.GetOk(name)
		return !stored || output.HasSecrets() || !c.Inputs.Get(name).HasSecrets()
	})
}
