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

// retire moves a resource's image to the retired ones, with those of its tags that no other resource has.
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
	// The tags of one image share an entry, since none of them can be found once the ref is gone.
	ref := use.Tags[0]
	if i := slices.IndexFunc(r.RetiredImages, func(old home.RetiredImage) bool { return old.Ref == ref }); i >= 0 {
		r.RetiredImages[i].Tags = set.Union(r.RetiredImages[i].Tags, tags)
		r.RetiredImages[i].Secret = r.RetiredImages[i].Secret || use.Secret
		return
	}
	r.RetiredImages = append(r.RetiredImages, home.RetiredImage{
		Ref: ref, Tags: tags, ID: use.ID, Name: use.Name, Archive: use.Archive, Secret: use.Secret,
	})
}

// reinstate takes the tags that a resource loads away from the retired images. So a name such as app:dev holds only
// the latest build that had it.
func reinstate(r *home.Record, tags []string) {
	for i := range r.RetiredImages {
		r.RetiredImages[i].Tags = set.Without(r.RetiredImages[i].Tags, tags...)
	}
	r.RetiredImages = slices.DeleteFunc(r.RetiredImages, func(old home.RetiredImage) bool { return len(old.Tags) == 0 })
}

// unused returns the retired images that can be removed now. There are none while a node is down, or while
// Kubernetes does not tell what its workloads name.
func unused(ctx context.Context, c *observe.Cluster) []home.RetiredImage {
	if len(c.Record.RetiredImages) == 0 || c.MachineTrouble(c.Nodes...) != "" {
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

func withoutUsed(images []home.RetiredImage, inUse kube.ImageUse) []home.RetiredImage {
	named := map[string]bool{}
	for name := range inUse.Names {
		tag, _ := splitName(name)
		named[tag] = true
	}
	return slices.DeleteFunc(slices.Clone(images), func(image home.RetiredImage) bool {
		if slices.ContainsFunc(image.Tags, func(tag string) bool { return named[tag] }) {
			return true
		}
		// A pod that was started by the image's own name runs it still, after that name has gone to a later build.
		ownsContent := image.ID != "" && slices.Contains(image.Tags, image.Ref)
		return ownsContent && slices.ContainsFunc(inUse.Running, func(id string) bool {
			return strings.Contains(id, image.ID)
		})
	})
}

// removeUnused takes those images off the nodes, and then out of the record.
func removeUnused(ctx context.Context, h *operation.Handle) error {
	hideSecretNames(h.Cluster)
	for _, image := range unused(ctx, h.Cluster) {
		for _, machine := range h.Cluster.RunningMachines() {
			if err := NodesOf(h.Cluster).Untag(ctx, machine, image.Ref, image.Tags); err != nil {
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
