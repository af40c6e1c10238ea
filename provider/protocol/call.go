// Package protocol adds to Pulumi's infer library what its typed methods leave out: unknown values, old inputs, secrets and autonaming.
package protocol

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/mapper"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
)

// Call holds what infer's typed requests leave out: the URN, the old inputs, and which values are
// unknown or secret.
type Call struct {
	URN               resource.URN
	Inputs, OldInputs property.Map
	// Ignored holds the resource option ignoreChanges.
	Ignored []string
	// echoed names the inputs that have no output of their own.
	echoed []string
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

func (c *Call) Secrets() []string {
	return slices.Concat(SecretTexts(property.New(c.Inputs), false), SecretTexts(property.New(c.OldInputs), false))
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
	return c.withEcho(markSecrets(inferred), c.Inputs)
}

// Request says who asks for an operation.
func Request(ctx context.Context) operation.Request {
	c := CallOf(ctx)
	return operation.Request{Owner: string(c.URN), Secrets: c.Secrets(), Report: reporter{p.GetLogger(ctx), c}}
}

type reporter struct {
	log  p.Logger
	call *Call
}

func (r reporter) Status(message string) {
	r.call.statusShown.Store(true)
	r.log.InfoStatus(message)
}

func (r reporter) Info(message string)    { r.log.Info(message) }
func (r reporter) Warning(message string) { r.log.Warning(message) }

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

// within runs a method with its call in the context, and takes the secrets out of its error. A panic becomes an error: a plugin that dies
// takes every other cluster's operation with it.
func within[In, Out any](
	ctx context.Context, c *Call, method func(context.Context, In) (Out, error), req In,
) (resp Out, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = errors.New(oplog.Redactor(c.Secrets())(fmt.Sprintf("a fault in pulumi-minikube: %v\n%s", failure, debug.Stack())))
		}
		// Pulumi would leave the last status beside the finished step.
		if c.statusShown.Load() {
			p.GetLogger(ctx).InfoStatus("")
		}
	}()
	resp, err = method(context.WithValue(ctx, callKey{}, c), req)
	return resp, c.withoutSecrets(err)
}

// still makes a method that looks at a cluster wait for the operations on it.
func still[In, Out any](name property.Value, method func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, req In) (resp Out, err error) {
		text, _ := Plain(name).(string)
		release, err := operation.Still(ctx, strings.TrimSpace(text), Request(ctx).Report)
		if err != nil {
			return resp, err
		}
		defer release()
		return method(ctx, req)
	}
}

// WithCalls gives each method its call. echoed has that field for each type of resource.
func WithCalls(next p.Provider, echoed map[tokens.Type][]string) p.Provider {
	plugin := next
	plugin.Check = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		req.Inputs = markCredentials(req.Inputs)
		return within(ctx, &Call{URN: req.Urn, echoed: echoed[req.Urn.Type()], Inputs: req.Inputs, OldInputs: req.State}, next.Check, req)
	}
	plugin.Diff = func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
		// Pulumi has already applied ignoreChanges; infer would apply it again, from the outputs.
		c := &Call{URN: req.Urn, echoed: echoed[req.Urn.Type()], Inputs: req.Inputs, OldInputs: req.OldInputs, Ignored: req.IgnoreChanges}
		exposed := c.newlySecret(req.State)
		req.IgnoreChanges, req.State = nil, c.withoutEcho(req.State)
		resp, err := within(ctx, c, still(req.State.Get("clusterName"), next.Diff), req)
		if err == nil && !resp.HasChanges && len(exposed) > 0 {
			resp = ChangeSet{exposed[0]: {Kind: p.Update, InputDiff: true}}.Response()
		}
		return resp, err
	}
	plugin.Create = func(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
		c := &Call{URN: req.Urn, echoed: echoed[req.Urn.Type()], Inputs: req.Properties}
		resp, err := within(ctx, c, next.Create, req)
		resp.Properties = c.outputs(resp.Properties)
		return resp, err
	}
	plugin.Read = func(ctx context.Context, req p.ReadRequest) (p.ReadResponse, error) {
		c := &Call{URN: req.Urn, echoed: echoed[req.Urn.Type()], Inputs: req.Inputs}
		adopting := req.Properties.Get("clusterId").IsNull()
		req.Properties = c.withoutEcho(req.Properties)
		resp, err := within(ctx, c, still(req.Properties.Get("clusterName"), next.Read), req)
		resp.Inputs = markCredentials(resp.Inputs)
		if resp.Properties = c.withEcho(markSecrets(resp.Properties), resp.Inputs); adopting {
			resp.Properties = markAsSecret(resp.Properties, freeFormInputs)
		}
		return resp, err
	}
	plugin.Update = func(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
		c := &Call{URN: req.Urn, echoed: echoed[req.Urn.Type()], Inputs: req.Inputs, OldInputs: req.OldInputs, Ignored: req.IgnoreChanges}
		req.IgnoreChanges, req.State = nil, c.withoutEcho(req.State)
		resp, err := within(ctx, c, next.Update, req)
		resp.Properties = c.outputs(resp.Properties)
		return resp, err
	}
	plugin.Delete = func(ctx context.Context, req p.DeleteRequest) error {
		c := &Call{URN: req.Urn, echoed: echoed[req.Urn.Type()], OldInputs: req.OldInputs}
		req.Properties = c.withoutEcho(req.Properties)
		_, err := within(ctx, c, func(ctx context.Context, req p.DeleteRequest) (any, error) {
			return nil, next.Delete(ctx, req)
		}, req)
		return err
	}
	plugin.Invoke = func(ctx context.Context, req p.InvokeRequest) (p.InvokeResponse, error) {
		resp, err := within(ctx, &Call{Inputs: req.Args}, still(req.Args.Get("clusterName"), next.Invoke), req)
		resp.Return = markSecrets(resp.Return)
		return resp, err
	}
	return plugin
}
