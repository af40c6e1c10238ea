package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// FaultInObjects reports whether the cluster's trouble is one that neither a start nor an addon would mend.
// The program may hold the mend, so its other resources must get their turn.
func (c *Cluster) FaultInObjects() bool {
	return c.Status == Degraded && c.api != nil && c.Trouble != kube.NoProvisioner && c.needsNoStart()
}

func (c *Cluster) needsNoStart() bool {
	return c.machineTrouble(c.members()) == "" && c.health.NeedsNoStart(c.kubeNames(c.members()))
}

// needsStart reports whether a cluster that should run falls short of what wait asks for.
func (c *Cluster) needsStart(values options.Values) bool {
	if values.WaitsUntilUsable() {
		return c.Status != Running && !c.FaultInObjects()
	}
	return c.machineTrouble(c.members()) != "" || c.HasKubernetes() && c.api == nil
}

// healsByStart reports whether an update may run minikube's start on a node whose pods run.
func (c *Cluster) healsByStart(values options.Values) bool {
	return values.Running() && c.needsStart(values) && len(c.nodesIn(job.Running, job.Frozen)) > 0
}

// recoveryTime is what a cluster gets to come round by itself.
const recoveryTime = 30 * time.Second

// lookAgain spares a cluster a start for a trouble that passes, such as a slow answer. A start
// restarts every pod of the docker runtime.
func (c *Cluster) lookAgain(values options.Values) step {
	return func(ctx context.Context) error {
		if !c.needsStart(values) || c.machineTrouble(c.members()) != "" || c.kubeletStopped(ctx, c.Name) {
			return nil
		}
		c.log.Status("Waiting, because " + c.Trouble)
		_ = wait.PollUntilContextTimeout(ctx, time.Second, recoveryTime, false, func(ctx context.Context) (bool, error) {
			return c.reload(ctx) == nil && !c.needsStart(values), nil
		})
		return context.Cause(ctx)
	}
}

// awaitRecovery is for a cluster of which what held it is gone.
func (c *Cluster) awaitRecovery(ctx context.Context) {
	if c.Access == nil || c.machines.State(c.Name) != job.Unknown && c.machineTrouble(c.members()) != "" {
		return
	}
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, recoveryTime, true, func(ctx context.Context) (bool, error) {
		return c.probe(ctx) == nil && slices.Contains([]string{"", kube.DNSOff}, c.unusable(c.members())), nil
	})
}

// waitUntilHealthy is awaitRecovery as a step.
func (c *Cluster) waitUntilHealthy(ctx context.Context) error {
	c.awaitRecovery(ctx)
	return c.reload(ctx)
}

// awaitObjects is for an update with nothing to change. The wait of an earlier run may have ended just too soon.
func (c *Cluster) awaitObjects(ctx context.Context) error {
	w := newWaiter(c, nil)
	w.limit = min(w.limit, recoveryTime)
	_ = w.awaitUsable(ctx, c.members()) // Diff has warned of what stays
	return c.reload(ctx)
}

var errDNSOff = errors.New(kube.DNSOff)

// unusableError is the failure of a wait for the first promise.
type unusableError struct{ error }

func (e unusableError) Unwrap() error { return e.error }

// standsDespite reports whether a change that failed so is complete, and only the cluster's objects are at fault.
// A new container or size may itself be why a pod does not come up.
func (c *Cluster) standsDespite(ctx context.Context, failure error) bool {
	if !errors.As(failure, &unusableError{}) || c.probe(ctx) != nil || !c.needsNoStart() || !c.health.NeedsNoStart(c.kubeNames(c.Config.Nodes)) {
		return false
	}
	return errors.Is(failure, errDNSOff) || errors.Is(failure, errWaitedOut) && len(c.Record.Before) == 0
}

// letStand records the change as made. Every later update would otherwise fail in the same wait.
func (s *starter) letStand(ctx context.Context) error {
	s.c.aftermath = "The change itself is made, and the fault lies in the cluster's objects. " +
		"The next `pulumi up` only warns of it, so that the program's other resources can mend it."
	s.c.Record.Unusable = true
	s.shortcuts.Tidy(ctx, s.c.target())
	return inOrder(ctx, s.c.endMachineChange, s.finish)
}
