package addons

import (
	"context"
	"fmt"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Balancer chooses MetalLB's range of addresses before nodes are added. Once Cluster has applied the addon, it makes
// sure that Services get those addresses.
type Balancer struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Balancer) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	var plan []reconcile.Change
	record := c.Record.Balancer

	wantedOrPresent := r.wanted() || record != nil
	if c.HasKubernetes() && wantedOrPresent && !hasUnknownSettings(r.Spec) {
		plan = append(plan, r.planRange(ctx, c))
	}
	if record != nil && record.Stale {
		plan = append(plan, reconcile.Change{
			Input: options.LoadBalancer,
			Phase: reconcile.APIReady,
			Needs: reconcile.Live,
			Apply: r.replacePods,
		})
	}
	if hasBalancer(c) {
		plan = append(plan, reconcile.Change{
			Input: options.LoadBalancer,
			Phase: reconcile.Usable,
			Apply: awaitBalancer,
		})
	}
	return plan, nil
}

// wanted reports whether the program asks for a load balancer.
func (r Balancer) wanted() bool { return r.Spec.Values[options.LoadBalancer].Bool() }

// hasBalancer reports whether the cluster has a load balancer that this provider has set up.
func hasBalancer(c *observe.Cluster) bool {
	return c.Record.Balancer != nil && c.Addons[options.BalancerAddon]
}

// planRange returns the change that gives the load balancer its addresses, or takes them away.
func (r Balancer) planRange(ctx context.Context, c *observe.Cluster) reconcile.Change {
	drift := r.rangeDrift(c)
	if drift == "" && !c.Record.Unfinished && lacksMetalLBObjects(ctx, c.API) {
		drift = "a part of its load balancer is gone"
	}
	change := reconcile.Change{
		Input: options.LoadBalancer,
		Drift: drift,
		Phase: reconcile.Running,
		Apply: r.assignRange,
	}
	if drift == "" {
		return change
	}

	change.Needs = reconcile.Live
	if r.wanted() && c.FirstNodeRuns() {
		change.Check = func(ctx context.Context) error {
			_, err := ipam.BalancerRange(ctx, c, r.Spec.Values[options.LoadBalancerRange])
			return err
		}
	}
	return change
}

// rangeDrift says how the record and the profile differ from the inputs, or returns "". The load balancer must be
// wanted or recorded.
func (r Balancer) rangeDrift(c *observe.Cluster) string {
	record := c.Record.Balancer
	if r.wanted() != (record != nil) {
		return "its load balancer is not as declared"
	}
	declared := r.Spec.Values[options.LoadBalancerRange].String()
	if record.Declared != declared || record.Range != c.BalancerRange() {
		return "its load balancer has another range"
	}
	return ""
}

// assignRange writes the load balancer's addresses into the profile, from which the addon takes them.
func (r Balancer) assignRange(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	var record home.BalancerRecord
	if c.Record.Balancer != nil {
		record = *c.Record.Balancer
	}
	if !r.wanted() {
		// The record keeps the old range until replacePods has taken those addresses from the Services.
		return storeRange(e.Op, record, netipx.IPRange{})
	}

	release, err := ipam.Lock(ctx, c.Log)
	if err != nil {
		return err
	}
	defer release()

	declared := r.Spec.Values[options.LoadBalancerRange]
	addresses, err := ipam.BalancerRange(ctx, c, declared)
	if err != nil {
		return err
	}
	if addresses != c.BalancerRange() {
		c.Log.Info(fmt.Sprintf("LoadBalancer Services get their addresses from %s", addresses))
	} else if r.rangeDrift(c) == "" && !lacksMetalLBObjects(ctx, c.API) {
		return nil
	}

	record.Range = addresses
	record.Declared = declared.String()
	return storeRange(e.Op, record, addresses)
}

// storeRange saves the load balancer's record and gives the profile the addresses. It records the addon as stale, so
// that Cluster applies it again.
func storeRange(h *operation.Handle, balancer home.BalancerRecord, addresses netipx.IPRange) error {
	// Pods of MetalLB that exist already have been started with another range.
	balancer.Stale = h.Cluster.Record.Balancer != nil || h.Cluster.Addons[options.BalancerAddon]
	err := h.Store.Update(func(record *home.Record) {
		record.Balancer = &balancer
		record.StaleAddons = set.Union(record.StaleAddons, []string{options.BalancerAddon})
	})
	if err != nil {
		return err
	}
	return h.Store.Configure(func(c *home.Config) error {
		c.SetBalancerRange(addresses)
		return nil
	})
}

// replacePods deletes MetalLB's pods, because a running one refuses a range that leaves out an address in use. If the
// load balancer is no longer wanted, it also takes the addresses from the Services.
func (r Balancer) replacePods(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	if err := deleteMetalLBPods(ctx, c.API); err != nil {
		return err
	}
	if r.wanted() {
		return e.Op.Store.Update(func(record *home.Record) { record.Balancer.Stale = false })
	}

	if err := clearServiceAddresses(ctx, c.API, c.Record.Balancer.Range); err != nil {
		return err
	}
	return e.Op.Store.Update(func(record *home.Record) { record.Balancer = nil })
}
