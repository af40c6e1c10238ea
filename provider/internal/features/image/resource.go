package image

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Load records that a resource uses the image, and puts it on every running node that lacks it. token is the
// resource's ID. Load may change the image's Ref and Tags to suit the cluster. It releases the lock of the nodes before
// the transfer.
func Load(ctx context.Context, h *operation.Handle, image *Image, token string) error {
	if err := requireRunning(ctx, h); err != nil {
		return err
	}
	if err := CheckCPU(ctx, h.Cluster, image); err != nil {
		return err
	}
	dropUnusableNames(h, image)
	err := dropTakenTag(ctx, h.Cluster, healthyMachines(h.Cluster), image, image.source.Name, home.Digest(h.Owner))
	if err != nil {
		return err
	}
	keepRestoredRef(ctx, h.Cluster, image)
	if err := recordUse(h, image, token); err != nil {
		return err
	}

	// Other resources should not have to wait for the transfer.
	h.UnlockNodes()
	err = NodesOf(h.Cluster).loadMissingLayers(ctx, image, healthyMachines(h.Cluster))
	if err == nil || ctx.Err() != nil {
		return err
	}

	// One of them may have stopped the runtime or dropped a layer, so try once more under the lock.
	h.Cluster.Log.Notef("the image is sent again, whole: %v", err)
	return h.WithCluster(ctx, "", h.Cluster.Ref(), func(locked *operation.Handle) error {
		if err := requireRunning(ctx, locked); err != nil {
			return err
		}
		return NodesOf(locked.Cluster).loadWhole(ctx, image, healthyMachines(locked.Cluster))
	})
}

// dropUnusableNames takes away the names that this cluster can't give to the image.
func dropUnusableNames(h *operation.Handle, image *Image) {
	image.Tags = NodesOf(h.Cluster).Nameable(image.Tags)
	if hasDigest(image.source.Name) && !slices.ContainsFunc(image.Tags, hasDigest) {
		h.Cluster.Log.Warning(fmt.Sprintf("The %s runtime can't give a loaded image a digest, so a pod that names %s "+
			"pulls it from its registry. Use the ref output in pods, or set containerRuntime to containerd",
			h.Cluster.Runtime(), image.source.Name))
	}
}

// recordUse adds the image to the cluster's record. The entry takes the place of an earlier one of the resource, and
// of one with the same tags that a killed create or a predecessor has left.
func recordUse(h *operation.Handle, image *Image, token string) error {
	use := home.ImageRecord{
		Owner:     home.Digest(h.Owner),
		Token:     token,
		Tags:      image.Tags,
		ID:        image.ID,
		Name:      image.source.Name,
		Archive:   image.source.Archive,
		Content:   image.content,
		FromNodes: image.fromNodes,
	}
	use.Secret = isSecret(h.Cluster.Log, use)

	isSuperseded := func(other home.ImageRecord) bool {
		isDuplicate := other.Owner == use.Owner && slices.Equal(other.Tags, use.Tags)
		return other.Token == token || isDuplicate
	}
	return h.Store.Update(func(r *home.Record) {
		r.Images = slices.DeleteFunc(r.Images, isSuperseded)
		r.Images = append(r.Images, use)
		reinstate(r, use.Tags)
	})
}

// requireRunning fails unless the cluster exists and its own nodes run. It ignores the nodes of pools.
func requireRunning(ctx context.Context, h *operation.Handle) error {
	if err := h.LearnStates(ctx); err != nil {
		return err
	}
	if err := h.Cluster.RequirePresent(); err != nil {
		return err
	}
	if problem := h.Cluster.MachineProblem(h.Cluster.OwnNodes()...); problem != "" {
		return fmt.Errorf("can't load the image, because %s. Set the cluster's running to true", problem)
	}
	return nil
}

// healthyMachines returns the cluster's machines without those of pools that are down. Such a pool may be repaired
// later in the same run, and the Reconciler then gives its nodes the image.
func healthyMachines(c *observe.Cluster) []string {
	isDown := func(n config.Node) bool { return c.MachineProblem(n) != "" }
	return c.MachineNames(slices.DeleteFunc(slices.Clone(c.Nodes), isDown))
}

// Unload ends one resource's use of an image. The image stays on the nodes while another resource uses it, while a
// workload names it, and while the cluster can't be asked. A later Unload, or the Reconciler, then removes it.
func Unload(ctx context.Context, h *operation.Handle, token string) error {
	if err := h.LearnStates(ctx); err != nil {
		return err
	}
	if h.Cluster.Presence != observe.Present {
		return nil
	}

	hasToken := func(use home.ImageRecord) bool { return use.Token == token }
	if slices.ContainsFunc(h.Cluster.Record.Images, hasToken) {
		if err := h.Store.Update(func(r *home.Record) { retire(r, token) }); err != nil {
			return err
		}
	}
	if len(h.Cluster.Record.RetiredImages) == 0 {
		return nil
	}

	// Only the API server can tell which images the workloads name.
	if h.Cluster.API == nil {
		if err := h.Examine(ctx); err != nil {
			return err
		}
	}
	return removeUnused(ctx, h)
}
