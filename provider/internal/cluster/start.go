package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/faststart"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// starter starts a cluster, or nodes of it.
type starter struct {
	waiter
	// values is nil for a pool.
	values options.Values
	// reapply is set when an earlier update may have saved kubeadm's settings and not applied them.
	reapply bool
	// stopFirst is set when an earlier operation has left a stop half done.
	stopFirst bool
	// restore is nil unless it builds the cluster from a snapshot.
	restore *restore
	// started is set once it has started the cluster's nodes, those of pools too.
	started bool
}

func newStarter(c *Cluster, values options.Values) *starter {
	return &starter{waiter: newWaiter(c, values), values: values}
}

var kubernetesSteps = []register.RegStep{
	register.PreparingKubernetes, register.PreparingKubernetesCerts, register.PreparingKubernetesControlPlane,
	register.PreparingKubernetesBootstrapToken, register.ConfiguringCNI, register.VerifyingKubernetes, register.EnablingAddons,
}

// run runs a job that starts Kubernetes, and ends it early when that can't succeed.
// onStep is called at each of minikube's steps.
func (s *starter) run(ctx context.Context, j job.Job, onStep func(register.RegStep)) error {
	ctx, abort := context.WithCancelCause(ctx)
	if s.restore != nil {
		defer s.restore.beside.Wait()
	}
	defer abort(nil)
	look := s.c.lookAside()
	// A first start may pull images for long without a word, so only a timeout that was asked for
	// applies to it.
	timed := s.c.Record.Built || s.values[options.WaitTimeout] != nil
	// A new container may be too small to get as far as Kubernetes.
	unproven := len(s.c.Record.Unstarted) > 0
	stalled, watching := time.NewTimer(0), false
	defer func() { stalled.Stop() }()
	var reached register.RegStep

	// minikube removes the profile's folder before it tries again, so this is read first.
	nodeConfig, err := s.c.NodeConfig()
	if err != nil {
		return err
	}
	configured := s.c.HasNodeConfig()
	further := j.Node != nil || s.values.NodeCount() > 1 || s.c.Config != nil && len(s.c.Config.Nodes) > 1
	j.Hold = configured || further || s.restore != nil

	return s.c.jobs().Do(ctx, j, func(e job.Event) {
		if s.restore != nil {
			if err := s.restore.follow(ctx, e, look, abort); err != nil {
				abort(err)
			}
		}
		if e.Type == job.EventHold && (configured || e.Data.Message != s.c.Name) {
			if err := prepareHeld(ctx, look(ctx), e.Data.Message, configured, nodeConfig); err != nil {
				abort(err)
			}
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
			stalled = time.AfterFunc(s.limit, func() {
				abort(fmt.Errorf("after %s (waitTimeout), minikube was still at: %s", s.limit, e.StatusLine()))
			})
		}
		if atKubernetes && !watching {
			watching = true
			go func() { watchStart(ctx, look(ctx), s.values, abort) }()
		}
	})
}

// prepareHeld is for a node that minikube holds between its runtime and Kubernetes. c is nil when the cluster can't be seen.
func prepareHeld(ctx context.Context, c *Cluster, machine string, configured bool, f *home.NodeConfig) error {
	if c == nil {
		return fmt.Errorf("lost sight of the node %s while it was set up", machine)
	}
	if volumes := c.machines.Volumes(); volumes != nil && machine != c.Name {
		if err := volumes.Prepare(ctx, machine); err != nil {
			return err
		}
	}
	if !configured {
		return nil
	}
	return c.configureHeld(ctx, f, machine)
}

// lookAside returns a way for another goroutine to see the cluster while minikube starts it, and
// has by then chosen the driver. That gives nil when there is nothing to see.
func (c *Cluster) lookAside() func(context.Context) *Cluster {
	manager, name, log := c.manager, c.Name, c.log
	return func(ctx context.Context) *Cluster {
		seen, err := manager.locate(ctx, Ref{Name: name}, log)
		if err != nil || seen.Config == nil {
			return nil
		}
		return seen
	}
}

// runNode is run for one node.
func (s *starter) runNode(j job.Job) step {
	return func(ctx context.Context) error { return s.run(ctx, j, func(register.RegStep) {}) }
}

// runWhole is run for a whole cluster, with the shortcuts beside it.
func (s *starter) runWhole(ctx context.Context, j job.Job, onStep func()) error {
	look := s.c.lookAside()
	return s.shortcuts.Beside(ctx, faststart.Start{
		Values: s.values, First: s.c.HalfBuilt(), Poll: s.poll,
		Find: func(ctx context.Context) *faststart.Target {
			if c := look(ctx); c != nil && c.machines.State(c.Name) != job.Missing {
				return c.target()
			}
			return nil
		},
		Run: func(shortcutsAt func(register.RegStep)) error {
			return s.run(ctx, j, func(reached register.RegStep) { shortcutsAt(reached); onStep() })
		},
	})
}

// clockSlack is how far minikube lets a virtual machine's clock drift from the host's.
const clockSlack = 3 * time.Second

// start brings an existing cluster up from any state, and never wipes a node.
func (s *starter) start(ctx context.Context) error {
	c := s.c
	if err := c.unpause(ctx); err != nil {
		return err
	}
	if len(c.nodesIn(job.Running)) == 0 {
		c.booted = time.Now().Add(-clockSlack)
	}
	// After an upgrade, minikube would set a further node's runtime up for the release it was made with.
	for i := range c.Config.Nodes {
		c.Config.Nodes[i].KubernetesVersion = c.Config.KubernetesConfig.KubernetesVersion
	}
	j := job.Job{Kind: job.Command, Args: restartArgs(c.Profile, s.values[options.Wait]), RefuseWipe: true, Reapply: s.reapply || c.Record.Reapply && !c.IsHA()}
	j.Unchanged = len(c.Config.Nodes) == 1 && len(c.Record.Pending)+len(c.Record.Unstarted) == 0 && !j.Reapply && !c.HasNodeConfig() &&
		s.values.WaitsUntilUsable() // only that wait clears up after the shortcuts
	err := c.lendProfile(ctx, func(ctx context.Context) error { return s.runWhole(ctx, j, func() {}) })
	if err == nil {
		err = c.markStarted(ctx, c.Config.Nodes...)
	}
	if err != nil || !c.HasKubernetes() {
		return err
	}
	s.started = true
	if len(c.Record.Pending) == 0 || len(c.Config.Nodes) == 1 {
		return nil
	}
	return s.renewKubelets(ctx, c.Config.Nodes[1:])
}

// renewKubelets is for further nodes, whose kubelet starts at boot, before minikube writes its new
// flags. It waits for their reports, since the API shows the old kubelets' Ready until then.
func (w waiter) renewKubelets(ctx context.Context, nodes []config.Node) error {
	c, restarted := w.c, time.Now().Truncate(time.Second)
	for _, n := range nodes {
		if err := restartKubelet(ctx, c.machines, c.Machine(n)); err != nil {
			return err
		}
	}
	if err := w.awaitAPI(ctx); err != nil || c.machines.Booted(c.Name).IsZero() { // another machine's clock can't tell
		return err
	}
	return w.pollHealth(ctx, func(context.Context) string {
		for _, n := range nodes {
			if !c.health.ReportedSince(c.KubeName(n), restarted) {
				return fmt.Sprintf("the node %s has not reported yet", c.KubeName(n))
			}
		}
		return ""
	})
}

func restartKubelet(ctx context.Context, nodes machines.Machines, machine string) error {
	_, err := nodes.Shell(ctx, machine, "systemctl daemon-reload && systemctl restart kubelet")
	return err
}
