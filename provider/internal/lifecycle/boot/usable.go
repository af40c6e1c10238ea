package boot

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/faststart"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// ErrDNSOff says that CoreDNS is scaled to 0. It ends a wait at once, since waiting would not help.
var ErrDNSOff = errors.New(kube.DNSOff)

// UnusableError wraps the failure of ConfirmCluster's wait.
type UnusableError struct{ error }

func (e UnusableError) Unwrap() error { return e.error }

// AwaitUsable waits until the nodes are Ready, the system pods run, and DNS answers on each of the nodes.
func (s *Starter) AwaitUsable(ctx context.Context, nodes []config.Node) error {
	h := s.h
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go s.settings.watch(ctx, h.Cluster, abort)

	restarter := s.shortcuts.PodRestarter(shortcutTarget(h.Cluster))
	kubelets := s.kubeletRestarter(nodes)
	// New flags for a running cluster have restarted none of the pods that the restarters look after.
	podsKeptRunning := len(s.liveComponents) > 0 && !s.Started
	checkAPI := h.AfterProbe(func(ctx context.Context) string {
		if !podsKeptRunning {
			kubelets.RestartStuck(ctx, h.Cluster.Health)
		}
		if !podsKeptRunning && restarter.RestartDelayed(ctx, h.Cluster.API, h.Cluster.Health) {
			return "system pods that started too early are starting again"
		}
		if problem := h.Cluster.Unusable(nodes); problem != "" {
			return problem
		}
		return h.Cluster.Health.KindnetProblem(h.Cluster.Name)
	})

	checkUsable := func(ctx context.Context) string {
		problem := checkAPI(ctx)
		if problem == kube.DNSOff && h.Cluster.NeedsNoStart(h.Cluster.OwnNodes()) {
			abort(ErrDNSOff)
		}
		if problem != "" {
			return problem
		}
		if problem := h.Cluster.DNSProblem(ctx, nodes); problem != "" {
			return problem
		}
		// DNS may have taken seconds to answer, and a pod that is terminating still answers. So check once more.
		return checkAPI(ctx)
	}
	if err := h.Poll(ctx, checkUsable); err != nil {
		return err
	}
	if len(kubelets.Restarted) == 0 {
		return nil
	}

	if err := s.awaitFirstProbes(ctx, kubelets.Restarted); err != nil {
		return err
	}
	return h.Poll(ctx, checkUsable)
}

// kubeletRestarter returns a KubeletRestarter for those nodes.
func (s *Starter) kubeletRestarter(nodes []config.Node) *faststart.KubeletRestarter {
	byName := map[string]config.Node{}
	for _, n := range nodes {
		byName[s.h.Cluster.KubeName(n)] = n
	}
	restart := func(ctx context.Context, name string) error { return RestartKubelet(ctx, s.h.Cluster, byName[name]) }
	return s.shortcuts.KubeletRestarter(slices.Collect(maps.Keys(byName)), restart)
}

// ConfirmCluster waits until the cluster is usable. The nodes of pools count only if this operation has started them.
func (s *Starter) ConfirmCluster(ctx context.Context) error {
	h := s.h
	nodes := h.Cluster.OwnNodes()
	if s.Started {
		nodes = h.Cluster.Nodes
	}
	if err := s.AwaitUsable(ctx, nodes); err != nil {
		return UnusableError{err}
	}

	s.RemoveShortcuts(ctx)
	h.Amend(func(c *observe.Cluster) {
		c.Status = observe.Running
		c.Reason = ""
	})
	h.Cluster.Log.Notef("the cluster is usable")

	if !h.Cluster.Record.Unusable {
		return nil
	}
	return h.Store.Update(func(r *home.Record) { r.Unusable = false })
}

// RemoveShortcuts removes the NAT rules that a shortcut of the start has put on the first node.
func (s *Starter) RemoveShortcuts(ctx context.Context) {
	s.shortcuts.RemoveServiceRules(ctx, shortcutTarget(s.h.Cluster))
}
