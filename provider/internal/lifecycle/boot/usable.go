package boot

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// ErrDNSOff ends a wait at once.
var ErrDNSOff = errors.New(kube.DNSOff)

// UnusableError is the failure of a wait for the first promise.
type UnusableError struct{ error }

func (e UnusableError) Unwrap() error { return e.error }

// AwaitUsable waits for the first promise on the nodes.
func (s *Starter) AwaitUsable(ctx context.Context, nodes []config.Node) error {
	h := s.h
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go s.settings.watch(ctx, h.Cluster, abort)
	restarter := s.shortcuts.PodRestarter(target(h.Cluster))
	trouble := h.Probed(func(ctx context.Context) string {
		if restarter.Tend(ctx, h.Cluster.API, h.Cluster.Health) {
			return "system pods that started too early are starting again"
		}
		return cmp.Or(h.Cluster.Unusable(nodes), h.Cluster.Health.KindnetTrouble(h.Cluster.Name))
	})
	return h.Poll(ctx, func(ctx context.Context) string {
		found := trouble(ctx)
		if found == kube.DNSOff && h.Cluster.NeedsNoStart(h.Cluster.NodesOf("")) {
			abort(ErrDNSOff)
		}
		if found != "" {
			return found
		}
		if silence := h.Cluster.DNSTrouble(ctx, nodes); silence != "" {
			return silence
		}
		// The answer may have taken seconds, and a pod that is on its way out still gives one.
		return trouble(ctx)
	})
}

// ConfirmCluster waits until the cluster is usable. The nodes of pools count only if this operation has started them.
func (s *Starter) ConfirmCluster(ctx context.Context) error {
	h := s.h
	nodes := h.Cluster.NodesOf("")
	if s.Started {
		nodes = h.Cluster.Nodes
	}
	if err := s.AwaitUsable(ctx, nodes); err != nil {
		return UnusableError{err}
	}
	s.RemoveShortcuts(ctx)
	h.Amend(func(c *observe.Cluster) { c.Status, c.Reason = observe.Running, "" })
	h.Cluster.Log.Notef("the cluster is usable")
	return step.If(h.Cluster.Record.Unusable, h.Store.Note(func(r *home.Record) { r.Unusable = false }))(ctx)
}

// RemoveShortcuts clears up after the shortcuts.
func (s *Starter) RemoveShortcuts(ctx context.Context) { s.shortcuts.Tidy(ctx, target(s.h.Cluster)) }
