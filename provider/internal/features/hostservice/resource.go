package hostservice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
)

// cleanupTimeout is how long a cancelled operation still gets to take back its work.
const cleanupTimeout = 3 * time.Second

// wakeTimeout is how long a delete waits for the API server. It is short, so that a broken cluster can be destroyed.
const wakeTimeout = 30 * time.Second

// Kind tells the retired package how to remove what a host service has left.
var Kind = retired.Kind{Key: "hostService", Noun: "host service", Remove: remove}

// Drift says why the host service needs an update, or returns "". It returns "" while the API server does not answer,
// because nothing can be checked then.
func Drift(ctx context.Context, c *observe.Cluster, s HostService) (string, error) {
	if err := CheckOn(c.Driver, c.HasKubernetes()); err != nil {
		return "", err
	}
	if c.API == nil {
		return "", nil
	}
	if slices.Contains(c.Record.Retired[Kind.Key], s.Token) {
		// The cluster's next sweep would remove it.
		return "its last update did not finish", nil
	}

	p, err := s.plan(ctx, c)
	if errors.As(err, new(refusedError)) {
		return err.Error(), nil
	}
	if err != nil {
		return "", err
	}
	if p.target.missing {
		return "its Service or that Service's port is gone", nil
	}
	problem, err := p.relay.problem(ctx, c)
	if problem != "" || err != nil {
		return problem, err
	}

	for _, d := range s.diversionsTo(p.target, p.relay.endpoint()) {
		inForce, err := d.InForce(ctx, c.API)
		if err != nil {
			return "", err
		}
		if !inForce {
			return "its Service does not send all traffic to the host", nil
		}
	}
	return "", nil
}

// plan is what a host service is to be on one cluster.
type plan struct {
	target target
	relay  relay
}

// plan works out which port of the Service to divert, and to which relay. It changes nothing. The cluster's API
// server must answer.
func (s HostService) plan(ctx context.Context, c *observe.Cluster) (plan, error) {
	existing, err := diversion.List(ctx, c.API)
	if err != nil {
		return plan{}, err
	}
	t, err := s.findTarget(ctx, c.API, existing)
	if err != nil {
		return plan{}, err
	}
	r, err := s.relayFor(ctx, c, t.entryPort)
	return plan{target: t, relay: r}, err
}

// Apply creates, updates or repairs a host service. If that fails midway, the Service is left to its pods.
func Apply(ctx context.Context, h *operation.Handle, s HostService) error {
	if err := h.ExaminePresent(ctx); err != nil {
		return err
	}
	if err := CheckOn(h.Cluster.Driver, h.Cluster.HasKubernetes()); err != nil {
		return err
	}
	if h.Cluster.Status == observe.Stopped {
		h.Cluster.Log.Warning("The cluster is stopped, so the host service is made by the first " +
			"`pulumi up` that finds it running")
		// The old relay and diversion must go, or they would take traffic again at the cluster's next start.
		return deleteAsItIs(ctx, h, h.Cluster.ID, s.Token)
	}
	if err := awaitAPI(ctx, h); err != nil {
		return err
	}
	if err := Kind.Reinstate(ctx, h, s.Token); err != nil {
		return err
	}
	if err := s.removePredecessors(ctx, h.Cluster); err != nil {
		return err
	}
	p, err := s.plan(ctx, h.Cluster)
	if err != nil {
		return err
	}

	// Pulumi does not learn the ID of a create that is killed. So the resource counts as deleted until it is whole, and
	// the next `up` removes what a kill has left.
	err = h.Store.Update(func(r *home.Record) {
		r.SetRetired(Kind.Key, set.Union(r.Retired[Kind.Key], []string{s.Token}))
	})
	if err != nil {
		return err
	}
	if err := s.build(ctx, h.Cluster, p); err != nil {
		return errors.Join(err, s.takeBack(ctx, h))
	}
	return Kind.Reinstate(ctx, h, s.Token)
}

// takeBack removes what a failed or cancelled build has made.
func (s HostService) takeBack(ctx context.Context, h *operation.Handle) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
	}
	return deleteAsItIs(ctx, h, h.Cluster.ID, s.Token)
}

// awaitAPI unpauses a cluster that is not stopped, and waits until its API server answers.
func awaitAPI(ctx context.Context, h *operation.Handle) error {
	return boot.UnpauseAndAwaitAPI(ctx, h)
}

// removePredecessors removes the host service that this one replaces, which Pulumi would delete only afterwards.
func (s HostService) removePredecessors(ctx context.Context, c *observe.Cluster) error {
	_, err := diversion.RemoveWhere(ctx, c.API, func(d diversion.Diversion) bool {
		return d.Owner == s.Owner && d.Token != s.Token
	})
	return err
}

// build makes what the plan describes, and removes the resource's diversions of other Services.
func (s HostService) build(ctx context.Context, c *observe.Cluster, p plan) error {
	endpoint, err := p.relay.ensure(ctx, c)
	if err != nil {
		return err
	}
	wanted := s.diversionsTo(p.target, endpoint)
	_, err = diversion.RemoveWhere(ctx, c.API, func(d diversion.Diversion) bool {
		hasItsService := func(other diversion.Diversion) bool { return other.IsOf(d.Namespace, d.Service) }
		return d.Token == s.Token && !slices.ContainsFunc(wanted, hasItsService)
	})
	if err != nil {
		return err
	}

	// The diversions come before the Service, since a delete finds the Service through them.
	for _, d := range wanted {
		if err := d.Apply(ctx, c.API); err != nil {
			return err
		}
	}
	if p.target.missing {
		if err := diversion.AddPort(ctx, c.API, p.target.service, p.target.port); err != nil {
			return err
		}
		c.Log.Info(fmt.Sprintf("The Service %s with the port %d has been made. If the program declares that Service "+
			"too, this resource must depend on it", s.serviceName(), s.Port))
	}

	for _, d := range wanted {
		if err := switchToHost(ctx, c, d); err != nil {
			return err
		}
	}
	if err := s.noteOtherPorts(ctx, c, p.target); err != nil {
		return err
	}
	return s.warnIfUnanswered(ctx, c, p.relay)
}

func (s HostService) noteOtherPorts(ctx context.Context, c *observe.Cluster, t target) error {
	all, err := diversion.List(ctx, c.API)
	if err != nil {
		return err
	}
	if others := t.otherPorts(all); len(others) > 0 {
		consequence := "need a HostService of their own to answer"
		if t.isHeadless() {
			consequence = "do not answer"
		}
		c.Log.Info(fmt.Sprintf("The pods of the Service %s get no traffic now, so these of its ports %s: %s",
			s.Service, consequence, strings.Join(others, ", ")))
	}
	return nil
}

// warnIfUnanswered says so if the relay can't connect to the process.
func (s HostService) warnIfUnanswered(ctx context.Context, c *observe.Cluster, r relay) error {
	if r.reachesProcess(ctx) || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if container.CheckLoopbackPort(s.HostPort) == nil && container.CheckIPv6LoopbackPort(s.HostPort) == nil {
		c.Log.Warning(fmt.Sprintf("Nothing listens on the port %d of this machine's loopback, "+
			"so the Service %s answers once you start your process", s.HostPort, s.Service))
		return nil
	}
	c.Log.Warning(fmt.Sprintf("A process listens on the port %d here, but the container engine can't reach it at %s. "+
		"Let it listen on 127.0.0.1 of the machine that runs the engine", s.HostPort, strings.Join(r.hosts(), " or ")))
	return nil
}

// Delete removes a host service from the cluster with that ID. That cluster may be stopped, gone or replaced. In the
// last two cases the handle is for another cluster of that name or for none, and only its engine is used.
func Delete(ctx context.Context, h *operation.Handle, clusterID, token string) error {
	if h.Cluster.ID == clusterID {
		if err := wake(ctx, h); err != nil {
			return err
		}
	}
	return deleteAsItIs(ctx, h, clusterID, token)
}

// wake tries to get an answer from the API server of a cluster that is not stopped, and warns if there is none.
func wake(ctx context.Context, h *operation.Handle) error {
	if err := h.Examine(ctx); err != nil {
		return err
	}
	if h.Cluster.Presence != observe.Present || h.Cluster.Status == observe.Stopped {
		return nil
	}

	bounded, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	err := awaitAPI(bounded, h)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		h.Cluster.Log.Warning(fmt.Sprintf("The cluster does not answer, so the Service's pods get their traffic back "+
			"only in the next `pulumi up` of the cluster: %v", err))
	}
	return nil
}

// deleteAsItIs is Delete without the wait for the cluster.
func deleteAsItIs(ctx context.Context, h *operation.Handle, clusterID, token string) error {
	if h.Cluster.ID == clusterID {
		if err := Kind.Delete(ctx, h, token); err != nil {
			return err
		}
	}
	if engine := h.Cluster.Machines.Engine(); engine != nil {
		return removeRelay(ctx, *engine, token)
	}
	return nil
}

// remove gives the Service back to its pods, and removes the relay.
func remove(ctx context.Context, c *observe.Cluster, token string) error {
	removed, err := diversion.RemoveWhere(ctx, c.API, func(d diversion.Diversion) bool { return d.Token == token })
	if err != nil {
		return err
	}
	if err := removeRelay(ctx, *c.Machines.Engine(), token); err != nil {
		return err
	}

	remaining, err := diversion.List(ctx, c.API)
	if err != nil {
		return err
	}
	for _, d := range removed {
		sharesService := func(other diversion.Diversion) bool { return other.IsOf(d.Namespace, d.Service) }
		if !slices.ContainsFunc(remaining, sharesService) {
			awaitPods(ctx, c, d)
		}
	}
	return nil
}
