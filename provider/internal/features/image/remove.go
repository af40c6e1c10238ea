package image

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed remove.sh
var removeScript string

// removeTags drops those of the tags that name the same image as ref on a node. If the image has no other tag, it
// removes the image too.
func (n Nodes) removeTags(ctx context.Context, machine, ref string, tags []string) error {
	ids, err := n.listImages(ctx, machine)
	if err != nil {
		return err
	}
	id := ids[ref]
	if id == "" {
		return nil
	}

	// A tag that has moved to another image stays.
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return ids[tag] != id })
	for _, tag := range tags {
		if tag == ref {
			continue
		}
		if err := n.untag(ctx, machine, tag); err != nil {
			return err
		}
	}

	// The ref goes last, because it is how an interrupted removal finds the image again.
	if slices.Contains(tags, ref) {
		if err := n.removeRef(ctx, machine, ref, id, ids.hasOtherTag(id, tags)); err != nil {
			return err
		}
	}
	return n.verifyRemoved(ctx, machine, tags)
}

// hasOtherTag reports whether the image with that ID has a tag besides these. A digest does not count, since runtimes
// add those by themselves.
func (ids idsByTag) hasOtherTag(id string, tags []string) bool {
	for tag, taggedID := range ids {
		if taggedID == id && !hasDigest(tag) && !slices.Contains(tags, tag) {
			return true
		}
	}
	return false
}

// removeRef removes the image, or with keepImage only its tag ref. Docker and CRI-O refuse to remove an image that a
// container runs, and then too only the tag goes.
func (n Nodes) removeRef(ctx context.Context, machine, ref, id string, keepImage bool) error {
	if keepImage {
		return n.untag(ctx, machine, ref)
	}

	hexID := strings.TrimPrefix(id, "sha256:")
	_, err := n.machines.Shell(ctx, machine, removeScript, ref, hexID, n.commands().remove)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		n.log.Warning(fmt.Sprintf("The image %s only loses its name on the node %s, which keeps it: %v",
			ref, machine, err))
	}
	return n.untag(ctx, machine, ref)
}

func (n Nodes) untag(ctx context.Context, machine, tag string) error {
	_, err := n.machines.Shell(ctx, machine, n.commands().untag, tag)
	return err
}

func (n Nodes) verifyRemoved(ctx context.Context, machine string, tags []string) error {
	return n.awaitImages(ctx, machine, func(ids idsByTag) error {
		for _, tag := range tags {
			if ids[tag] != "" {
				return fmt.Errorf("the node %s still lists the image %s after its removal", machine, tag)
			}
		}
		return nil
	})
}
