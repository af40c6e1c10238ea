// Package boot builds, starts and stops a cluster's nodes with minikube, and waits until they are usable.
package boot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/faststart"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Starter starts nodes for one operation.
type Starter struct {
	// BeforeKubelet lists the hooks that run on each node that starts.
	BeforeKubelet []Hook
	// Seed is nil unless a new cluster gets saved data.
	Seed Seed
	// Built is set once it has made the cluster, and Started once it has started one that existed.
	Built, Started bool
	// Arrived are the machines that it has added or started beside a running cluster.
	Arrived []string

	h      *operation.Handle
	target spec.Target
	// inputs and oldInputs are the Cluster resource's. They are nil in an operation that does not know them.
	inputs, oldInputs options.Values
	shortcuts         *faststart.Shortcuts
	settings          *settingsWatch
}

// Hook works on a node whose container runtime is up, while minikube waits to start Kubernetes there.
type Hook func(context.Context, HeldNode) error

// HeldNode is all that a Hook gets. A hook can't write the profile, which belongs to minikube during a start.
type HeldNode struct {
	// Cluster is the cluster as far as minikube has made it.
	Cluster *observe.Cluster
	// Machine names the node that waits.
	Machine string
}

// Seed gives a new cluster's first node other data than the preload.
type Seed interface {
	// Adjust changes the values to those of minikube's first start, and describes the node.
	Adjust(*options.Library, options.Values) *job.NodeWithImages
	// Follow takes each event of that start. Wait returns once all that it has set going has ended.
	Follow(ctx context.Context, e job.Event, look Look, abort context.CancelCauseFunc) error
	Wait()
	// Finish comes before the cluster counts as built.
	Finish(context.Context, *operation.Handle) error
}

// Look sees the cluster from another goroutine, as far as minikube has made it. It may return nil.
type Look = func(context.Context) *observe.Cluster

// NewStarter returns a Starter for an operation that does not know the cluster's inputs.
func NewStarter(h *operation.Handle, target spec.Target) *Starter {
	return &Starter{h: h, target: target, shortcuts: &faststart.Shortcuts{Log: h.Cluster.Log}, settings: &settingsWatch{}}
}

// NewClusterStarter returns a Starter for an operation of the Cluster resource. Only this one can build a cluster.
func NewClusterStarter(h *operation.Handle, s *spec.Cluster) *Starter {
	starter := NewStarter(h, s.Target)
	starter.inputs = s.Values
	starter.oldInputs = s.Old
	return starter
}

func (s *Starter) look() Look {
	c := s.h.Cluster
	return func(ctx context.Context) *observe.Cluster { return c.Site.TryLocate(ctx, c.Name, c.Log) }
}

var kubernetesSteps = []register.RegStep{
	register.PreparingKubernetes, register.PreparingKubernetesCerts, register.PreparingKubernetesControlPlane,
	register.PreparingKubernetesBootstrapToken, register.ConfiguringCNI, register.VerifyingKubernetes, register.EnablingAddons,
}

// run runs a job that starts Kubernetes, and ends it early when that can't succeed.
// onStep is called at each of minikube's steps.
func (s *Starter) run(ctx context.Context, j job.Job, onStep func(register.RegStep)) error {
	ctx, abort := context.WithCancelCause(ctx)
	if s.Seed != nil {
		defer s.Seed.Wait()
	}
	defer abort(nil)
	h, look := s.h, s.look()
	// A first start may pull images for long without a word, so only a timeout that was asked for applies to it.
	timed := h.Cluster.Record.Built || s.inputs[options.WaitTimeout] != nil
	// A new container may be too small to get as far as Kubernetes.
	unproven := len(h.Cluster.Record.Unstarted) > 0
	stalled, watching, limit := time.NewTimer(0), false, h.Timeout
	defer func() { stalled.Stop() }()
	var reached register.RegStep

	j.Hold = len(s.BeforeKubelet) > 0 || j.Restores != nil
	return h.Jobs.Do(ctx, j, func(e job.Event) {
		err := step.Run(ctx,
			step.If(j.Restores != nil, func(ctx context.Context) error { return s.Seed.Follow(ctx, e, look, abort) }),
			step.If(e.Type == job.EventHold && len(s.BeforeKubelet) > 0, func(ctx context.Context) error { return s.hold(ctx, look(ctx), e.Data.Message) }),
		)
		if err != nil {
			abort(err)
		}
		if e.StatusLine() == "" {
			return
		}
		stalled.Stop()
		if e.Type == linked.EventStep {
			reached = register.RegStep(e.Data.Name)
			onStep(reached)
		}
		// Each sign of a download's progress sets the clock back.
		atKubernetes := slices.Contains(kubernetesSteps, reached)
		if (timed && atKubernetes || unproven) && !strings.HasPrefix(e.Data.Message, linked.AwaitsDownload) {
			stalled = time.AfterFunc(limit, func() {
				abort(fmt.Errorf("after %s (waitTimeout), minikube was still at: %s", limit, e.StatusLine()))
			})
		}
		if atKubernetes && !watching {
			watching = true
			go func() { s.watchStart(ctx, look(ctx), abort) }()
		}
	})
}

func (s *Starter) hold(ctx context.Context, c *observe.Cluster, machine string) error {
	if c == nil {
		return fmt.Errorf("lost sight of the node %s while it was set up", machine)
	}
	for _, hook := range s.BeforeKubelet {
		if err := hook(ctx, HeldNode{Cluster: c, Machine: machine}); err != nil {
			return err
		}
	}
	return nil
}

// runWhole is run for a whole cluster, with the shortcuts beside it.
func (s *Starter) runWhole(ctx context.Context, j job.Job, onStep func()) error {
	look := s.look()
	return s.shortcuts.Beside(ctx, faststart.Start{
		Values: s.inputs, First: s.h.Cluster.HalfBuilt(), Poll: s.h.Poll,
		Find: func(ctx context.Context) *faststart.Target {
			if c := look(ctx); c != nil && c.Machines.State(c.Name) != job.Missing {
				return target(c)
			}
			return nil
		},
		Run: func(shortcutsAt func(register.RegStep)) error {
			return s.run(ctx, j, func(reached register.RegStep) { shortcutsAt(reached); onStep() })
		},
	})
}

// target is the cluster as the shortcuts see it.
func target(c *observe.Cluster) *faststart.Target {
	return &faststart.Target{Profile: c.Profile, Machines: c.Machines, Connect: c.Connect, PodsRestarted: !c.Starts.PodsRestarted.IsZero()}
}

// lend runs a job that starts nodes. minikube records every addon as disabled when it starts
// a further node, and a pool's size passes through the profile; loading it undoes both.
func (s *Starter) lend(ctx context.Context, run step.Step) error {
	h := s.h
	if err := step.Run(ctx, h.Store.Edit(nil), h.Store.Note(func(r *home.Record) { r.WorkerEditsProfile = true })); err != nil {
		return err
	}
	failure, look := run(ctx), h.Reload
	if failure != nil {
		look = step.Local(h.Store.Reread)
	}
	return cmp.Or(failure, step.Run(ctx, look, step.When(func() bool { return h.Cluster.Config != nil }, h.Store.Edit(nil))))
}
