package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/faststart"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

const pollInterval = 200 * time.Millisecond

var errWaitedOut = errors.New(options.WaitTimeout)

// waiter waits for a cluster, each time for waitTimeout at most.
type waiter struct {
	c         *Cluster
	limit     time.Duration
	shortcuts *faststart.Shortcuts
}

// newWaiter takes nil values for a pool, which waits as long as its cluster does.
func newWaiter(c *Cluster, values options.Values) waiter {
	timeout := c.manager.Library.Effective(values, options.WaitTimeout)
	for _, arg := range c.Record.StartArgs {
		if limit, found := strings.CutPrefix(arg, "--wait-timeout="); found && values == nil {
			timeout = options.Value{limit}
		}
	}
	return waiter{c: c, limit: timeout.Duration(), shortcuts: &faststart.Shortcuts{Log: c.log}}
}

// watchFirstNode aborts when the first node, or its engine, goes down. Waiting for Kubernetes would
// otherwise go on for minutes, and end in a timeout that names no cause.
func watchFirstNode(ctx context.Context, nodes machines.Machines, abort context.CancelCauseFunc) {
	if err := nodes.Watch(ctx); err != nil {
		abort(err)
	}
}

// poll repeats check until it reports no trouble.
func (w waiter) poll(ctx context.Context, check func(context.Context) string) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go watchFirstNode(ctx, w.c.machines, abort)
	last := "nothing answered"
	bounded, cancel := context.WithTimeout(ctx, w.limit)
	defer cancel()
	// The pause follows each check, so that slow ones leave the node some of the CPU.
	err := wait.Backoff{Duration: pollInterval}.DelayFunc().Until(bounded, true, true, func(ctx context.Context) (bool, error) {
		trouble := check(ctx)
		if trouble != "" && ctx.Err() == nil && trouble != last {
			last = trouble
			w.c.log.Status("Waiting, because " + trouble)
		}
		return trouble == "", nil
	})
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("after %s (%w), %s", w.limit, errWaitedOut, last))
}

// pollHealth is poll with a fresh answer of the API server before each check.
func (w waiter) pollHealth(ctx context.Context, check func(context.Context) string) error {
	return w.poll(ctx, w.c.afterProbe(check))
}

func (c *Cluster) afterProbe(check func(context.Context) string) func(context.Context) string {
	return func(ctx context.Context) string {
		if err := c.probe(ctx); err != nil {
			return kube.Unanswered(err)
		}
		return check(ctx)
	}
}

func noTrouble(context.Context) string { return "" }

// awaitAPI makes sure that the cluster has a client, where it has Kubernetes. One slow answer
// leaves it without.
func (w waiter) awaitAPI(ctx context.Context) error {
	switch c := w.c; {
	case c.api != nil || !c.HasKubernetes():
		return nil
	case c.Access == nil:
		return fmt.Errorf("the cluster %q runs, but %w", c.Name, errNoCredentials)
	}
	return w.pollHealth(ctx, noTrouble)
}

// awaitUsable waits for the first promise on the nodes.
func (w waiter) awaitUsable(ctx context.Context, nodes []config.Node) error {
	c := w.c
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	restarter := w.shortcuts.PodRestarter(c.target())
	trouble := func(ctx context.Context) string {
		if restarter.Tend(ctx, c.api, c.health) {
			return "system pods that started too early are starting again"
		}
		return c.unusable(nodes)
	}
	return w.pollHealth(ctx, func(ctx context.Context) string {
		found := trouble(ctx)
		if found == kube.DNSOff && c.needsNoStart() {
			abort(errDNSOff)
		}
		if found != "" {
			return found
		}
		if silence := c.dnsSilence(ctx, nodes); silence != "" {
			return silence
		}
		// The answer may have taken seconds, and a pod that is on its way out still gives one.
		return c.afterProbe(trouble)(ctx)
	})
}

func (c *Cluster) dnsSilence(ctx context.Context, nodes []config.Node) string {
	if err := c.api.Resolve(ctx, c.machines.Shell, c.Config.KubernetesConfig.DNSDomain, c.machineNames(nodes)); err != nil {
		return "DNS does not answer " + err.Error()
	}
	return ""
}

// target is the cluster as the shortcuts see it.
func (c *Cluster) target() *faststart.Target {
	return &faststart.Target{Profile: c.Profile, Machines: c.machines, Connect: func(ctx context.Context) (*kube.Client, error) {
		access, err := c.readAccess(ctx)
		if access == nil {
			return nil, errors.Join(errNoCredentials, err)
		}
		return c.manager.world.connect(access.Access)
	}}
}
