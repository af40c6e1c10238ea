package protocol

import "github.com/pulumi/pulumi/sdk/v3/go/property"

// An echo is an output that repeats an input as the program gave it. The resources never see echoes: the server
// removes them from a state before a typed method runs, and adds them to the outputs afterwards.

// withoutEchoes returns a state with only the outputs that the state's struct has.
func (c *Call) withoutEchoes(state property.Map) property.Map {
	return state.Delete(c.shape.Echoed()...)
}

// withEchoes adds the inputs to the outputs, with their secret marks.
func (c *Call) withEchoes(outputs, inputs property.Map) property.Map {
	outputs = c.withoutEchoes(outputs)
	if outputs.Len() == 0 {
		return outputs // the method has failed, and has no state to return
	}

	for _, name := range c.shape.Echoed() {
		if input := inputs.Get(name); !input.IsNull() {
			outputs = outputs.Set(name, input)
		}
	}
	return outputs
}
