package forward

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// assignHostPorts gives a host port to each of one resource's forwards, and removes the relays that are in the way.
func assignHostPorts(ctx context.Context, c *observe.Cluster, forwards []*Forward) error {
	engine := *c.Machines.Engine()
	hostPorts, err := engine.HostPorts(ctx)
	if err != nil {
		return err
	}
	existing := map[*Forward]relays{}
	// ownPorts are those that the resource holds or has chosen. They don't count as busy, and are not chosen again.
	var ownPorts []int

	// A forward without a port keeps the one that its relay has.
	for _, f := range forwards {
		found, err := f.existingRelays(ctx, engine, c.Name)
		if err != nil {
			return err
		}
		existing[f] = found
		port := found.hostPort()
		ownPorts = append(ownPorts, port)
		if f.HostPort == 0 && !wantedByAnother(forwards, f, port) {
			f.HostPort = port
		}
	}

	for _, f := range forwards {
		if err := hostPorts.CheckListenAddress(f.ListenAddress); err != nil {
			return err
		}
		if err := f.claimHostPort(ctx, hostPorts, ownPorts); err != nil {
			return err
		}
		ownPorts = append(ownPorts, f.HostPort)
	}

	// A relay must go if another forward takes its port. On a stopped cluster all go, and the first `up` that finds it
	// running creates them with the current inputs.
	for f, found := range existing {
		if c.Status == observe.Stopped || wantedByAnother(forwards, f, found.hostPort()) {
			if err := found.remove(ctx, engine); err != nil {
				return err
			}
		}
	}
	return nil
}

// wantedByAnother reports whether one of the forwards other than f has that host port.
func wantedByAnother(forwards []*Forward, f *Forward, port int) bool {
	if port == 0 {
		return false
	}
	return slices.ContainsFunc(forwards, func(other *Forward) bool { return other != f && other.HostPort == port })
}

// claimHostPort chooses a free port if the forward has none, and otherwise checks that its port is available.
func (f *Forward) claimHostPort(ctx context.Context, hostPorts container.HostPorts, ownPorts []int) error {
	if f.HostPort == 0 {
		port, err := hostPorts.Choose(f.Owner, ownPorts...)
		if err != nil {
			return err
		}
		f.HostPort = port
		return nil
	}

	if slices.Contains(ownPorts, f.HostPort) {
		return nil
	}
	isFree := func(context.Context) error { return f.checkHostPortFree(hostPorts) }
	if err := container.AwaitRelease(ctx, isFree); err != nil {
		return fmt.Errorf("%s: %w; free it, or set another", cmp.Or(f.Input, "hostPort"), err)
	}
	return nil
}

func (f Forward) checkHostPortFree(hostPorts container.HostPorts) error {
	if err := hostPorts.Check(f.HostPort); err != nil {
		return err
	}
	if f.DualStack {
		return hostPorts.CheckIPv6(f.HostPort)
	}
	return nil
}
