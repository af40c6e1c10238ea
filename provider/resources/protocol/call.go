// Package protocol adds to Pulumi's infer library what its typed methods leave out: unknown values, old inputs, secrets and autonaming.
package protocol

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/mapper"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// Call holds what infer's typed requests leave out: the URN, the old inputs, and which values are
// unknown or secret.
type Call struct {
	URN               resource.URN
	Inputs, OldInputs property.Map
	// Ignored holds the resource option ignoreChanges.
	Ignored []string
	shape   Shape
	// secrets is shared by all calls of this instance of the provider.
	secrets *secretStore
	// quiet drops the call's messages.
	quiet bool
	// preview replaces infer's guess at which outputs are known.
	preview *property.Map
	// statusShown is set once the resource's row shows a status.
	statusShown atomic.Bool
}

type callKey struct{}

func CallOf(ctx context.Context) *Call { return ctx.Value(callKey{}).(*Call) }

// Unknown reports whether any of the inputs is not fully known yet.
func (c *Call) Unknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.Inputs.Get(name).HasComputed() })
}

// PreviewAs makes state the preview's outputs, with the named ones unknown.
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

func (c *Call) outputs(inferred property.Map) property.Map {
	if c.preview != nil {
		inferred = *c.preview
	}
	// infer copies an input that is an empty list or map to the outputs, and then can't decode them.
	empty := func(v property.Value) bool {
		return v.IsArray() && v.AsArray().Len() == 0 || v.IsMap() && v.AsMap().Len() == 0
	}
	for name, value := range c.Inputs.All {
		if empty(value) && empty(inferred.Get(name)) {
			inferred = inferred.Delete(name)
		}
	}
	return c.withSecretMarks(c.withEcho(inferred, c.Inputs))
}

// Request says who asks for an operation.
func Request(ctx context.Context) operation.Request {
	c := CallOf(ctx)
	return operation.Request{Owner: string(c.URN), Secrets: c.secretTexts(), Report: reporter{p.GetLogger(ctx), c}}
}

// Partial has Pulumi keep the state that comes with the error, and finish the job next time.
func Partial(err error) error {
	if err == nil {
		return nil
	}
	return infer.ResourceInitFailedError{Reasons: []string{err.Error()}}
}

// Touched reports whether a failed operation had begun to change things.
func Touched(err error) bool {
	var failure *operation.Error
	return errors.As(err, &failure) && failure.Touched
}
