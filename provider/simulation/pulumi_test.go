package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// This file does what Pulumi's engine does with a provider, and knows nothing of the provider's insides.

// kind is a type of resource. A stack has at most one resource of each kind.
type kind string

const (
	registryKind kind = "Registry"
	clusterKind  kind = "Cluster"
	poolKind     kind = "NodePool"
	imageKind    kind = "Image"
	forwardKind  kind = "Forward"
	ingressKind  kind = "IngressController"
	snapshotKind kind = "Snapshot"
	restoreKind  kind = "Restore"

	hostServiceKind kind = "HostService"
)

// onCluster are the resources that depend on the cluster.
var onCluster = []kind{poolKind, imageKind, forwardKind, hostServiceKind, ingressKind, snapshotKind, restoreKind}

// action is what Pulumi does with a resource in an up.
type action string

const (
	same        action = ""
	create      action = "create"
	update      action = "update"
	replacement action = "replace"
	remove      action = "delete"
)

// held is a resource in the state.
type held struct {
	kind            kind
	id              string
	inputs, outputs property.Map
	// failed is set after a partial failure, which Pulumi always follows with an update.
	failed bool
	// Ref repeats a cluster's outputs.
	observe.Ref
}

func newHeld(k kind, id string, inputs, outputs property.Map, failed bool) *held {
	h := &held{kind: k, id: id, inputs: inputs, outputs: outputs, failed: failed}
	h.Ref = observe.Ref{Name: h.output("clusterName"), ID: h.output("clusterId"), Driver: h.output("driverInUse")}
	return h
}

func (h *held) output(name string) string {
	text, _ := protocol.Plain(h.outputs.Get(name)).(string)
	return text
}

// decision is the outcome of a resource's Check and Diff.
type decision struct {
	action
	inputs      property.Map
	deleteFirst bool
}

// launch starts a new plugin. It gets a new folder for its locks, because the locks of a real process end with it.
func (s *stack) launch(ctx context.Context) (err error) {
	slog.SetDefault(slog.New(slog.NewTextHandler(&s.said, nil)))
	lockFolder := filepath.Join(filepath.Dir(s.homes[0].Dir), fmt.Sprint("run", launches.Add(1)))
	if err := os.Setenv("TMPDIR", lockFolder); err != nil {
		return err
	}
	if s.plugin, err = provider.In(s.world()); err != nil {
		return err
	}
	config := inputs{"minikubeHome": s.site.Home.Dir, "kubeconfigPath": s.site.Kubeconfig[0]}
	ctx = context.WithValue(ctx, protocol.ProviderIDKey{}, s.providerID)
	return s.plugin.Configure(ctx, p.ConfigureRequest{Args: properties(config)})
}

var launches atomic.Int64

func properties(given inputs) property.Map {
	all := property.Map{}
	for name, value := range given {
		if known, is := value.(property.Value); is {
			all = all.Set(name, known)
		} else if value != nil {
			all = all.Set(name, protocol.FromPlain(value))
		}
	}
	return all
}

func (s *stack) urnOf(k kind) resource.URN {
	name := "dev"
	// A controller's ports are real, and are chosen from its URN. Two test processes must not choose the same ones.
	if k == ingressKind {
		name = fmt.Sprint("dev-", os.Getpid())
	}
	return resource.URN(fmt.Sprintf("urn:pulumi:%s::project::minikube:index:%s::%s", s.owner, k, name))
}

func (s *stack) check(ctx context.Context, k kind, old, next property.Map) (property.Map, error) {
	resp, err := s.plugin.Check(ctx, p.CheckRequest{Urn: s.urnOf(k), State: old, Inputs: next})
	for _, failure := range resp.Failures {
		err = errors.Join(err, fmt.Errorf("%s: %s", failure.Property, failure.Reason))
	}
	return s.overTheWire(resp.Inputs), err
}

// overTheWire returns properties as the other end of gRPC gets them. An asset leaves infer as a plain map.
func (s *stack) overTheWire(properties property.Map) property.Map {
	options := plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true}
	sent, err := plugin.MarshalProperties(resource.ToResourcePropertyMap(properties), options)
	require.NoError(s.t, err)
	received, err := plugin.UnmarshalProperties(sent, options)
	require.NoError(s.t, err)
	return resource.FromResourcePropertyMap(received)
}

func (s *stack) diff(ctx context.Context, old *held, next property.Map) (action, bool, error) {
	resp, err := s.plugin.Diff(ctx, p.DiffRequest{
		Urn:           s.urnOf(old.kind),
		ID:            old.id,
		State:         old.outputs,
		OldInputs:     old.inputs,
		Inputs:        next,
		IgnoreChanges: s.ignoredOf(old.kind),
	})
	switch {
	case protocol.ChangeSet(resp.DetailedDiff).Replaces():
		return replacement, resp.DeleteBeforeReplace, err
	case resp.HasChanges || old.failed:
		return update, false, err
	}
	return same, false, err
}

// decide calls Check and Diff. declared is nil for a resource that the program lacks.
func (s *stack) decide(ctx context.Context, k kind, declared inputs) (d decision, err error) {
	old, next := s.inState(k), properties(declared)
	switch {
	case declared == nil && old == nil:
		return d, nil
	case declared == nil:
		return decision{action: remove}, nil
	case old == nil:
		d.action = create
	case k == clusterKind && s.forced:
		d.action = replacement
	default:
		for _, name := range s.ignoredOf(k) {
			next = next.Delete(name)
			if !old.inputs.Get(name).IsNull() {
				next = next.Set(name, old.inputs.Get(name))
			}
		}
		d.inputs, err = s.check(ctx, k, old.inputs, next)
		if err != nil {
			return d, err
		}
		d.action, d.deleteFirst, err = s.diff(ctx, old, d.inputs)
		if err != nil || d.action != replacement {
			return d, err
		}
	}
	// A create or a replacement is checked without the old inputs.
	d.inputs, err = s.check(ctx, k, property.Map{}, next)
	return d, err
}

// carryOut calls Create or Update, and returns the resource as it then is. After an error with no partial state, that
// is the old one.
func (s *stack) carryOut(ctx context.Context, k kind, d decision, dryRun bool) (*held, error) {
	old := s.inState(k)
	switch d.action {
	case create, replacement:
		resp, err := s.plugin.Create(ctx, p.CreateRequest{Urn: s.urnOf(k), Properties: d.inputs, DryRun: dryRun})
		if err != nil && resp.PartialState == nil {
			return old, err
		}
		return newHeld(k, resp.ID, d.inputs, resp.Properties, err != nil), withReasons(err, resp.PartialState)
	case update:
		resp, err := s.plugin.Update(ctx, p.UpdateRequest{
			Urn:           s.urnOf(k),
			ID:            old.id,
			State:         old.outputs,
			OldInputs:     old.inputs,
			Inputs:        d.inputs,
			IgnoreChanges: s.ignoredOf(k),
			DryRun:        dryRun,
		})
		if err != nil && resp.PartialState == nil {
			return old, err
		}
		return newHeld(k, old.id, d.inputs, resp.Properties, err != nil), withReasons(err, resp.PartialState)
	case same:
		if old != nil {
			return newHeld(k, old.id, d.inputs, old.outputs, false), nil
		}
	}
	return old, nil
}

func withReasons(err error, partial *p.InitializationFailed) error {
	if partial == nil {
		return err
	}
	return errors.New(strings.Join(partial.Reasons, "\n"))
}

// commit carries a decision out, and writes the outcome to the state unless the plugin was killed.
func (s *stack) commit(ctx context.Context, k kind, d decision) error {
	old := s.inState(k)
	next, err := s.carryOut(ctx, k, d, false)
	if next != old && !s.dead() {
		s.setState(k, next, d.action == replacement && old != nil)
	}
	if err != nil {
		return err
	}
	return ctx.Err()
}

// An engineStep is one thing that Pulumi's engine does in a run, such as updating one resource.
type engineStep = func(context.Context) error

// upOne returns the step that creates, updates or replaces a resource, as its diff says.
func (s *stack) upOne(k kind) engineStep {
	return func(ctx context.Context) error {
		d, err := s.decide(ctx, k, s.declared(k, s.cluster, s.inState(registryKind)))
		if err != nil {
			return err
		}
		if d.deleteFirst && k == clusterKind {
			if err := s.deleteDependents(ctx); err != nil {
				return err
			}
		}
		if d.deleteFirst {
			if err := s.deleteOne(k)(ctx); err != nil {
				return err
			}
		}
		return s.commit(ctx, k, d)
	}
}

// deleteDependents deletes the resources that a new cluster would replace. The others follow it with an update.
func (s *stack) deleteDependents(ctx context.Context) error {
	for _, k := range []kind{poolKind, imageKind} {
		if err := s.deleteOne(k)(ctx); err != nil {
			return err
		}
	}
	return s.deleteReplaced(ctx)
}

func (s *stack) delete(ctx context.Context, h *held) error {
	if h.kind == clusterKind && s.beforeDelete != nil {
		s.beforeDelete()
	}
	if h.kind == clusterKind && s.retained {
		return nil
	}
	request := p.DeleteRequest{Urn: s.urnOf(h.kind), ID: h.id, Properties: h.outputs, OldInputs: h.inputs}
	if err := s.plugin.Delete(ctx, request); err != nil {
		return err
	}
	return ctx.Err()
}

// deleteOne returns the step that deletes a resource, if the state has it.
func (s *stack) deleteOne(k kind) engineStep {
	return func(ctx context.Context) error {
		old := s.inState(k)
		if old == nil {
			return nil
		}
		if err := s.delete(ctx, old); err != nil {
			return err
		}
		s.setState(k, nil, false)
		return nil
	}
}

// deleteUndeclared returns the step that deletes a resource, if the program no longer has it.
func (s *stack) deleteUndeclared(k kind) engineStep {
	return func(ctx context.Context) error {
		if s.declared(k, s.cluster, nil) != nil {
			return nil
		}
		return s.deleteOne(k)(ctx)
	}
}

// deleteReplaced deletes the resources that have been replaced, each dependent before its cluster.
func (s *stack) deleteReplaced(ctx context.Context) error {
	for _, k := range slices.Concat(onCluster, []kind{clusterKind, registryKind}) {
		for _, h := range slices.Clone(s.replaced) {
			if h.kind != k {
				continue
			}
			if err := s.delete(ctx, h); err != nil {
				return err
			}
			s.replaced = slices.DeleteFunc(s.replaced, func(other *held) bool { return other == h })
		}
	}
	return nil
}

// each returns a step that runs stepOf for each resource on the cluster: all at once if the stack is parallel, and
// otherwise in turn. After a failure it starts no more.
func (s *stack) each(stepOf func(kind) engineStep) engineStep {
	return func(ctx context.Context) error {
		var group errgroup.Group
		var failed atomic.Bool
		if !s.parallel {
			group.SetLimit(1)
		}
		for _, k := range onCluster {
			group.Go(func() error {
				if failed.Load() {
					return nil
				}
				err := stepOf(k)(ctx)
				if err != nil {
					failed.Store(true)
				}
				return err
			})
		}
		return group.Wait()
	}
}
