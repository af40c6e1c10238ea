package container

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
)

// Images are the engine's.
type Images struct{ Client }

// Images returns them.
func (c Client) Images() Images { return Images{c} }

// noSuchImage has Docker's words and Podman's.
var noSuchImage = regexp.MustCompile(`(?i)no such image|image not known`)

// ID returns the ID of an image, or "" when the engine has none of that name.
func (c Images) ID(ctx context.Context, name string) (string, error) {
	id, err := c.query(ctx, "image", "inspect", "--format", "{{.Id}}", name)
	if err != nil && noSuchImage.MatchString(err.Error()) {
		return "", nil
	}
	return id, err
}

// Save writes an image as an archive.
func (c Images) Save(ctx context.Context, id string, to io.Writer) error {
	return stream(ctx, c.Client, nil, to, "save", id)
}

// Delete removes the images that match one of the filters, and never those that they were made from.
func (c Images) Delete(ctx context.Context, filters ...string) error {
	var group errgroup.Group
	listed := make([][]string, len(filters))
	for i, filter := range filters {
		group.Go(func() (err error) {
			listed[i], err = c.list(ctx, "images", "--all", "--quiet", "--filter", filter)
			return err
		})
	}
	err := group.Wait()
	if ids := set.Union(slices.Concat(listed...), nil); len(ids) > 0 {
		_, err = c.run(ctx, append([]string{"rmi", "--force", "--no-prune"}, ids...)...)
	}
	return err
}

// PullIfMissing pulls an image, unless the engine has it.
func (c Images) PullIfMissing(ctx context.Context, image string) error {
	id, err := c.ID(ctx, image)
	if err == nil && id == "" {
		_, err = c.run(ctx, "pull", "--quiet", image)
	}
	return err
}

// Image is what the engine says of one.
type Image struct {
	ID string
	Content
}

// Content is all of an image that a pod can see.
type Content struct {
	Created, Os, Architecture, Variant string
	Config                             ocispec.ImageConfig
	RootFS                             struct{ Layers []string }
}

// Inspect returns nil when the engine has none of that name.
func (c Images) Inspect(ctx context.Context, name string) (*Image, error) {
	output, err := c.query(ctx, "image", "inspect", name)
	if err != nil && noSuchImage.MatchString(err.Error()) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found [1]*Image
	err = json.Unmarshal([]byte(output), &found)
	return found[0], err
}

// InContainerd reports whether Docker keeps its images in containerd.
func (c Images) InContainerd(ctx context.Context) (bool, error) {
	status, err := c.query(ctx, "info", "--format", "{{json .}}") // Podman, as docker, has no DriverStatus
	return strings.Contains(status, "io.containerd.snapshotter"), err
}

// Added returns the paths that a container has and its image has not, without those in added folders.
func (c Images) Added(ctx context.Context, name string) ([]string, error) {
	changes, err := c.run(ctx, "diff", name)
	added := map[string]bool{}
	for line := range strings.SplitSeq(changes, "\n") {
		if file, isAdded := strings.CutPrefix(line, "A "); isAdded {
			added[file] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(added)), func(file string) bool { return added[path.Dir(file)] }), err
}

// Commit makes an image of a container's own files, with a label given as KEY=VALUE.
func (c Images) Commit(ctx context.Context, name, tag, label string) error {
	_, err := c.run(ctx, "commit", "--change", "LABEL "+label, name, tag)
	return err
}
