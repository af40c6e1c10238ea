package operation

import (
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

// ErrTimedOut is wrapped by the error of a wait that has reached its limit.
var ErrTimedOut = errors.New(options.WaitTimeout)

// Check returns the problem that a wait is still held up by, or "" when the wait is over.
type Check = func(context.Context) string

// WatchFirstNode calls abort when the first node, or its engine, goes down. Waiting for Kubernetes would
// otherwise go on for minutes, and end in a timeout that names no cause.
func WatchFirstNode(ctx context.Context, nodes machines.Machines, abort context.CancelCauseFunc) {
	if err := nodes.Watch(ctx); err != nil {
		abort(err)
	}
}

// Poll repeats check until it reports no problem. It fails after the handle's Timeout, or when the first node goes
// down.
func (h *Handle) Poll(ctx context.Context, check Check) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go WatchFirstNode(ctx, h.Cluster.Machines, abort)

	lastProblem := "nothing answered"
	isOver := func(ctx context.Context) (bool, error) {
		problem := check(ctx)
		if problem == "" {
			return true, nil
		}
		// A check that the deadline has cut short says nothing about the cluster.
		if ctx.Err() == nil && problem != lastProblem {
			lastProblem = problem
			h.Cluster.Log.Status("Waiting, because " + problem)
		}
		return false, nil
	}

	bounded, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	// The pause begins when a check has ended, so that slow checks leave the node some of the CPU.
	pause := wait.Backoff{Duration: PollInterval}.DelayFunc()
	if err := pause.Until(bounded, true, true, isOver); err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return fmt.Errorf("after %s (%w), %s", h.Timeout, ErrTimedOut, lastProblem)
}

// AfterProbe returns a Check that asks the API server again, and then runs check. If check is nil, any answer will do.
func (h *Handle) AfterProbe(check Check) Check {
	return func(ctx context.Context) string {
		if err := h.Probe(ctx); err != nil {
			return kube.APIProblem(err)
		}
		if check == nil {
			return ""
		}
		return check(ctx)
	}
}

// GiveUpAfter returns a Check that reports the problems of check only until that much time has passed. It is for a wait
// whose end may never come, and which is no reason to fail.
func GiveUpAfter(longest time.Duration, check Check) Check {
	deadline := time.Now().Add(longest)
	return func(ctx context.Context) string {
		if time.Now().After(deadline) {
			return ""
		}
		return check(ctx)
	}
}

// AwaitAPI waits until h.Cluster.API is set, if the cluster has Kubernetes. One slow answer of the API server is enough
// to leave an observation without that client.
func (h *Handle) AwaitAPI(ctx context.Context) error {
	if h.Cluster.API != nil || !h.Cluster.HasKubernetes() {
		return nil
	}
	if h.Cluster.Access == nil {
		return fmt.Errorf("the cluster %q runs, but %w", h.Cluster.Name, observe.ErrNoCredentials)
	}
	return h.Poll(ctx, h.AfterProbe(nil))
}
