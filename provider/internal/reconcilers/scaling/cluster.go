// Package scaling adds and removes the nodes of a cluster and of its pools, and keeps Kubernetes' list of nodes in
// step with the machines.
package scaling

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// Cluster adds and removes the cluster's own nodes, one at a time.
type Cluster struct{ Spec *spec.Cluster }

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	hasSeveral := c.Config != nil && len(c.Nodes) > 1
	if r.Spec.Values.NodeCount() <= 1 && !hasSeveral {
		return nil
	}
	return []reconcile.Change{{BeforeKubelet: prepareFurtherNode}}
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	all := nodeGroup{nodes: func(c *observe.Cluster) []config.Node { return slices.Clone(c.Nodes) }}
	plan := append(r.PlanBuild(ctx, c), all.planRepairs(c)...)

	count := len(c.OwnNodes())
	wanted := r.Spec.Values.NodeCount()
	unknown := r.Spec.IsUnknown(options.Nodes)
	if count != wanted && !unknown {
		plan = append(plan, reconcile.Change{
			Input: options.Nodes,
			Drift: fmt.Sprintf("its count of nodes is %d, and the program asks for %d", count, wanted),
			Phase: reconcile.Running,
			Needs: reconcile.Live,
			Apply: func(ctx context.Context, e *reconcile.Env) error { return all.scaleTo(ctx, e, wanted) },
		})
	}

	growsInPlace := count < wanted && !r.replacedForAnotherInput(c)
	if !growsInPlace && !unknown {
		return plan, nil
	}
	if err := checkCanGrow(c, r.upcomingValues(c)); err != nil {
		plan = append(plan, reconcile.Change{
			Input:   options.Nodes,
			Edit:    true,
			Needs:   reconcile.Replace,
			Warning: fmt.Sprintf("More nodes need a new cluster: %v", err),
		})
	}
	return plan, nil
}

// replacedForAnotherInput reports whether the program has edited an input that only a new cluster can take.
func (r Cluster) replacedForAnotherInput(c *observe.Cluster) bool {
	return slices.ContainsFunc(r.Spec.Edited, func(o *options.Option) bool {
		return o.Change == options.Replace && o.UsedBy(c.Driver) && c.MachineChange(o) == 0
	})
}

// upcomingValues returns the values that the cluster will have once its changes in place are made.
func (r Cluster) upcomingValues(c *observe.Cluster) valueLookup {
	stored := storedValues(c)
	return func(name string) options.Value {
		if c.MachineChange(options.Named(name)) != 0 {
			return c.Site.Library.Effective(r.Spec.Values, name)
		}
		return stored(name)
	}
}

// Read returns the input nodes as the cluster has it now.
func Read(c *observe.Cluster, _ options.Values) options.Values {
	return options.Values{options.Nodes: {strconv.Itoa(len(c.OwnNodes()))}}
}
