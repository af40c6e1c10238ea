package image

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// An image is retired when its resource is deleted or replaced. It then stays on the nodes, and in the cluster's
// record, until no workload uses it.

// retire moves the image of the resource with that token to the retired images, with those of its tags that no other
// resource has. The record must have the token.
func retire(r *home.Record, token string) {
	i := slices.IndexFunc(r.Images, func(use home.ImageRecord) bool { return use.Token == token })
	use := r.Images[i]
	r.Images = slices.Delete(r.Images, i, i+1)

	tags := use.Tags
	for _, other := range r.Images {
		tags = set.Without(tags, other.Tags...)
	}
	if len(tags) == 0 {
		return
	}

	// All retired tags of one image share an entry, because removeTags can't find any of them once the ref is gone.
	ref := use.Tags[0]
	if i := slices.IndexFunc(r.RetiredImages, func(old home.RetiredImage) bool { return old.Ref == ref }); i >= 0 {
		entry := &r.RetiredImages[i]
		entry.Tags = set.Union(entry.Tags, tags)
		entry.Secret = entry.Secret || use.Secret
		return
	}
	r.RetiredImages = append(r.RetiredImages, home.RetiredImage{
		Ref: ref, Tags: tags, ID: use.ID,
		Name: use.Name, Archive: use.Archive, FromNodes: use.FromNodes, Secret: use.Secret,
	})
}

// reinstate takes the tags that a resource is loading away from the retired images. So a workload that names app:dev
// keeps only the latest build of that name on the nodes.
func reinstate(r *home.Record, tags []string) {
	for i := range r.RetiredImages {
		r.RetiredImages[i].Tags = set.Without(r.RetiredImages[i].Tags, tags...)
	}
	hasNoTag := func(old home.RetiredImage) bool { return len(old.Tags) == 0 }
	r.RetiredImages = slices.DeleteFunc(r.RetiredImages, hasNoTag)
}

// unusedImages returns the retired images that can be removed now. There are none while a node is down, or while
// Kubernetes can't be asked which images its workloads name.
func unusedImages(ctx context.Context, c *observe.Cluster) []home.RetiredImage {
	if len(c.Record.RetiredImages) == 0 || c.MachineProblem(c.Nodes...) != "" {
		return nil
	}
	if !c.HasKubernetes() {
		return c.Record.RetiredImages
	}
	if c.API == nil {
		return nil
	}

	inUse, err := c.API.ImagesInUse(ctx)
	if err != nil {
		c.Log.Notef("the old images stay for now: %v", err)
		return nil
	}
	return withoutUsed(c.Record.RetiredImages, inUse)
}

// withoutUsed returns those of the images that no workload names and no pod runs.
func withoutUsed(images []home.RetiredImage, inUse kube.ImageUse) []home.RetiredImage {
	named := map[string]bool{}
	for name := range inUse.Names {
		for _, spelling := range nodeNames(name) {
			named[spelling] = true
		}
	}
	isUsed := func(image home.RetiredImage) bool {
		if slices.ContainsFunc(image.Tags, func(tag string) bool { return named[tag] }) {
			return true
		}
		// If another resource still has the ref, only tags are retired, and the content stays anyway.
		contentWouldGo := slices.Contains(image.Tags, image.Ref)
		if !contentWouldGo || image.ID == "" {
			return false
		}
		// A pod that was started with a name such as app:dev still runs this build after the name has moved on.
		return slices.ContainsFunc(inUse.Running, func(id string) bool { return strings.Contains(id, image.ID) })
	}
	return slices.DeleteFunc(slices.Clone(images), isUsed)
}

// removeUnused takes the unused images off the nodes, and then out of the record.
func removeUnused(ctx context.Context, h *operation.Handle) error {
	hideSecretNames(h.Cluster)
	for _, image := range unusedImages(ctx, h.Cluster) {
		for _, machine := range h.Cluster.RunningMachines() {
			if err := NodesOf(h.Cluster).removeTags(ctx, machine, image.Ref, image.Tags); err != nil {
				return err
			}
		}

		isThis := func(other home.RetiredImage) bool { return other.Ref == image.Ref }
		err := h.Store.Update(func(r *home.Record) { r.RetiredImages = slices.DeleteFunc(r.RetiredImages, isThis) })
		if err != nil {
			return err
		}
	}
	return nil
}
