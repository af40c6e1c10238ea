package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Kind clears a cluster of the stand-in Services and firewall rules of deleted forwards.
var Kind = retired.Kind{
	Key:  "forward",
	Noun: "forward",
	Remove: func(ctx context.Context, c *observe.Cluster, token string) error {
		return withdraw(ctx, c, Forward{Token: token})
	},
}

// CheckOn refuses a cluster that can't have a forward. driverName is "" while that is open.
func CheckOn(driverName string, hasKubernetes bool) error {
	switch {
	case !hasKubernetes:
		return errors.New("the cluster has no Kubernetes, and so no Service; remove its noKubernetes")
	case driverName == "":
	case !driver.IsKIC(driverName):
		return fmt.Errorf("listening on this machine needs the docker or podman driver, and the cluster has %s. "+
			"Use a LoadBalancer Service's address, or a NodePort at the cluster's ip", driverName)
	case oci.IsExternalDaemonHost(driverName):
		return fmt.Errorf("it needs %s to run on this machine, since it listens on the loopback of the engine's host", driverName)
	}
	return nil
}

// relayFor describes the container that a forward needs, on a cluster whose API server answers.
func relayFor(ctx context.Context, c *observe.Cluster, f Forward) (relay Relay, err error) {
	settings := c.KubernetesConfig
	relay = Relay{Forward: f, Engine: *c.Machines.Engine(), Cluster: c.Name, Services: settings.ServiceCIDR}
	if relay.Network, err = c.Machines.Network(ctx); relay.Network == nil || relay.Network.Members[c.Name] == nil {
		return relay, cmp.Or(err, fmt.Errorf("the node %s is on no network that another container can join", c.Name))
	}
	relay.Route, err = f.Route(ctx, c.API, settings.DNSDomain)
	return relay, err
}

// Drift says what a forward lacks, or "". Nothing can be told while the cluster is down.
func Drift(ctx context.Context, c *observe.Cluster, f Forward) (string, error) {
	if err := CheckOn(c.Driver, c.HasKubernetes()); err != nil || c.API == nil {
		return "", err
	}
	switch relay, err := relayFor(ctx, c, f); {
	case errors.Is(err, ErrMissing):
		return "its Service or that Service's port is gone", nil
	case err != nil:
		return "", err
	case relay.Route.StandInStale:
		return "its Service has changed", nil
	default:
		if blocked, err := firewalls(c).Block(ctx, f, relay.Route); blocked || err != nil {
			return "a node drops its connections", err
		}
		return relay.Trouble(c.BalancerRange().Contains), nil
	}
}

func firewalls(c *observe.Cluster) Firewalls {
	return Firewalls{Shell: c.Machines.Shell, Nodes: c.RunningMachines()}
}

// Apply brings a forward from any state to its inputs, and gives it a host port if it has none.
func Apply(ctx context.Context, h *operation.Handle, f *Forward) error {
	if err := Prepare(ctx, h, f); err != nil {
		return err
	} else if h.Cluster.API == nil {
		h.Cluster.Log.Warning("The cluster is stopped, so the forward is made by the first `pulumi up` that finds it running")
		return nil
	}
	if err := Kind.Reinstate(ctx, h, f.Token); err != nil {
		return err
	}
	switch relay, err := Open(ctx, h.Cluster, *f); {
	case err != nil:
		return err
	case !relay.Route.Served:
		h.Cluster.Log.Info(fmt.Sprintf("The Service %s has no pod that is ready, so the forward answers once it has one", f.Service))
	case !relay.Reaches(ctx):
		h.Cluster.Log.Warning(fmt.Sprintf("The Service %s takes no connection on port %s yet; check its targetPort and any NetworkPolicy", f.Service, f.Port))
	}
	return nil
}

// Prepare gives the forwards their host ports. Afterwards the cluster's API server answers, unless the cluster is stopped.
func Prepare(ctx context.Context, h *operation.Handle, forwards ...*Forward) error {
	if err := step.Run(ctx, h.ExaminePresent, step.Local(func() error { return CheckOn(h.Cluster.Driver, h.Cluster.HasKubernetes()) })); err != nil {
		return err
	}
	engine, relays, held := *h.Cluster.Machines.Engine(), map[*Forward]map[string]*container.Container{}, []int{}
	wantedByOther := func(f *Forward, port int) bool {
		return slices.ContainsFunc(forwards, func(other *Forward) bool { return other != f && other.HostPort == port && port != 0 })
	}
	for _, f := range forwards {
		present, err := f.present(ctx, engine, h.Cluster.Name)
		if err != nil {
			return err
		}
		if relays[f], held = present, append(held, hostPortOf(present)); !wantedByOther(f, hostPortOf(present)) {
			f.HostPort = cmp.Or(f.HostPort, hostPortOf(present))
		}
	}
	for _, f := range forwards {
		if err := claimHostPort(f, held); err != nil {
			return err
		}
		held = append(held, f.HostPort)
	}
	for f, present := range relays {
		if h.Cluster.Status == observe.Stopped || wantedByOther(f, hostPortOf(present)) {
			if err := discard(ctx, engine, present); err != nil {
				return err
			}
		}
	}
	return step.Run(ctx, step.If(h.Cluster.Status == observe.Paused, step.On(h, boot.Unpause), h.Reload), step.If(h.Cluster.Status != observe.Stopped, h.AwaitAPI))
}

// Open gives a prepared forward its container, and leaves nothing in the cluster if that fails.
func Open(ctx context.Context, c *observe.Cluster, f Forward) (Relay, error) {
	relay, err := relayFor(ctx, c, f)
	if err != nil {
		return relay, err
	}
	err = step.Run(ctx,
		func(ctx context.Context) error { return f.Settle(ctx, c.API, relay.Route) },
		func(ctx context.Context) error { return firewalls(c).Fit(ctx, f, relay.Route) },
		step.If(relay.Trouble(c.BalancerRange().Contains) != "",
			func(ctx context.Context) error {
				present, err := f.present(ctx, relay.Engine, c.Name)
				return cmp.Or(err, discard(ctx, relay.Engine, present))
			},
			func(ctx context.Context) error { return ipam.AsGuest(ctx, c, relay.Start) },
		),
	)
	if err != nil {
		return relay, errors.Join(err, withdraw(context.WithoutCancel(ctx), c, f))
	}
	return relay, nil
}

// Listens reports whether the cluster has a container of that very forward.
func (f Forward) Listens(ctx context.Context, c *observe.Cluster) (bool, error) {
	network, err := c.Machines.Network(ctx)
	return network != nil && network.Members[Relay{Forward: f, Cluster: c.Name}.name()] != nil, err
}

// claimHostPort takes the ports that the resource holds already.
func claimHostPort(f *Forward, held []int) (err error) {
	switch {
	case f.HostPort == 0:
		f.HostPort, err = container.FreeLoopbackPort(f.Owner, held...)
	case slices.Contains(held, f.HostPort):
	default:
		if err = container.CheckLoopbackPort(f.HostPort); err == nil && f.DualStack {
			err = container.CheckIPv6LoopbackPort(f.HostPort)
		}
		if err != nil {
			return fmt.Errorf("%s: %w; free it, or set another", cmp.Or(f.Input, "hostPort"), err)
		}
	}
	return err
}

// Delete removes a forward of the cluster with that ID, whatever has become of that. The handle is
// of whichever has its name now, or of none: its engine is all that is needed.
func Delete(ctx context.Context, h *operation.Handle, clusterID string, f Forward) error {
	if engine := h.Cluster.Machines.Engine(); engine != nil {
		if err := f.Remove(ctx, *engine); err != nil {
			return err
		}
	}
	if h.Cluster.ID != clusterID {
		return nil
	}
	return Kind.Delete(ctx, h, f.Token)
}

func withdraw(ctx context.Context, c *observe.Cluster, f Forward) error {
	return errors.Join(f.Withdraw(ctx, c.API), firewalls(c).Fit(ctx, f, Route{}))
}
