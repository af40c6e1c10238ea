package protocol

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// server stands between Pulumi and the typed methods.
type server struct {
	next    p.Provider
	shapes  map[tokens.Type]Shape
	secrets *secretStore
}

// WithCalls gives each method its call. shapes has those of the resources and functions, by their tokens.
func WithCalls(next p.Provider, shapes map[tokens.Type]Shape) p.Provider {
	s := &server{next: next, shapes: shapes, secrets: &secretStore{texts: map[string]bool{}}}
	plugin := next
	plugin.CheckConfig = s.checkConfig
	plugin.Configure = s.configure
	plugin.Check = s.check
	plugin.Diff = s.diff
	plugin.Create = s.create
	plugin.Read = s.read
	plugin.Update = s.update
	plugin.Delete = s.delete
	plugin.Invoke = s.invoke
	return plugin
}

func (s *server) newCall(urn resource.URN, inputs, oldInputs property.Map) *Call {
	return &Call{URN: urn, Inputs: inputs, OldInputs: oldInputs, shape: s.shapes[urn.Type()], secrets: s.secrets}
}

type method[In, Out any] = func(context.Context, In) (Out, error)

// within runs a method with its call in the context, and takes the secrets out of its error. A panic becomes an
// error, since a plugin that dies takes every other cluster's operation with it.
func within[In, Out any](ctx context.Context, c *Call, run method[In, Out], req In) (resp Out, err error) {
	c.secrets.add(c.ownSecrets())
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("a fault in pulumi-minikube: %v\n%s", failure, debug.Stack())
		}
		err = c.redactError(err)
		// Pulumi would leave the last status beside the finished step.
		if c.statusShown.Load() {
			p.GetLogger(ctx).InfoStatus("")
		}
	}()
	return run(context.WithValue(ctx, callKey{}, c), req)
}

// still makes a method that looks at a cluster wait for the operations on it.
func still[In, Out any](name property.Value, run method[In, Out]) method[In, Out] {
	return func(ctx context.Context, req In) (resp Out, err error) {
		text, _ := Plain(name).(string)
		release, err := operation.LockIdle(ctx, strings.TrimSpace(text), reporter{p.GetLogger(ctx), CallOf(ctx)})
		if err != nil {
			return resp, err
		}
		defer release()
		return run(ctx, req)
	}
}

func (s *server) checkConfig(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	c := &Call{Inputs: req.Inputs, OldInputs: req.State, secrets: s.secrets}
	resp, err := within(ctx, c, s.next.CheckConfig, req)
	resp.Failures = c.presentableFailures(resp.Failures)
	return resp, err
}

func (s *server) configure(ctx context.Context, req p.ConfigureRequest) error {
	s.secrets.configure(req.Args)
	return s.next.Configure(ctx, req)
}

func (s *server) check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	inputs, failures := s.shapes[req.Urn.Type()].prepareInputs(markCredentials(req.Inputs))
	c := s.newCall(req.Urn, inputs, req.State)
	if len(failures) > 0 {
		return p.CheckResponse{Inputs: inputs, Failures: c.presentableFailures(failures)}, nil
	}
	req.Inputs = inputs
	resp, err := within(ctx, c, s.next.Check, req)
	resp.Failures = c.presentableFailures(resp.Failures)
	return resp, err
}

// diff also asks for an update when the state has an output in the clear that must now be secret.
func (s *server) diff(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	c := s.newCall(req.Urn, req.Inputs, req.OldInputs)
	resp, err := s.diffResource(ctx, c, req)
	if err != nil || resp.HasChanges {
		return resp, err
	}
	exposed := c.exposed(req.State)
	if len(exposed) == 0 {
		return resp, nil
	}
	changes := ChangeSet{}
	changes.Drift(exposed[0], false)
	return changes.Response(), nil
}

// diffResource returns the resource's own diff.
func (s *server) diffResource(ctx context.Context, c *Call, req p.DiffRequest) (p.DiffResponse, error) {
	c.hideOutputs(req.State)
	// Pulumi has already applied ignoreChanges; infer would apply it again, from the outputs.
	c.Ignored = req.IgnoreChanges
	req.IgnoreChanges = nil
	req.State = c.withoutEcho(req.State)
	return within(ctx, c, still(req.State.Get("clusterName"), s.next.Diff), req)
}

func (s *server) create(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
	c := s.newCall(req.Urn, req.Properties, property.Map{})
	resp, err := within(ctx, c, s.next.Create, req)
	resp.Properties = c.outputs(resp.Properties)
	c.redactReasons(resp.PartialState)
	warnOfSecretID(ctx, c, resp.ID)
	return resp, err
}

// warnOfSecretID tells of the one output that Pulumi can't encrypt. An ID that is no random token is made of names.
func warnOfSecretID(ctx context.Context, c *Call, id string) {
	for _, secret := range c.ownSecrets() {
		for name := range strings.SplitSeq(id, "/") {
			if name != "" && strings.EqualFold(name, strings.TrimSpace(secret)) {
				p.GetLogger(ctx).Warning("A secret name is in the resource's ID, which Pulumi stores in the clear")
				return
			}
		}
	}
}

func (s *server) read(ctx context.Context, req p.ReadRequest) (p.ReadResponse, error) {
	c := s.newCall(req.Urn, req.Inputs, property.Map{})
	c.hideOutputs(req.Properties)
	adopting := req.Properties.Get("clusterId").IsNull()
	req.Properties = c.withoutEcho(req.Properties)
	resp, err := within(ctx, c, still(req.Properties.Get("clusterName"), s.next.Read), req)
	resp.Inputs = markCredentials(resp.Inputs)
	resp.Properties = c.withSecretMarks(c.withEcho(resp.Properties, resp.Inputs))
	if adopting {
		resp.Properties = markAsSecret(resp.Properties, freeFormInputs)
	}
	c.redactReasons(resp.PartialState)
	return resp, err
}

func (s *server) update(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
	c := s.newCall(req.Urn, req.Inputs, req.OldInputs)
	onlyMarks, err := s.changesOnlyMarks(ctx, req)
	if err != nil {
		return p.UpdateResponse{}, err
	}
	if onlyMarks {
		return p.UpdateResponse{Properties: c.withSecretMarks(req.State)}, nil
	}

	c.hideOutputs(req.State)
	c.Ignored = req.IgnoreChanges
	req.IgnoreChanges = nil
	req.State = c.withoutEcho(req.State)
	resp, err := within(ctx, c, s.next.Update, req)
	resp.Properties = c.outputs(resp.Properties)
	c.redactReasons(resp.PartialState)
	return resp, err
}

// changesOnlyMarks reports whether an update's one cause is that outputs must become secret. The resource must not
// see such an update, since it would act: a Restore would overwrite its claims.
func (s *server) changesOnlyMarks(ctx context.Context, req p.UpdateRequest) (bool, error) {
	c := s.newCall(req.Urn, req.Inputs, req.OldInputs)
	if len(c.exposed(req.State)) == 0 {
		return false, nil
	}
	c.quiet = true // the user has seen the messages of Pulumi's own call of Diff
	diff, err := s.diffResource(ctx, c, p.DiffRequest{
		ID: req.ID, Urn: req.Urn, State: req.State,
		Inputs: req.Inputs, OldInputs: req.OldInputs, IgnoreChanges: req.IgnoreChanges,
	})
	return !diff.HasChanges, err
}

func (s *server) delete(ctx context.Context, req p.DeleteRequest) error {
	c := s.newCall(req.Urn, property.Map{}, req.OldInputs)
	c.hideOutputs(req.Properties)
	req.Properties = c.withoutEcho(req.Properties)
	_, err := within(ctx, c, func(ctx context.Context, req p.DeleteRequest) (any, error) {
		return nil, s.next.Delete(ctx, req)
	}, req)
	return err
}

func (s *server) invoke(ctx context.Context, req p.InvokeRequest) (p.InvokeResponse, error) {
	c := &Call{Inputs: req.Args, shape: s.shapes[req.Token], secrets: s.secrets}
	resp, err := within(ctx, c, still(req.Args.Get("clusterName"), s.next.Invoke), req)
	resp.Return = c.withSecretMarks(resp.Return)
	return resp, err
}
