package image

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// Reconciler removes the retired images that nothing uses any more, and loads the recorded images onto new nodes.
type Reconciler struct {
	// ReportsDrift makes an unused image a reason for an update. Without it, the image is removed only when something
	// else causes an update.
	ReportsDrift bool
}

// Plan is part of reconcile.Reconciler.
func (r Reconciler) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	hasRetired := len(c.Record.RetiredImages) > 0
	var plan []reconcile.Change
	if hasRetired {
		removal := reconcile.Change{Phase: reconcile.Running, Apply: removeOrWarn}
		if r.ReportsDrift && len(unusedImages(ctx, c)) > 0 {
			removal.Drift = "it has an old image that no workload names any more"
		}
		plan = append(plan, removal)
	}
	if hasRetired || len(c.Record.Images) > 0 {
		plan = append(plan, reconcile.Change{Input: options.Nodes, Phase: reconcile.Running, Apply: loadOntoNewNodes})
	}
	return plan, nil
}

// removeOrWarn removes the unused images, and only warns if it can't. An error would roll back the update's other
// changes, for the sake of some disk space.
func removeOrWarn(ctx context.Context, e *reconcile.Env) error {
	err := removeUnused(ctx, e.Op)
	if err == nil || ctx.Err() != nil {
		return err
	}
	e.Op.Cluster.Log.Warning(fmt.Sprintf("An old image stays on the nodes until the next `pulumi up`: %v", err))
	return nil
}

// loadOntoNewNodes gives the recorded images to the nodes that this operation has added or started. That includes the
// retired ones, since workloads may still name them, but a failure with one of those is only logged.
func loadOntoNewNodes(ctx context.Context, e *reconcile.Env) error {
	if len(e.Boot.Arrived) == 0 {
		return nil
	}
	hideSecretNames(e.Op.Cluster)

	for _, use := range e.Op.Cluster.Record.Images {
		source := Source{Name: use.Name, Archive: use.Archive}
		if err := loadRecorded(ctx, e, source, use.ID, use.Tags, use.Owner); err != nil {
			return err
		}
	}
	for _, old := range e.Op.Cluster.Record.RetiredImages {
		source := Source{Name: old.Name, Archive: old.Archive}
		refFirst := append([]string{old.Ref}, set.Without(old.Tags, old.Ref)...)
		if err := loadRecorded(ctx, e, source, old.ID, refFirst, ""); err != nil {
			e.Op.Cluster.Log.Notef("the new nodes do not get the old image %s: %v", old.Ref, err)
		}
	}
	return context.Cause(ctx)
}

// loadRecorded loads one image onto the new nodes. It skips an image that the host no longer has. If that image has a
// resource, the resource's own diff notices that the nodes lack it. owner is "" for a retired image.
func loadRecorded(ctx context.Context, e *reconcile.Env, source Source, id string, tags []string, owner string) error {
	c := e.Op.Cluster
	image, err := resolveRecorded(ctx, c.Site, source, id, tags)
	if err != nil {
		c.Log.Notef("the new nodes do not get the image %s yet: %v", tags[0], err)
		return nil
	}
	if err := dropTakenTag(ctx, c, e.Boot.Arrived, image, source.Name, owner); err != nil {
		return err
	}

	nodes := NodesOf(c)
	if err := nodes.loadMissingLayers(ctx, image, e.Boot.Arrived); err != nil {
		c.Log.Notef("the image is sent again, whole: %v", err)
	}
	// This sends nothing to the nodes that have the image by now.
	return nodes.loadWhole(ctx, image, e.Boot.Arrived)
}
