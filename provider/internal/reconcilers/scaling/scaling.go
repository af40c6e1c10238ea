// Package scaling keeps a cluster and its pools at their counts of nodes, each known to Kubernetes.
package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/cni"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Cluster adds and removes the cluster's own nodes, one at a time.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	s := r.Spec
	own := group{nodes: func(c *observe.Cluster) []config.Node { return slices.Clone(c.Nodes) }}
	plan := append(r.PlanBuild(ctx, c), own.planRepairs(c)...)
	has, wanted := len(c.NodesOf("")), s.Values.NodeCount()
	if has != wanted && !s.IsUnknown(options.Nodes) {
		drift := fmt.Sprintf("its count of nodes is %d, and is to be %d", has, wanted)
		plan = append(plan, reconcile.Change{Input: options.Nodes, Drift: drift, Phase: reconcile.Running, Needs: reconcile.Live, Apply: own.scale(wanted)})
	}
	replaced := slices.ContainsFunc(s.Edited, func(o *options.Option) bool {
		return o.Change == options.Replace && o.UsedBy(c.Driver) && c.MachineChange(o) == 0
	})
	if has < wanted && !replaced || s.IsUnknown(options.Nodes) {
		if err := checkRoom(c, r.upcoming(c)); err != nil {
			plan = append(plan, reconcile.Change{Input: options.Nodes, Edit: true, Needs: reconcile.Replace, Warning: fmt.Sprintf("More nodes need a new cluster: %v", err)})
		}
	}
	return plan, nil
}

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	hasSeveral := c.Config != nil && len(c.Nodes) > 1
	if r.Spec.Values.NodeCount() <= 1 && !hasSeveral {
		return nil
	}
	return []reconcile.Change{{BeforeKubelet: prepare}}
}

// upcoming returns a lookup of the values that the cluster will have once its changes in place are made.
func (r Cluster) upcoming(c *observe.Cluster) func(name string) options.Value {
	return func(name string) options.Value {
		if c.MachineChange(options.Named(name)) != 0 {
			return c.Site.Library.Effective(r.Spec.Values, name)
		}
		return stored(c)(name)
	}
}

// stored returns a lookup of the values that the cluster has now.
func stored(c *observe.Cluster) func(name string) options.Value {
	return func(name string) options.Value {
		value, _ := c.Stored(options.Named(name))
		return value
	}
}

// Revival prepares the further nodes of a revived cluster as they start.
type Revival struct{}

// Plan is part of reconcile.Reconciler.
func (Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if len(c.Nodes) <= 1 {
		return nil, nil
	}
	return []reconcile.Change{{BeforeKubelet: prepare}}, nil
}

func prepare(ctx context.Context, node boot.HeldNode) error {
	volumes := node.Cluster.Machines.Volumes()
	if volumes == nil || node.Machine == node.Cluster.Name {
		return nil
	}
	return volumes.Prepare(ctx, node.Machine)
}

// Read returns the input nodes as the cluster has it now.
func Read(c *observe.Cluster, _ options.Values) options.Values {
	return options.Values{options.Nodes: {strconv.Itoa(len(c.NodesOf("")))}}
}

// checkRoom fails when a cluster with these values can't carry a further node.
func checkRoom(c *observe.Cluster, valueOf func(name string) options.Value) error {
	limits := rules.SingleNodeLimits(valueOf)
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
