package image

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// A node that was restored from a snapshot has the saved images under their refs and their own names, and the restored
// workloads name those refs. The new cluster's record knows nothing of them.

// FindOnNodes returns the restored image that all running nodes have under the source's name, or nil. Such an image
// can't be exported, so no further node can get it. An edited source gets none, since the edit asks for another image.
func FindOnNodes(ctx context.Context, c *observe.Cluster, source Source) (*Image, error) {
	running := healthyMachines(c)
	if source.Name == "" || source.Edited || len(running) == 0 {
		return nil, nil
	}
	nodes := NodesOf(c)
	ids, err := nodes.listImages(ctx, running[0])
	if err != nil {
		return nil, err
	}

	id := ids[runtimeName(source.Name)]
	names := []string{source.Name}
	if id == "" && looksLikeID(source.Name) {
		id = ids.completeID(source.Name)
		names = nil
	}
	image := newImage(source, id, id, names)
	ref := ids.refOf(id, image)
	if ref == "" || loadedFromHost(c, ref) {
		return nil, nil
	}
	image.setRef(ref)
	image.fromNodes = true
	image.Tags = slices.DeleteFunc(image.Tags, func(tag string) bool { return ids[tag] != id })

	lacking, err := nodes.Lacking(ctx, running[1:], image.Tags...)
	if err != nil || len(lacking) > 0 {
		return nil, err
	}
	return image, nil
}

// loadedFromHost reports whether the host has given this very cluster the image with that ref.
func loadedFromHost(c *observe.Cluster, ref string) bool {
	for _, use := range c.Record.Images {
		if use.Tags[0] == ref && !use.FromNodes {
			return true
		}
	}
	for _, old := range c.Record.RetiredImages {
		if old.Ref == ref && !old.FromNodes {
			return true
		}
	}
	return false
}

// completeID returns the ID that starts with the text, or "".
func (ids idsByTag) completeID(start string) string {
	for _, id := range ids {
		if strings.HasPrefix(id, "sha256:"+strings.TrimPrefix(start, "sha256:")) {
			return id
		}
	}
	return ""
}

// refOf returns the ref that the node has for that ID in the image's repository, or "".
func (ids idsByTag) refOf(id string, image *Image) string {
	for _, tag := range slices.Sorted(maps.Keys(ids)) {
		if ids[tag] == id && image.sharesRepository(tag) {
			return tag
		}
	}
	return ""
}

// KeepRecorded gives the image that ref, if the cluster's record has the ref for the same content. So a restored ref
// outlasts a build that changes only the ID, as each does in Docker's containerd store.
func (image *Image) KeepRecorded(c *observe.Cluster, ref string) {
	for _, use := range c.Record.Images {
		if use.Tags[0] == ref && use.Content == image.content && image.sharesRepository(ref) {
			image.setRef(ref)
		}
	}
}

// keepRestoredRef gives the image the ref of the restored image that has its name, if the two have the same settings
// and files. Another build of the same source then rolls out nothing, and leaves a restored Job's template as it is.
// The image keeps its own ref whenever the two can't be compared.
func keepRestoredRef(ctx context.Context, c *observe.Cluster, image *Image) {
	if image.keepsRef || len(image.Tags) < 2 {
		return
	}

	// If the name was loaded into this very cluster, a new build is meant to take its place.
	name := image.Tags[1]
	for _, use := range c.Record.Images {
		if slices.Contains(use.Tags, name) && !use.FromNodes {
			image.KeepRecorded(c, use.Tags[0])
			return
		}
	}
	for _, old := range c.Record.RetiredImages {
		if slices.Contains(old.Tags, name) {
			return
		}
	}

	ref, err := NodesOf(c).refOfSameContent(ctx, healthyMachines(c)[0], name, image)
	if err != nil {
		c.Log.Notef("the image can't be compared with the node's: %v", err)
		return
	}
	if ref != "" {
		image.setRef(ref)
	}
}

// refOfSameContent returns the ref of the node's image of that name, or "" if that has other content than the image.
func (n Nodes) refOfSameContent(ctx context.Context, machine, name string, image *Image) (string, error) {
	ids, err := n.listImages(ctx, machine)
	if err != nil {
		return "", err
	}
	ref := ids.refOf(ids[name], image)
	if ref == "" || ref == image.Ref || ids[name] == image.ID {
		return ref, nil
	}

	same, err := n.hasSameContent(ctx, machine, ref, image)
	if err != nil || !same {
		return "", err
	}
	return ref, nil
}
