// Package scaling keeps a cluster and its pools at their counts of nodes, each known to Kubernetes.
package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/cni"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Reconciler adds and removes nodes one at a time.
type Reconciler struct{}

// Plan is part of reconcile.Reconciler.
func (Reconciler) Plan(ctx context.Context, s *spec.Spec, c *observe.Cluster) (plan []reconcile.Change, err error) {
	plan = Reconciler{}.PlanBuild(ctx, s, c)
	if s.Pool == nil && !s.Declared() {
		return plan, nil
	}
	lost := reconcile.Change{Input: options.Nodes, Phase: reconcile.AsFound, Apply: dropLost}
	if len(c.Record.Joining) > 0 {
		lost.Needs = reconcile.Live
	}
	// With some values of wait, minikube's start would wait for a node that only a repair brings back.
	plan = append(plan, lost, reconcile.Change{Phase: reconcile.AsFound, Apply: repair}, reconcile.Change{Phase: reconcile.Running, Apply: repair})
	if s.Pool != nil {
		if !s.Preview || s.Pool.FormerName == "" || s.Pool.Count > len(s.Nodes(c)) {
			// A replacement would delete the pool first.
			plan = append(plan, reconcile.Change{Refusal: checkPool(s, c), RefusesReplacement: true})
		}
		return append(plan, planPool(s, c)...), nil
	}
	has, wanted := len(c.NodesOf("")), s.Values.NodeCount()
	if has != wanted && !s.IsUnknown(options.Nodes) {
		drift := fmt.Sprintf("its count of nodes is %d, and is to be %d", has, wanted)
		plan = append(plan, reconcile.Change{Input: options.Nodes, Drift: drift, Phase: reconcile.Running, Needs: reconcile.Live, Apply: scale("", wanted)})
	}
	replaced := slices.ContainsFunc(s.Edited, func(o *options.Option) bool {
		return o.Change == options.Replace && o.UsedBy(c.Driver) && c.MachineChange(o) == 0
	})
	if has < wanted && !replaced || s.IsUnknown(options.Nodes) {
		if err := checkRoom(s, c); err != nil {
			plan = append(plan, reconcile.Change{Input: options.Nodes, Edit: true, Needs: reconcile.Replace, Warning: fmt.Sprintf("More nodes need a new cluster: %v", err)})
		}
	}
	return plan, nil
}

// PlanBuild is part of reconcile.Builder.
func (Reconciler) PlanBuild(_ context.Context, s *spec.Spec, c *observe.Cluster) (plan []reconcile.Change) {
	if s.Pool != nil || s.Values.NodeCount() > 1 || c.Config != nil && len(c.Nodes) > 1 {
		plan = append(plan, reconcile.Change{Input: options.Nodes, Phase: reconcile.BeforeKubelet, Apply: prepare})
	}
	return plan
}

func prepare(ctx context.Context, e *reconcile.Env) error {
	if volumes := e.Op.Cluster.Machines.Volumes(); volumes != nil && e.Held != e.Op.Cluster.Name {
		return volumes.Prepare(ctx, e.Held)
	}
	return nil
}

// Read is part of reconcile.Reader.
func (Reconciler) Read(c *observe.Cluster, _ options.Values) options.Values {
	return options.Values{options.Nodes: {strconv.Itoa(len(c.NodesOf("")))}}
}

// checkRoom fails when the cluster can't carry a further node, with the values that change in place before one is added.
func checkRoom(s *spec.Spec, c *observe.Cluster) error {
	limits := rules.SingleNodeLimits(func(name string) options.Value {
		if s.Declared() && c.MachineChange(options.Named(name)) != 0 {
			return c.Site.Library.Effective(s.Values, name)
		}
		value, _ := c.Stored(options.Named(name))
		return value
	})
	if len(limits) > 0 {
		return fmt.Errorf("its %s %s", limits[0].Property, limits[0].Reason)
	}
	settings := c.ClusterConfig // minikube writes to it
	settings.KubernetesConfig.ExtraOptions = slices.Clone(settings.KubernetesConfig.ExtraOptions)
	if manager, _ := cni.New(&settings); c.HasKubernetes() {
		if _, bridged := manager.(cni.Bridge); bridged {
			return errors.New(`minikube gave it the bridge CNI, which can't carry a second node; cni: "kindnet" can`)
		}
	}
	return nil
}
