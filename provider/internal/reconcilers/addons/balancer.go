package addons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"go4.org/netipx"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Balancer chooses MetalLB's range of addresses before nodes are added. Once Cluster has applied the addon, it sees
// to it that Services get those addresses.
type Balancer struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (b Balancer) Plan(ctx context.Context, c *observe.Cluster) (plan []reconcile.Change, err error) {
	s := b.Spec
	record, declared := c.Record.Balancer, s.Values[options.LoadBalancer].Bool()
	if c.HasKubernetes() && (declared || record != nil) && !s.IsUnknown(options.AddonSettings, options.LoadBalancer, options.LoadBalancerRange) {
		change := reconcile.Change{Input: options.LoadBalancer, Drift: balancerDrift(ctx, s, c, !c.Record.Unfinished), Phase: reconcile.Running, Apply: b.assign}
		if change.Drift != "" {
			change.Needs, change.Check = reconcile.Live, step.If(declared && c.FirstNodeRuns(), func(ctx context.Context) error {
				_, err := ipam.BalancerRange(ctx, c, s.Values[options.LoadBalancerRange])
				return err
			})
		}
		plan = append(plan, change)
	}
	if record != nil && record.Stale {
		plan = append(plan, reconcile.Change{Input: options.LoadBalancer, Phase: reconcile.APIReady, Needs: reconcile.Live, Apply: b.renew})
	}
	if hasBalancer(c) {
		plan = append(plan, reconcile.Change{Input: options.LoadBalancer, Phase: reconcile.Usable, Apply: awaitBalancer})
	}
	return plan, nil
}

// balancerDrift looks at MetalLB's parts only if it is to ask.
func balancerDrift(ctx context.Context, s *spec.Cluster, c *observe.Cluster, ask bool) string {
	switch record := c.Record.Balancer; {
	case s.Values[options.LoadBalancer].Bool() != (record != nil):
		return "its load balancer is not as declared"
	case record.Declared != s.Values[options.LoadBalancerRange].String() || record.Range != c.BalancerRange():
		return "its load balancer has another range"
	case ask && c.API != nil && lacksBalancer(ctx, c.API):
		return "a part of its load balancer is gone"
	}
	return ""
}

// assign writes the addresses into the profile, from which the addon takes them.
func (b Balancer) assign(ctx context.Context, e *reconcile.Env) (err error) {
	declared, record := b.Spec.Values[options.LoadBalancerRange], *cmp.Or(e.Op.Cluster.Record.Balancer, &home.BalancerRecord{})
	var addresses netipx.IPRange
	if b.Spec.Values[options.LoadBalancer].Bool() {
		release, err := ipam.Lock(ctx, e.Op.Cluster.Log)
		if err != nil {
			return err
		}
		defer release()
		if addresses, err = ipam.BalancerRange(ctx, e.Op.Cluster, declared); err != nil {
			return err
		} else if addresses != e.Op.Cluster.BalancerRange() {
			e.Op.Cluster.Log.Info(fmt.Sprintf("LoadBalancer Services get their addresses from %s", addresses))
		} else if balancerDrift(ctx, b.Spec, e.Op.Cluster, true) == "" {
			return nil
		}
		record.Range, record.Declared = addresses, declared.String()
	}
	record.Stale = e.Op.Cluster.Record.Balancer != nil || e.Op.Cluster.Addons[options.BalancerAddon]
	return step.Run(ctx,
		e.Op.Store.Note(func(r *home.Record) {
			r.Balancer, r.StaleAddons = &record, set.Union(r.StaleAddons, []string{options.BalancerAddon})
		}),
		e.Op.Store.Edit(func(c *home.Config) { c.SetBalancerRange(addresses) }),
	)
}

// renew replaces MetalLB's pods. A running one refuses a range that leaves out an address in use.
func (b Balancer) renew(ctx context.Context, e *reconcile.Env) error {
	pods := e.Op.Cluster.API.CoreV1().Pods(linked.BalancerNamespace)
	listed, err := pods.List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(listed.Items); i++ {
		err = kube.UnlessNotFound(pods.Delete(ctx, listed.Items[i].Name, metav1.DeleteOptions{}))
	}
	if err != nil {
		return err
	} else if b.Spec.Values[options.LoadBalancer].Bool() {
		return e.Op.Store.Update(func(r *home.Record) { r.Balancer.Stale = false })
	}
	if err := takeAddressesBack(ctx, e.Op.Cluster.API, e.Op.Cluster.Record.Balancer.Range); err != nil {
		return err
	}
	return e.Op.Store.Update(func(r *home.Record) { r.Balancer = nil })
}

// awaitBalancer waits until a new Service gets an address.
func awaitBalancer(ctx context.Context, e *reconcile.Env) error {
	addresses := e.Op.Cluster.Record.Balancer.Range
	if err := announceFromTaintedNodes(ctx, e.Op.Cluster.API, e.Op.Cluster.Health); err != nil {
		return err
	}
	try := func(ctx context.Context) string {
		if err := tryBalancer(ctx, e.Op.Cluster.API, e.Op.Cluster.Health, addresses); errors.Is(err, errRangeFull) {
			e.Op.Cluster.Log.Warning(fmt.Sprintf("Every address of %s is in use, so a further LoadBalancer Service gets none; widen loadBalancerRange", addresses))
		} else if errors.As(err, new(net.Error)) {
			return kube.APITrouble(err)
		} else if err != nil {
			return "the load balancer is not ready: " + err.Error()
		}
		return ""
	}
	// A trial that a killed run left would already have its address.
	return step.Run(ctx, step.On(e.Op.Cluster.API, endTrial), step.On(try, e.Op.Poll), step.On(e.Op.Cluster.API, endTrial))
}

// ImportBalancer adds loadBalancer and its range.
func ImportBalancer(_ context.Context, c *observe.Cluster, values options.Values) {
	if record := c.Record.Balancer; record != nil {
		if values[options.LoadBalancer] = (options.Value{"true"}); record.Declared != "" {
			values[options.LoadBalancerRange] = options.Value{record.Declared}
		}
	}
}

func hasBalancer(c *observe.Cluster) bool {
	return c.Record.Balancer != nil && c.Addons[options.BalancerAddon]
}

// Revival waits until the load balancer of a revived cluster works again.
type Revival struct{}

// Plan is part of reconcile.Reconciler.
func (Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if !hasBalancer(c) {
		return nil, nil
	}
	return []reconcile.Change{{Phase: reconcile.Usable, Apply: awaitBalancer}}, nil
}
