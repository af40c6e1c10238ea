package image

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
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
	use.Secret = isSecret(h.Cluster.Log, use)
	err := h.Store.Update(func(r *home.Record) {
		r.Images = append(slices.DeleteFunc(r.Images, func(other home.ImageRecord) bool {
			return other.Token == token || other.Owner == use.Owner && slices.Equal(other.Tags, use.Tags)
		}), use)
		reinstate(r, use.Tags)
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
	h.Cluster.Log.Notef("the image is sent again, whole: %v", first)
	return h.WithCluster(ctx, "", h.Cluster.Ref(), func(h *operation.Handle) error {
		if err := requireRunning(ctx, h); err != nil {
			return err
		}
		return NodesOf(h.Cluster).Load(ctx, content, upMachines(h.Cluster))
	})
}

func requireRunning(ctx context.Context, h *operation.Handle) error {
	if err := step.Run(ctx, h.LearnStates, step.Local(func() error { return h.Cluster.RequirePresent() })); err != nil {
		return err
	}
	if trouble := h.Cluster.MachineTrouble(h.Cluster.NodesOf("")...); trouble != "" {
		return fmt.Errorf("can't load the image, because %s. Set the cluster's running to true", trouble)
	}
	return nil
}

// upMachines leaves out a pool's node that is down. Its pool may be next in the same run, and the Reconciler then serves it.
func upMachines(c *observe.Cluster) []string {
	return c.MachineNames(slices.DeleteFunc(slices.Clone(c.Nodes), func(n config.Node) bool { return c.MachineTrouble(n) != "" }))
}

// Unload ends one resource's use of an image. The image stays on the nodes while another resource has it, while a
// workload names it, and while the cluster can't tell. A later Unload, or the Reconciler, then removes it.
func Unload(ctx context.Context, h *operation.Handle, token string) error {
	if err := h.LearnStates(ctx); err != nil {
		return err
	}
	if h.Cluster.Presence != observe.Present {
		return nil
	}
	if slices.ContainsFunc(h.Cluster.Record.Images, func(use home.ImageRecord) bool { return use.Token == token }) {
		if err := h.Store.Update(func(r *home.Record) { retire(r, token) }); err != nil {
			return err
		}
	}
	if len(h.Cluster.Record.RetiredImages) == 0 {
		return nil
	}
	if h.Cluster.API == nil {
		if err := h.Examine(ctx); err != nil {
			return err
		}
	}
	return removeUnused(ctx, h)
}
