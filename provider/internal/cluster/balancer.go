package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// balancerDrift says how the load balancer departs from the values, or "".
func (c *Cluster) balancerDrift(values options.Values) string {
	switch record := c.Record.Balancer; {
	case values[options.LoadBalancer].Bool() != (record != nil):
		return "its load balancer is not as declared"
	case record == nil:
		return ""
	case record.Declared != values[options.LoadBalancerRange].String() || record.Range != c.BalancerRange():
		return "its load balancer has another range"
	case c.lacksBalancer:
		return "a part of its load balancer is gone"
	}
	return ""
}

// assignRange writes the addresses into the profile, from which the addon takes them.
func (a addonChange) assignRange(ctx context.Context) error {
	c, declared := a.c, a.values[options.LoadBalancerRange]
	if !a.values[options.LoadBalancer].Bool() {
		if c.Record.Balancer == nil {
			return nil
		}
		c.SetBalancerRange(netipx.IPRange{})
		return c.saveProfile()
	}
	release, err := lockAddresses(ctx, c.log)
	if err != nil {
		return err
	}
	defer release()
	addresses, err := c.balancerRangeFor(ctx, declared)
	if err != nil {
		return err
	}
	if addresses != c.BalancerRange() {
		c.log.Info(fmt.Sprintf("LoadBalancer Services get their addresses from %s", addresses))
		c.Record.StaleAddons = union(c.Record.StaleAddons, []string{options.BalancerAddon})
	}
	c.Record.Balancer = &home.BalancerRecord{Range: addresses, Declared: declared.String()}
	c.SetBalancerRange(addresses)
	return inOrder(ctx, local(c.saveRecord), local(c.saveProfile))
}

// renewingBalancer has a change of the addons, and of the range with it, reach the Services.
func (a addonChange) renewingBalancer(change step) step {
	return func(ctx context.Context) error {
		c := a.c
		if c.Record.Balancer == nil || !slices.Contains(c.Record.StaleAddons, options.BalancerAddon) {
			return change(ctx)
		}
		if err := c.api.RenewBalancer(ctx, change); err != nil {
			return err
		}
		if c.lacksBalancer = false; a.values[options.LoadBalancer].Bool() {
			return nil
		}
		err := c.api.TakeAddressesBack(ctx, c.Record.Balancer.Range)
		if err == nil {
			c.Record.Balancer = nil
		}
		return err
	}
}

// awaitBalancer waits until a new Service gets an address, on a cluster that has a load balancer.
func (w waiter) awaitBalancer(ctx context.Context) error {
	c := w.c
	if c.Record.Balancer == nil || !c.Config.Addons[options.BalancerAddon] {
		return nil
	}
	// A trial that a killed run left would already have its address.
	if err := errors.Join(c.api.EndTrial(ctx), c.api.AnnounceFromTaintedNodes(ctx, c.health)); err != nil {
		return err
	}
	err := w.poll(ctx, func(ctx context.Context) string {
		if err := c.api.TryBalancer(ctx, c.health, c.Record.Balancer.Range); errors.Is(err, kube.ErrRangeFull) {
			c.log.Warning(fmt.Sprintf("Every address of %s is in use, so a further LoadBalancer Service gets none; widen loadBalancerRange", c.Record.Balancer.Range))
		} else if errors.As(err, new(net.Error)) {
			return kube.Unanswered(err)
		} else if err != nil {
			return "the load balancer is not ready: " + err.Error()
		}
		return ""
	})
	if err != nil {
		return err
	}
	return c.api.EndTrial(ctx)
}

// checkBalancer refuses a range that is already known not to fit.
func (c *Cluster) checkBalancer(ctx context.Context, next *options.Parsed) error {
	open := next.Unknown[options.LoadBalancerRange] || next.Unknown[options.AddonSettings]
	if open || !next.Values[options.LoadBalancer].Bool() || !c.FirstNodeRuns() || c.balancerDrift(next.Values) == "" {
		return nil
	}
	_, err := c.balancerRangeFor(ctx, next.Values[options.LoadBalancerRange])
	return err
}
