package image

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Reconciler removes the retired images that nothing names any more, and gives the others to nodes that come later.
type Reconciler struct {
	// ReportsDrift makes an unused image a reason for an update. Without it, the image only goes along with other changes.
	ReportsDrift bool
}

// Plan is part of reconcile.Reconciler.
func (r Reconciler) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	var plan []reconcile.Change
	if len(c.Record.RetiredImages) > 0 {
		removal := reconcile.Change{Phase: reconcile.Running, Apply: removeOrWarn}
		if r.ReportsDrift && len(unused(ctx, c)) > 0 {
			removal.Drift = "it has an old image that no workload names any more"
		}
		plan = append(plan, removal)
	}
	if len(c.Record.Images)+len(c.Record.RetiredImages) > 0 {
		plan = append(plan, reconcile.Change{Input: options.Nodes, Phase: reconcile.Running, Apply: supplyNewNodes})
	}
	return plan, nil
}

// removeOrWarn does not fail the update, which would take its other changes back for the sake of some disk space.
func removeOrWarn(ctx context.Context, e *reconcile.Env) error {
	err := removeUnused(ctx, e.Op)
	if err == nil || ctx.Err() != nil {
		return err
	}
	e.Op.Cluster.Log.Warning(fmt.Sprintf("An old image stays on the nodes until the next `pulumi up`: %v", err))
	return nil
}

// supplyNewNodes skips an image that the host no longer has. Its own resource, if it has one, sees to that.
func supplyNewNodes(ctx context.Context, e *reconcile.Env) error {
	if len(e.Boot.Arrived) == 0 {
		return nil
	}
	hideSecretNames(e.Op.Cluster)
	for _, use := range e.Op.Cluster.Record.Images {
		if err := supply(ctx, e, Source{Name: use.Name, Archive: use.Archive}, use.ID, use.Tags); err != nil {
			return err
		}
	}
	for _, old := range e.Op.Cluster.Record.RetiredImages {
		tags := append([]string{old.Ref}, set.Without(old.Tags, old.Ref)...)
		if err := supply(ctx, e, Source{Name: old.Name, Archive: old.Archive}, old.ID, tags); err != nil {
			e.Op.Cluster.Log.Notef("the new nodes do not get the old image %s: %v", old.Ref, err)
		}
	}
	return context.Cause(ctx)
}

func supply(ctx context.Context, e *reconcile.Env, source Source, id string, tags []string) error {
	content, err := recall(ctx, e.Op.Cluster.Site, source, id, tags)
	if err != nil {
		e.Op.Cluster.Log.Notef("the new nodes do not get the image %s yet: %v", tags[0], err)
		return nil
	}
	nodes := NodesOf(e.Op.Cluster)
	if err := nodes.LoadLayers(ctx, content, e.Boot.Arrived); err != nil {
		e.Op.Cluster.Log.Notef("the image is sent again, whole: %v", err)
	}
	return nodes.Load(ctx, content, e.Boot.Arrived)
}
