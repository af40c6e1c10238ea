package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/hostservice"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Kind tells the retired package how to remove a deleted forward's stand-in Service and firewall rules.
var Kind = retired.Kind{
	Key:  "forward",
	Noun: "forward",
	Remove: func(ctx context.Context, c *observe.Cluster, token string) error {
		return Forward{Token: token}.removeFromCluster(ctx, c)
	},
}

// Drift says why the forward needs an update, or returns "". It returns "" while the API server does not answer,
// because nothing can be checked then.
func Drift(ctx context.Context, c *observe.Cluster, f Forward) (string, error) {
	if err := CheckOn(c.Driver, c.HasKubernetes()); err != nil {
		return "", err
	}
	if c.API == nil {
		return "", nil
	}

	relay, err := relayFor(ctx, c, f)
	if errors.Is(err, errNoTarget) {
		return "its Service or that Service's port is gone", nil
	}
	if err != nil {
		return "", err
	}
	if relay.route.standInStale {
		return "its Service has changed", nil
	}

	blocked, err := f.firewallBlocks(ctx, c, relay.route)
	if err != nil {
		return "", err
	}
	if blocked {
		return "a node drops its connections", nil
	}
	if problem := relay.problem(c.BalancerRange().Contains); problem != "" {
		return problem, nil
	}

	lacksTunnel, err := relay.engine.LacksTunnel(ctx, relay.name())
	if err != nil || !lacksTunnel {
		return "", err
	}
	return "it does not listen in the container that Pulumi runs in", nil
}

// Apply creates, updates or repairs a forward. If f has no host port, Apply chooses one and writes it into f.
func Apply(ctx context.Context, h *operation.Handle, f *Forward) error {
	if err := Prepare(ctx, h, f); err != nil {
		return err
	}
	if h.Cluster.API == nil {
		h.Cluster.Log.Warning("The cluster is stopped, so the forward is made by the first " +
			"`pulumi up` that finds it running")
		return nil
	}
	if err := Kind.Reinstate(ctx, h, f.Token); err != nil {
		return err
	}

	f.awaitEndpointSlice(ctx, h.Cluster.API)
	relay, err := Open(ctx, h.Cluster, *f)
	if err != nil {
		return err
	}

	// An engine in a virtual machine takes seconds to publish a port. Other forwards need not wait for that.
	h.Unlock()
	if err := relay.awaitHostPort(ctx); err != nil {
		return errors.Join(err, relay.discardWhenIdle(ctx, h.Cluster))
	}
	if !relay.route.hasEndpoint {
		h.Cluster.Log.Info(fmt.Sprintf(
			"The Service %s has no pod that is ready, so the forward answers once it has one", f.Service))
		return nil
	}
	return relay.awaitService(ctx, h.Cluster.Log)
}

// discardWhenIdle discards the relay for a caller that holds no lock. It first waits for other operations, since a save
// or a restart stops the API server. If that wait is cancelled, it tries anyway.
func (r Relay) discardWhenIdle(ctx context.Context, c *observe.Cluster) error {
	release, err := operation.LockIdle(ctx, r.clusterName, c.Log)
	if err == nil {
		defer release()
	}
	return r.discard(ctx, c)
}

// awaitService waits until the Service accepts a connection, and warns if it does not. The caller holds no lock.
func (r Relay) awaitService(ctx context.Context, log *oplog.Log) error {
	const usualTime = 2 * time.Second
	soon, cancel := context.WithTimeout(ctx, usualTime)
	defer cancel()
	if r.reachesService(soon) {
		return nil
	}

	// Another operation, such as a save, may have stopped the Service's pods for a while.
	release, err := operation.LockIdle(ctx, r.clusterName, log)
	if err != nil {
		return err
	}
	defer release()
	if !r.reachesService(ctx) {
		log.Warning(fmt.Sprintf(
			"The Service %s accepts no connection on port %s yet; check its targetPort and any NetworkPolicy",
			r.Service, r.Port))
	}
	return nil
}

// Prepare gives one resource's forwards their host ports, and unpauses the cluster. Afterwards the API server answers,
// unless the cluster is stopped.
func Prepare(ctx context.Context, h *operation.Handle, forwards ...*Forward) error {
	if err := h.ExaminePresent(ctx); err != nil {
		return err
	}
	if err := CheckOn(h.Cluster.Driver, h.Cluster.HasKubernetes()); err != nil {
		return err
	}
	if err := assignHostPorts(ctx, h.Cluster, forwards); err != nil {
		return err
	}

	if h.Cluster.Status == observe.Stopped {
		return nil
	}
	return boot.UnpauseAndAwaitAPI(ctx, h)
}

// Open starts the relay of a forward that Prepare has seen. It leaves nothing in the cluster if that fails.
func Open(ctx context.Context, c *observe.Cluster, f Forward) (Relay, error) {
	relay, err := relayFor(ctx, c, f)
	if err != nil {
		return Relay{}, err
	}
	if hostservice.LeadsTo(relay.network, f.HostPort) {
		return Relay{}, fmt.Errorf("%s: a HostService leads to the port %d, so a connection could go round for ever; "+
			"set another", cmp.Or(f.Input, "hostPort"), f.HostPort)
	}
	relay.isNew = relay.problem(c.BalancerRange().Contains) != ""
	if err := relay.ensure(ctx, c); err != nil {
		cleanupErr := f.removeFromCluster(context.WithoutCancel(ctx), c)
		return Relay{}, errors.Join(err, cleanupErr)
	}
	if err := relay.engine.OpenTunnel(ctx, relay.name(), "", f.HostPort); err != nil {
		return Relay{}, errors.Join(err, relay.discard(ctx, c))
	}
	return relay, nil
}

// discard removes a new relay that can't be reached, with its parts in the cluster, even after a cancellation.
func (r Relay) discard(ctx context.Context, c *observe.Cluster) error {
	if !r.isNew {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	relayErr := r.RemoveRelay(ctx, r.engine)
	clusterErr := r.removeFromCluster(ctx, c)
	return errors.Join(relayErr, clusterErr)
}

// ensure brings the stand-in Service, the firewall rules and the container in line with the route.
func (r Relay) ensure(ctx context.Context, c *observe.Cluster) error {
	if err := r.syncStandIn(ctx, c.API, r.route); err != nil {
		return err
	}
	if err := r.syncFirewalls(ctx, c, r.route); err != nil {
		return err
	}
	if !r.isNew {
		return nil
	}

	old, err := r.existingRelays(ctx, r.engine, c.Name)
	if err != nil {
		return err
	}
	if err := old.remove(ctx, r.engine); err != nil {
		return err
	}
	return ipam.AsGuest(ctx, c, r.start)
}

// Delete removes a forward from the cluster with that ID. That cluster may be stopped, gone or replaced. In the last
// two cases the handle is for another cluster of that name or for none, and only its engine is used, for the relay.
func Delete(ctx context.Context, h *operation.Handle, clusterID string, f Forward) error {
	if engine := h.Cluster.Machines.Engine(); engine != nil {
		if err := f.RemoveRelay(ctx, *engine); err != nil {
			return err
		}
	}
	if h.Cluster.ID != clusterID {
		return nil
	}
	return Kind.Delete(ctx, h, f.Token)
}

// removeFromCluster removes the forward's stand-in Service and its firewall rules. It tries both, even if one fails.
func (f Forward) removeFromCluster(ctx context.Context, c *observe.Cluster) error {
	standInErr := f.removeStandIn(ctx, c.API)
	firewallErr := f.changeFirewalls(ctx, c, "close")
	return errors.Join(standInErr, firewallErr)
}
