package provider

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
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/mapper"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// call holds what infer's typed requests leave out: the URN, the old inputs, and which values are
// unknown or secret.
type call struct {
	urn               resource.URN
	inputs, oldInputs property.Map
	// ignored holds the resource option ignoreChanges.
	ignored []string
	// preview replaces infer's guess at which outputs are known.
	preview *property.Map
	// statusShown is set once the resource's row shows a status.
	statusShown atomic.Bool
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// unknown reports whether any of the inputs is not fully known yet.
func (c *call) unknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.inputs.Get(name).HasComputed() })
}

func (c *call) secrets() []string {
	return slices.Concat(secretTexts(property.New(c.inputs), false), secretTexts(property.New(c.oldInputs), false))
}

// previewAs makes state the preview's outputs, with the named ones unknown.
func (c *call) previewAs(state any, unknown ...string) error {
	fields, err := mapper.New(nil).Encode(state)
	if err != nil {
		return err
	}
	outputs := fromPlain(fields).AsMap()
	for _, name := range unknown {
		outputs = outputs.Set(name, property.New(property.Computed))
	}
	c.preview = &outputs
	return nil
}

func (c *call) outputs(inferred property.Map) property.Map {
	if c.preview != nil {
		inferred = *c.preview
	}
	// infer copies an input that is an empty list or map to the outputs, and then can't decode them.
	for name, value := range c.inputs.All {
		if value.IsArray() && value.AsArray().Len() == 0 || value.IsMap() && value.AsMap().Len() == 0 {
			inferred = inferred.Delete(name)
		}
	}
	return c.withEcho(markSecrets(inferred), c.inputs)
}

// request returns the lifecycle's request for the current call.
func request(ctx context.Context, values options.Values) cluster.Request {
	c := callOf(ctx)
	return cluster.Request{Owner: string(c.urn), Values: values, Ignored: c.ignored, Secrets: c.secrets(), Report: reporter{p.GetLogger(ctx), c}}
}

type reporter struct {
	log  p.Logger
	call *call
}

func (r reporter) Status(message string) {
	r.call.statusShown.Store(true)
	r.log.InfoStatus(message)
}

func (r reporter) Info(message string)    { r.log.Info(message) }
func (r reporter) Warning(message string) { r.log.Warning(message) }

// partial has Pulumi keep the state that comes with the error, and finish the job next time.
func partial(err error) error {
	return infer.ResourceInitFailedError{Reasons: []string{err.Error()}}
}

// touched reports whether a failed operation had begun to change things.
func touched(err error) bool {
	var failure *cluster.Error
	return errors.As(err, &failure) && failure.Touched
}

// within runs a method with its call in the context, and takes the secrets out of its error. A panic becomes an error: a plugin that dies
// takes every other cluster's operation with it.
func within[Request, Response any](
	ctx context.Context, c *call, method func(context.Context, Request) (Response, error), req Request,
) (resp Response, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = errors.New(oplog.Redactor(c.secrets())(fmt.Sprintf("a fault in pulumi-minikube: %v\n%s", failure, debug.Stack())))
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
func still[Request, Response any](name property.Value, method func(context.Context, Request) (Response, error)) func(context.Context, Request) (Response, error) {
	return func(ctx context.Context, req Request) (resp Response, err error) {
		text, _ := plain(name).(string)
		release, err := cluster.Still(ctx, strings.TrimSpace(text), request(ctx, nil).Report)
		if err != nil {
			return resp, err
		}
		defer release()
		return method(ctx, req)
	}
}

func withCalls(next p.Provider) p.Provider {
	plugin := next
	plugin.Check = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		req.Inputs = markCredentials(req.Inputs)
		return within(ctx, &call{urn: req.Urn, inputs: req.Inputs, oldInputs: req.State}, next.Check, req)
	}
	plugin.Diff = func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
		// Pulumi has already applied ignoreChanges; infer would apply it again, from the outputs.
		c := &call{urn: req.Urn, inputs: req.Inputs, oldInputs: req.OldInputs, ignored: req.IgnoreChanges}
		exposed := c.newlySecret(req.State)
		req.IgnoreChanges, req.State = nil, c.withoutEcho(req.State)
		resp, err := within(ctx, c, still(req.State.Get("clusterName"), next.Diff), req)
		if err == nil && !resp.HasChanges && len(exposed) > 0 {
			resp = changeSet{exposed[0]: {Kind: p.Update, InputDiff: true}}.response()
		}
		return resp, err
	}
	plugin.Create = func(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
		c := &call{urn: req.Urn, inputs: req.Properties}
		resp, err := within(ctx, c, next.Create, req)
		resp.Properties = c.outputs(resp.Properties)
		return resp, err
	}
	plugin.Read = func(ctx context.Context, req p.ReadRequest) (p.ReadResponse, error) {
		c := &call{urn: req.Urn, inputs: req.Inputs}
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
		c := &call{urn: req.Urn, inputs: req.Inputs, oldInputs: req.OldInputs, ignored: req.IgnoreChanges}
		req.IgnoreChanges, req.State = nil, c.withoutEcho(req.State)
		resp, err := within(ctx, c, next.Update, req)
		resp.Properties = c.outputs(resp.Properties)
		return resp, err
	}
	plugin.Delete = func(ctx context.Context, req p.DeleteRequest) error {
		c := &call{urn: req.Urn, oldInputs: req.OldInputs}
		req.Properties = c.withoutEcho(req.Properties)
		_, err := within(ctx, c, func(ctx context.Context, req p.DeleteRequest) (any, error) {
			return nil, next.Delete(ctx, req)
		}, req)
		return err
	}
	plugin.Invoke = func(ctx context.Context, req p.InvokeRequest) (p.InvokeResponse, error) {
		resp, err := within(ctx, &call{inputs: req.Args}, still(req.Args.Get("clusterName"), next.Invoke), req)
		resp.Return = markSecrets(resp.Return)
		return resp, err
	}
	return plugin
}
