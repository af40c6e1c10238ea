package boot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/faststart"
)

// kubernetesSteps are the steps of minikube's start that come once the machine is up.
var kubernetesSteps = []register.RegStep{
	register.PreparingKubernetes,
	register.PreparingKubernetesCerts,
	register.PreparingKubernetesControlPlane,
	register.PreparingKubernetesBootstrapToken,
	register.ConfiguringCNI,
	register.VerifyingKubernetes,
	register.EnablingAddons,
}

// runJob runs a job that starts Kubernetes, and ends it early when that can't succeed. It calls onStep at each step
// that minikube announces.
func (s *Starter) runJob(ctx context.Context, j job.Job, onStep func(register.RegStep)) error {
	ctx, abort := context.WithCancelCause(ctx)
	if s.Seed != nil {
		defer s.Seed.Wait()
	}
	defer abort(nil)

	record := s.h.Cluster.Record
	monitor := &jobMonitor{
		starter:    s,
		locate:     s.locator(),
		abort:      abort,
		onStep:     onStep,
		restores:   j.Restores != nil,
		stallLimit: s.h.Timeout,
		// A first start may pull images for long without a message, so it gets a limit only if the user has set one.
		limitsKubernetes: record.Built || s.inputs[options.WaitTimeout] != nil,
		// A new container may be too small to get as far as Kubernetes.
		limitsEveryStep: len(record.Unstarted) > 0,
	}
	defer monitor.stopTimer()

	j.Hold = len(s.BeforeKubelet) > 0 || j.Restores != nil
	return s.h.Jobs.Do(ctx, j, func(e job.Event) { monitor.handle(ctx, e) })
}

// jobMonitor follows the events of one job. It runs the seed and the hooks, and aborts a job that has stalled.
type jobMonitor struct {
	starter *Starter
	locate  Locator
	abort   context.CancelCauseFunc
	onStep  func(register.RegStep)
	// restores is set when the job's node gets the seed's data.
	restores bool

	// stallLimit is how long the job may go without a new status. It applies to kubernetesSteps if limitsKubernetes is
	// set, and to all steps if limitsEveryStep is.
	stallLimit       time.Duration
	limitsKubernetes bool
	limitsEveryStep  bool
	stallTimer       *time.Timer

	// step is the last step that minikube has announced.
	step register.RegStep
	// watching is set once the goroutine of watchStart has been started.
	watching bool
}

func (m *jobMonitor) handle(ctx context.Context, e job.Event) {
	if err := m.prepareNode(ctx, e); err != nil {
		m.abort(err)
	}
	if e.StatusLine() == "" {
		return
	}

	// Each new status, such as the progress of a download, resets the timer.
	m.stopTimer()
	if e.Type == linked.EventStep {
		m.step = register.RegStep(e.Data.Name)
		m.onStep(m.step)
	}
	atKubernetes := slices.Contains(kubernetesSteps, m.step)
	isLimited := m.limitsEveryStep || (m.limitsKubernetes && atKubernetes)
	awaitsDownload := strings.HasPrefix(e.Data.Message, linked.AwaitsDownload)
	if isLimited && !awaitsDownload {
		m.startTimer(e.StatusLine())
	}

	if atKubernetes && !m.watching {
		m.watching = true
		go func() { m.starter.watchStart(ctx, m.locate(ctx), m.abort) }()
	}
}

// prepareNode passes the event to the seed. If the worker holds a node, it also runs the hooks on that node.
func (m *jobMonitor) prepareNode(ctx context.Context, e job.Event) error {
	if m.restores {
		if err := m.starter.Seed.Follow(ctx, e, m.locate, m.abort); err != nil {
			return err
		}
	}
	hooks := m.starter.BeforeKubelet
	if e.Type != job.EventHold || len(hooks) == 0 {
		return nil
	}

	node := HeldNode{Cluster: m.locate(ctx), Machine: e.Data.Message}
	if node.Cluster == nil {
		return fmt.Errorf("can't find the node %s while minikube sets it up; run `pulumi up` again", node.Machine)
	}
	for _, hook := range hooks {
		if err := hook(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (m *jobMonitor) startTimer(status string) {
	m.stallTimer = time.AfterFunc(m.stallLimit, func() {
		m.abort(fmt.Errorf("after %s (waitTimeout), minikube was still at: %s", m.stallLimit, status))
	})
}

func (m *jobMonitor) stopTimer() {
	if m.stallTimer != nil {
		m.stallTimer.Stop()
	}
}

// runClusterJob runs a job that starts the whole cluster, and takes the shortcuts beside it.
func (s *Starter) runClusterJob(ctx context.Context, j job.Job, onStep func()) error {
	locate := s.locator()
	find := func(ctx context.Context) *faststart.Target {
		c := locate(ctx)
		if c == nil || c.Machines.State(c.Name) == job.Missing {
			return nil
		}
		return shortcutTarget(c)
	}
	run := func(tellShortcuts func(register.RegStep)) error {
		return s.runJob(ctx, j, func(step register.RegStep) {
			tellShortcuts(step)
			onStep()
		})
	}
	return s.shortcuts.Beside(ctx, faststart.Start{
		Values: s.inputs,
		First:  s.h.Cluster.HalfBuilt(),
		Find:   find,
		Run:    run,
		Poll:   s.h.Poll,
	})
}

// shortcutTarget returns what the shortcuts need to know of a cluster.
func shortcutTarget(c *observe.Cluster) *faststart.Target {
	return &faststart.Target{
		Profile:       c.Profile,
		Machines:      c.Machines,
		Connect:       c.Connect,
		PodsRestarted: !c.Starts.PodsRestarted.IsZero(),
	}
}
