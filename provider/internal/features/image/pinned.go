package image

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// dropTakenTag takes NAME:TAG away from an image that was declared under the name NAME:TAG@DIGEST, if another resource
// or one of the machines has that tag for another image. Such a name asks for the digest, and moving the tag would
// change what other pods run. owner is the resource's Owner in the cluster's record.
func dropTakenTag(ctx context.Context, c *observe.Cluster, machines []string, image *Image, name, owner string) error {
	tag := tagBesideDigest(name)
	if !slices.Contains(image.Tags, tag) {
		return nil
	}

	// The tag may move away from an image that has one of these names: this image, or one that it succeeds.
	ours := set.Without(image.Tags, tag)
	for _, old := range c.Record.RetiredImages {
		ours = append(ours, old.Ref)
	}
	for _, use := range c.Record.Images {
		if use.Owner == owner {
			ours = append(ours, use.Tags[0])
		} else if use.ID != image.ID && slices.Contains(use.Tags, tag) {
			image.Tags = set.Without(image.Tags, tag)
			return nil
		}
	}

	for _, machine := range machines {
		ids, err := NodesOf(c).listImages(ctx, machine)
		if err != nil {
			return err
		}
		holder := ids[tag]
		namesHolder := func(other string) bool { return ids[other] == holder }
		if holder != "" && holder != image.ID && !slices.ContainsFunc(ours, namesHolder) {
			image.Tags = set.Without(image.Tags, tag)
			return nil
		}
	}
	return nil
}
