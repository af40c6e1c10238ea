package image

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/step"
)

// NodesOf returns a cluster's image stores.
func NodesOf(c *observe.Cluster) Nodes {
	return Nodes{Machines: c.Machines, Runtime: c.Runtime(), Log: c.Log}
}

// Load puts the image on every running node that lacks it, and checks that it arrived. token tells the resource from its replacement.
func Load(ctx context.Context, h *operation.Handle, content *Image, token string) error {
	if err := requireRunning(ctx, h); err != nil {
		return err
	}
	use := home.ImageRecord{Owner: home.Digest(h.Owner), Token: token, Tags: content.Tags, ID: content.ID, Name: content.source.Name, Archive: content.source.Archive}
	err := h.Store.Update(func(r *home.Record) {
		r.Images = append(slices.DeleteFunc(r.Images, func(other home.ImageRecord) bool {
			return other.Token == token || other.Owner == use.Owner && slices.Equal(other.Tags, use.Tags)
		}), use)
	})
	if err != nil {
		return err
	}
	// Other resources need not wait for the transfer. One of them may stop the runtime or drop a layer, so a failure has a second try.
	h.UnlockNodes()
	first := NodesOf(h.Cluster).LoadLayers(ctx, content, upMachines(h.Cluster))
	if first == nil || ctx.Err() != nil {
		return first
	}
	h.Log.Notef("the image is sent again, whole: %v", first)
	return h.With(ctx, "", h.Ref(), func(h *operation.Handle) error {
		if err := requireRunning(ctx, h); err != nil {
			return err
		}
		return NodesOf(h.Cluster).Load(ctx, content, upMachines(h.Cluster))
	})
}

func requireRunning(ctx context.Context, h *operation.Handle) error {
	if err := step.Run(ctx, h.LearnStates, step.Local(func() error { return h.RequirePresent() })); err != nil {
		return err
	}
	if trouble := h.MachineTrouble(h.NodesOf("")...); trouble != "" {
		return fmt.Errorf("can't load the image, because %s. Set the cluster's running to true", trouble)
	}
	return nil
}

// upMachines leaves out a pool's node that is down. Its pool may be next in the same run, and the Reconciler then serves it.
func upMachines(c *observe.Cluster) []string {
	return c.MachineNames(slices.DeleteFunc(slices.Clone(c.Nodes), func(n config.Node) bool { return c.MachineTrouble(n) != "" }))
}

// Unload ends one resource's use of an image, and takes the tags that no other resource uses
// off the running nodes. A cluster that is gone has nothing to remove.
func Unload(ctx context.Context, h *operation.Handle, token string) error {
	i := slices.IndexFunc(h.Record.Images, func(use home.ImageRecord) bool { return use.Token == token })
	if err := h.LearnStates(ctx); err != nil || i < 0 || h.Presence != observe.Present {
		return err
	}
	tags, others := h.Record.Images[i].Tags, slices.Delete(slices.Clone(h.Record.Images), i, i+1)
	unused := tags
	for _, other := range others {
		unused = set.Without(unused, other.Tags...)
	}
	for _, machine := range h.RunningMachines() {
		if err := NodesOf(h.Cluster).Untag(ctx, machine, tags[0], unused); err != nil {
			return err
		}
	}
	return h.Store.Update(func(r *home.Record) { r.Images = others })
}

// Reconciler gives the cluster's images to nodes that come later. One that the host no longer has is left to its own resource.
type Reconciler struct{}

// Plan is part of reconcile.Reconciler.
func (Reconciler) Plan(_ context.Context, _ *spec.Spec, c *observe.Cluster) (plan []reconcile.Change, _ error) {
	for _, use := range c.Record.Images {
		plan = append(plan, reconcile.Change{Input: options.Nodes, Phase: reconcile.Running, Apply: func(ctx context.Context, e *reconcile.Env) error {
			if len(e.Boot.Arrived) == 0 {
				return nil
			}
			content, err := recall(ctx, c.Site, Source{Name: use.Name, Archive: use.Archive}, use.ID, use.Tags)
			if err != nil {
				e.Log.Notef("the new nodes do not get the image %s yet: %v", use.Tags[0], err)
				return nil
			}
			if err := NodesOf(e.Cluster).LoadLayers(ctx, content, e.Boot.Arrived); err != nil {
				e.Log.Notef("the image is sent again, whole: %v", err)
			}
			return NodesOf(e.Cluster).Load(ctx, content, e.Boot.Arrived)
		}})
	}
	return plan, nil
}
