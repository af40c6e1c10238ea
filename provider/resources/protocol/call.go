package protocol

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/mapper"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Call describes one call from Pulumi. It holds what infer's typed requests leave out: the URN, the old inputs, and
// which values are unknown or secret.
type Call struct {
	URN       resource.URN
	Inputs    property.Map
	OldInputs property.Map
	// Ignored holds the resource option ignoreChanges.
	Ignored []string

	shape Shape
	// secrets is shared by all calls of this instance of the provider.
	secrets *secretStore
	// quiet is set when the call's messages are to be dropped.
	quiet bool
	// preview holds the outputs that PreviewAs has set, or nil.
	preview *property.Map
	// statusShown is set once the resource's row in Pulumi's display shows a status.
	statusShown atomic.Bool
}

type callKey struct{}

// CallOf returns the call that a resource's method is answering.
func CallOf(ctx context.Context) *Call {
	return ctx.Value(callKey{}).(*Call)
}

// Unknown reports whether any of the named inputs is unknown, or has an unknown part. That happens only in a preview.
func (c *Call) Unknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return c.Inputs.Get(name).HasComputed()
	})
}

// Changed reports whether an input differs from the old one as the program wrote it, whatever the two mean.
func (c *Call) Changed(name string) bool {
	return !c.OldInputs.Get(name).Equals(c.Inputs.Get(name))
}

// OldText returns an old input that is a string, and otherwise "".
func (c *Call) OldText(name string) string {
	text, _ := Plain(c.OldInputs.Get(name)).(string)
	return text
}

// PreviewAs sets the outputs of a preview: those in state, except that the named ones are unknown. They take the place
// of what the typed method returns, for which infer would guess which outputs are known.
func (c *Call) PreviewAs(state any, unknown ...string) error {
	fields, err := mapper.New(nil).Encode(state)
	if err != nil {
		return err
	}

	outputs := FromPlain(fields).AsMap()
	for _, name := range unknown {
		outputs = outputs.Set(name, property.New(property.Computed))
	}
	c.preview = &outputs
	return nil
}

// finishOutputs turns what infer returned from a create or an update into the outputs for Pulumi.
func (c *Call) finishOutputs(outputs property.Map) property.Map {
	if c.preview != nil {
		outputs = *c.preview
	}

	// infer copies an input that is an empty list or map to the outputs, and then can't decode them.
	for name, input := range c.Inputs.All {
		if isEmptyCollection(input) && isEmptyCollection(outputs.Get(name)) {
			outputs = outputs.Delete(name)
		}
	}

	outputs = c.withEchoes(outputs, c.Inputs)
	return c.withSecretMarks(outputs)
}

func isEmptyCollection(value property.Value) bool {
	if value.IsArray() {
		return value.AsArray().Len() == 0
	}
	return value.IsMap() && value.AsMap().Len() == 0
}
