package protocol

import "github.com/pulumi/pulumi/sdk/v3/go/property"

// Every input is also an output, as it was given. Those outputs are added and taken off around the
// typed methods, whose states hold only what the provider finds out.

// withoutEcho returns a state as the typed methods know it.
func (c *Call) withoutEcho(state property.Map) property.Map { return state.Delete(c.shape.Echoed()...) }

// withEcho adds the inputs to the outputs, with their secret marks.
func (c *Call) withEcho(outputs, inputs property.Map) property.Map {
	outputs = c.withoutEcho(outputs)
	if outputs.Len() == 0 {
		return outputs
	}
	for _, name := range c.shape.Echoed() {
		if input := inputs.Get(name); !input.IsNull() {
			outputs = outputs.Set(name, input)
		}
	}
	return outputs
}
