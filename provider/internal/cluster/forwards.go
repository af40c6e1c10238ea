package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func checkForwardOn(driverName string, hasKubernetes bool) error {
	switch {
	case !hasKubernetes:
		return errors.New("the cluster has no Kubernetes, and so no Service; remove its noKubernetes")
	case driverName == "":
	case !driver.IsKIC(driverName):
		return fmt.Errorf("a Forward needs the docker or podman driver, and the cluster has %s. "+
			"Use a LoadBalancer Service's address, or a NodePort at the cluster's ip", driverName)
	case oci.IsExternalDaemonHost(driverName):
		return fmt.Errorf("a Forward needs %s to run on this machine, since it listens on the loopback of the engine's host", driverName)
	}
	return nil
}

// CheckForwardOn refuses a cluster, yet to be made, that can't have a forward.
func (m *Manager) CheckForwardOn(planned *options.Parsed) error {
	return checkForwardOn(m.Library.Known(planned, options.Driver).String(), !planned.Values[options.NoKubernetes].Bool())
}

// CheckForward refuses a whole cluster that can't have a forward.
func (c *Cluster) CheckForward() error { return checkForwardOn(c.Driver, c.HasKubernetes()) }

// relayFor describes the container that a forward needs, on a cluster whose API server answers.
func (c *Cluster) relayFor(ctx context.Context, f forward.Forward) (relay forward.Relay, err error) {
	settings := c.Config.KubernetesConfig
	relay = forward.Relay{Forward: f, Engine: *c.machines.Engine(), Cluster: c.Name, Services: settings.ServiceCIDR}
	if relay.Network, err = c.machines.Network(ctx); relay.Network == nil || relay.Network.Members[c.Name] == nil {
		return relay, cmp.Or(err, fmt.Errorf("the node %s is on no network that another container can join", c.Name))
	}
	relay.Route, err = f.Route(ctx, c.api, settings.DNSDomain)
	return relay, err
}

// ForwardDrift says what a forward lacks, or "". Nothing can be told while the cluster is down.
func (c *Cluster) ForwardDrift(ctx context.Context, f forward.Forward) (string, error) {
	if err := c.CheckForward(); err != nil || c.api == nil {
		return "", err
	}
	switch relay, err := c.relayFor(ctx, f); {
	case errors.Is(err, forward.ErrMissing):
		return "its Service or that Service's port is gone", nil
	case err != nil:
		return "", err
	case relay.Route.StandInStale:
		return "its Service has changed", nil
	default:
		if blocked, err := c.firewalls().Block(ctx, f, relay.Route); blocked || err != nil {
			return "a node drops its connections", err
		}
		return relay.Trouble(c.BalancerRange().Contains), nil
	}
}

func (c *Cluster) firewalls() forward.Firewalls {
	return forward.Firewalls{Shell: c.machines.Shell, Nodes: c.machineNames(c.nodesIn(job.Running))}
}

// ApplyForward brings a forward from any state to its inputs, and gives it a host port if it has none.
func (m *Manager) ApplyForward(ctx context.Context, ref Ref, f *forward.Forward, request Request) (*Cluster, error) {
	return m.operate(ctx, "forward", ref, request, func(c *Cluster) error {
		if err := inOrder(ctx, c.open, local(c.CheckForward)); err != nil {
			return err
		}
		engine := *c.machines.Engine()
		present, err := f.Present(ctx, engine, c.Name)
		if err != nil {
			return err
		}
		if err := claimHostPort(f, forward.HostPortOf(present)); err != nil {
			return err
		}
		if c.Status == Stopped {
			c.log.Warning("The cluster is stopped, so the forward is made by the first `pulumi up` that finds it running")
			return forward.Discard(ctx, engine, present)
		}
		if err := inOrder(ctx, when(c.Status == Paused, c.unpause, c.reload), newWaiter(c, nil).awaitAPI); err != nil {
			return err
		}
		relay, err := c.relayFor(ctx, *f)
		if err != nil {
			return err
		}
		err = inOrder(ctx,
			func(ctx context.Context) error { return f.Settle(ctx, c.api, relay.Route) },
			func(ctx context.Context) error { return c.firewalls().Fit(ctx, *f, relay.Route) },
			when(relay.Trouble(c.BalancerRange().Contains) != "",
				func(ctx context.Context) error { return forward.Discard(ctx, engine, present) },
				func(ctx context.Context) error { return c.asGuest(ctx, relay.Start) },
			),
		)
		switch {
		case err != nil:
			return errors.Join(err, c.withdraw(context.WithoutCancel(ctx), *f))
		case !relay.Route.Served:
			c.log.Info(fmt.Sprintf("The Service %s has no pod that is ready, so the forward answers once it has one", f.Service))
		case !relay.Reaches(ctx):
			c.log.Warning(fmt.Sprintf("The Service %s takes no connection on port %s yet; check its targetPort and any NetworkPolicy", f.Service, f.Port))
		}
		return nil
	})
}

// claimHostPort takes the port that the forward holds already, or 0.
func claimHostPort(f *forward.Forward, held int) (err error) {
	switch f.HostPort = cmp.Or(f.HostPort, held); f.HostPort {
	case 0:
		f.HostPort, err = container.FreeLoopbackPort(f.Owner)
	case held:
	default:
		if err = container.CheckLoopbackPort(f.HostPort); err != nil {
			return fmt.Errorf("hostPort: %w; free it, or set another", err)
		}
	}
	return err
}

// asGuest has a container join the cluster's network at an address that no node or Service will need.
// On the engine's default network the address is not valid, and the engine chooses.
func (c *Cluster) asGuest(ctx context.Context, join func(context.Context, netip.Addr) error) error {
	release, err := lockAddresses(ctx, c.log)
	if err != nil {
		return err
	}
	defer release()
	network, err := c.machines.Network(ctx)
	if err != nil {
		return err
	}
	var address netip.Addr
	if network != nil && !network.IsDefault() {
		taken, _ := c.claims(network)
		if address, err = guestAddress(network.Subnet, append(taken, claim{IPRange: c.BalancerRange()})); err != nil {
			return err
		}
	}
	return join(ctx, address)
}

// RemoveForward removes a forward, whatever has become of its cluster.
func (m *Manager) RemoveForward(ctx context.Context, ref Ref, f forward.Forward, request Request) error {
	// The name may have gone to another cluster, or to none. Its engine is all that is needed of it.
	_, err := m.operate(ctx, "forward-delete", Ref{Name: ref.Name, Driver: ref.Driver}, request, func(c *Cluster) error {
		if engine := c.machines.Engine(); engine != nil {
			if err := f.Remove(ctx, *engine); err != nil {
				return err
			}
		}
		if c.ID != ref.ID {
			return nil
		}
		if err := c.examine(ctx); err != nil || c.api == nil {
			return err
		}
		return c.withdraw(ctx, f)
	})
	return err
}

func (c *Cluster) withdraw(ctx context.Context, f forward.Forward) error {
	return errors.Join(f.Withdraw(ctx, c.api), c.firewalls().Fit(ctx, f, forward.Route{}))
}
