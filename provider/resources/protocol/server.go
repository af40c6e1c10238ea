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

// server receives each call from Pulumi, and passes it on to the provider that infer has built.
type server struct {
	next      p.Provider
	resources map[tokens.Type]Definition
	functions map[tokens.Type]Function
	secrets   *secretStore
}

// Wrap returns a provider that calls next with a Call in the context, and takes care of echoes and secrets.
func Wrap(next p.Provider, resources []Definition) p.Provider {
	s := &server{
		next:      next,
		resources: map[tokens.Type]Definition{},
		functions: map[tokens.Type]Function{},
		secrets:   newSecretStore(),
	}
	for _, definition := range resources {
		s.resources[definition.Token] = definition
		for _, function := range definition.Functions {
			s.functions[function.Token] = function
		}
	}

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
	return &Call{
		URN:       urn,
		Inputs:    inputs,
		OldInputs: oldInputs,
		shape:     s.resources[urn.Type()].Shape,
		secrets:   s.secrets,
	}
}

type method[Req, Resp any] = func(context.Context, Req) (Resp, error)

// runCall runs a method with its call in the context, and takes the secrets out of its error. A panic becomes an
// error, because a plugin that dies would also end the operations on all other clusters.
func runCall[Req, Resp any](ctx context.Context, call *Call, run method[Req, Resp], req Req) (resp Resp, err error) {
	call.secrets.add(call.ownSecrets())

	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("a fault in pulumi-minikube: %v\n%s", failure, debug.Stack())
		}
		err = call.redactError(err)

		// Pulumi would leave the last status beside the finished step.
		if call.statusShown.Load() {
			p.GetLogger(ctx).InfoStatus("")
		}
	}()
	return run(context.WithValue(ctx, callKey{}, call), req)
}

// whenClusterIsIdle makes a method that only observes a cluster wait until no operation is changing it. Every resource
// and function that has a cluster names it in the property clusterName. Without that property, nothing waits.
func whenClusterIsIdle[Req, Resp any](properties property.Map, run method[Req, Resp]) method[Req, Resp] {
	clusterName, _ := Plain(properties.Get("clusterName")).(string)

	return func(ctx context.Context, req Req) (Resp, error) {
		report := reporter{log: p.GetLogger(ctx), call: CallOf(ctx)}
		release, err := operation.LockIdle(ctx, strings.TrimSpace(clusterName), report)
		if err != nil {
			var none Resp
			return none, err
		}
		defer release()
		return run(ctx, req)
	}
}

// markCredentials marks the credentials in a resource's inputs as secret, whether the program did or not.
func (s *server) markCredentials(inputs property.Map) property.Map {
	for _, definition := range s.resources {
		if definition.Credentials.Mark != nil {
			inputs = definition.Credentials.Mark(inputs)
		}
	}
	return inputs
}

// The methods below finish a response even when it comes with an error, because a partial failure has outputs too.

func (s *server) checkConfig(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	call := &Call{Inputs: req.Inputs, OldInputs: req.State, secrets: s.secrets}
	resp, err := runCall(ctx, call, s.next.CheckConfig, req)
	resp.Failures = s.printableFailures(call, resp.Failures)
	return resp, err
}

func (s *server) configure(ctx context.Context, req p.ConfigureRequest) error {
	s.secrets.configure(req.Args)
	return s.next.Configure(ctx, req)
}

func (s *server) check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	definition := s.resources[req.Urn.Type()]
	inputs, failures := definition.Shape.prepareInputs(s.markCredentials(req.Inputs))
	call := s.newCall(req.Urn, inputs, req.State)
	if len(failures) > 0 {
		return p.CheckResponse{Inputs: inputs, Failures: s.printableFailures(call, failures)}, nil
	}

	check := s.next.Check
	if definition.RawCheck != nil {
		check = definition.RawCheck
	}
	req.Inputs = inputs
	resp, err := runCall(ctx, call, check, req)
	resp.Inputs = withUnknownSecrets(resp.Inputs, inputs)
	resp.Failures = s.printableFailures(call, resp.Failures)
	return resp, err
}

// diff returns the resource's own diff. If that is empty, but the state has an output in the clear that must now be
// secret, it asks for an update.
func (s *server) diff(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	call := s.newCall(req.Urn, req.Inputs, req.OldInputs)
	resp, err := s.diffResource(ctx, call, req)
	if err != nil {
		return p.DiffResponse{}, err
	}
	if resp.HasChanges {
		return resp, nil
	}

	unmarked := call.unmarkedSecrets(req.State)
	if len(unmarked) == 0 {
		return resp, nil
	}
	changes := ChangeSet{}
	changes.AddDrift(unmarked[0], InPlace)
	return changes.Response(), nil
}

// diffResource calls the resource's Diff.
func (s *server) diffResource(ctx context.Context, call *Call, req p.DiffRequest) (p.DiffResponse, error) {
	call.hideDerivedOutputs(req.State)
	req.State = call.withoutEchoes(req.State)

	// Pulumi has already applied ignoreChanges. infer would apply it again, with values from the outputs.
	call.Ignored = req.IgnoreChanges
	req.IgnoreChanges = nil

	return runCall(ctx, call, whenClusterIsIdle(req.State, s.next.Diff), req)
}

func (s *server) create(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
	call := s.newCall(req.Urn, req.Properties, property.Map{})
	resp, err := runCall(ctx, call, s.next.Create, req)
	resp.Properties = call.finishOutputs(resp.Properties)
	call.redactReasons(resp.PartialState)

	// The ID is the one output that Pulumi can't encrypt.
	if idHasSecret(call, resp.ID) {
		p.GetLogger(ctx).Warning("A secret name is in the resource's ID, which Pulumi stores in the clear")
	}
	return resp, err
}

// idHasSecret reports whether a secret input is part of an ID. An ID is a random token, or names joined by slashes.
func idHasSecret(call *Call, id string) bool {
	for _, secret := range call.ownSecrets() {
		for name := range strings.SplitSeq(id, "/") {
			if name != "" && strings.EqualFold(name, strings.TrimSpace(secret)) {
				return true
			}
		}
	}
	return false
}

func (s *server) read(ctx context.Context, req p.ReadRequest) (p.ReadResponse, error) {
	call := s.newCall(req.Urn, req.Inputs, property.Map{})
	prior := req.Properties
	call.hideDerivedOutputs(prior)
	req.Properties = call.withoutEchoes(prior)

	resp, err := runCall(ctx, call, whenClusterIsIdle(req.Properties, s.next.Read), req)
	resp.Inputs = s.markCredentials(resp.Inputs)
	resp.Properties = call.withEchoes(resp.Properties, resp.Inputs)
	resp.Properties = call.withSecretMarks(resp.Properties)
	if markRead := s.resources[req.Urn.Type()].MarkRead; markRead != nil {
		resp.Properties = markRead(prior, resp.Properties)
	}
	call.redactReasons(resp.PartialState)
	return resp, err
}

func (s *server) update(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
	call := s.newCall(req.Urn, req.Inputs, req.OldInputs)
	onlyMarks, err := s.changesOnlyMarks(ctx, req)
	if err != nil {
		return p.UpdateResponse{}, err
	}
	if onlyMarks {
		return p.UpdateResponse{Properties: call.withSecretMarks(req.State)}, nil
	}

	call.hideDerivedOutputs(req.State)
	req.State = call.withoutEchoes(req.State)

	// As in diffResource, infer must not apply ignoreChanges again.
	call.Ignored = req.IgnoreChanges
	req.IgnoreChanges = nil

	resp, err := runCall(ctx, call, s.next.Update, req)
	resp.Properties = call.finishOutputs(resp.Properties)
	call.redactReasons(resp.PartialState)
	return resp, err
}

// changesOnlyMarks reports whether the only cause of an update is that outputs must become secret. The resource must
// not see such an update, because it would act on it: a Restore would overwrite its claims.
func (s *server) changesOnlyMarks(ctx context.Context, req p.UpdateRequest) (bool, error) {
	call := s.newCall(req.Urn, req.Inputs, req.OldInputs)
	if len(call.unmarkedSecrets(req.State)) == 0 {
		return false, nil
	}

	call.quiet = true // the user has already seen the messages of Pulumi's own call of Diff
	diff, err := s.diffResource(ctx, call, p.DiffRequest{
		ID:            req.ID,
		Urn:           req.Urn,
		State:         req.State,
		Inputs:        req.Inputs,
		OldInputs:     req.OldInputs,
		IgnoreChanges: req.IgnoreChanges,
	})
	if err != nil {
		return false, err
	}
	return !diff.HasChanges, nil
}

func (s *server) delete(ctx context.Context, req p.DeleteRequest) error {
	call := s.newCall(req.Urn, property.Map{}, req.OldInputs)
	call.hideDerivedOutputs(req.Properties)
	req.Properties = call.withoutEchoes(req.Properties)

	deleteResource := func(ctx context.Context, req p.DeleteRequest) (struct{}, error) {
		return struct{}{}, s.next.Delete(ctx, req)
	}
	_, err := runCall(ctx, call, deleteResource, req)
	return err
}

func (s *server) invoke(ctx context.Context, req p.InvokeRequest) (p.InvokeResponse, error) {
	call := &Call{Inputs: req.Args, shape: s.functions[req.Token].Shape, secrets: s.secrets}
	resp, err := runCall(ctx, call, whenClusterIsIdle(req.Args, s.next.Invoke), req)
	resp.Return = call.withSecretMarks(resp.Return)
	return resp, err
}
