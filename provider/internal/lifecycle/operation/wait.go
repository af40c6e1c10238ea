package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// PollInterval is the pause between two checks.
const PollInterval = 200 * time.Millisecond

// ErrTimedOut is in the error of a wait that reached its limit.
var ErrTimedOut = errors.New(options.WaitTimeout)

// Check says what is still waited for, or "".
type Check = func(context.Context) string

// WatchFirstNode aborts when the first node, or its engine, goes down. Waiting for Kubernetes would
// otherwise go on for minutes, and end in a timeout that names no cause.
func WatchFirstNode(ctx context.Context, nodes machines.Machines, abort context.CancelCauseFunc) {
	if err := nodes.Watch(ctx); err != nil {
		abort(err)
	}
}

// Poll repeats check until it reports no trouble.
func (h *Handle) Poll(ctx context.Context, check Check) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go WatchFirstNode(ctx, h.Cluster.Machines, abort)
	last := "nothing answered"
	bounded, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	// The pause follows each check, so that slow ones leave the node some of the CPU.
	err := wait.Backoff{Duration: PollInterval}.DelayFunc().Until(bounded, true, true, func(ctx context.Context) (bool, error) {
		trouble := check(ctx)
		if trouble != "" && ctx.Err() == nil && trouble != last {
			last = trouble
			h.Cluster.Log.Status("Waiting, because " + trouble)
		}
		return trouble == "", nil
	})
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("after %s (%w), %s", h.Timeout, ErrTimedOut, last))
}

// Probed makes a check that follows a fresh answer of the API server. For nil, any answer will do.
func (h *Handle) Probed(check Check) Check {
	return func(ctx context.Context) string {
		if err := h.Probe(ctx); err != nil {
			return kube.APITrouble(err)
		} else if check == nil {
			return ""
		}
		return check(ctx)
	}
}

// AwaitAPI makes sure that the cluster has a client, where it has Kubernetes. One slow answer leaves it without.
func (h *Handle) AwaitAPI(ctx context.Context) error {
	switch {
	case h.Cluster.API != nil || !h.Cluster.HasKubernetes():
		return nil
	case h.Cluster.Access == nil:
		return fmt.Errorf("the cluster %q runs, but %w", h.Cluster.Name, observe.ErrNoCredentials)
	}
	return h.Poll(ctx, h.Probed(nil))
}
