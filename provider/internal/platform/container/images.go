package container

import (
	"context"
	"encoding/json"
	"errors"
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

// Images manages the engine's images.
type Images struct{ Client }

// Images returns the part of the client that manages images.
func (c Client) Images() Images { return Images{c} }

// Image is an image, as `docker image inspect` describes it.
type Image struct {
	ID string
	// RepoDigests are the names, as REPOSITORY@DIGEST, under which registries have the image.
	RepoDigests []string
	Content
}

// Content holds everything about an image that a pod can see.
type Content struct {
	Created, Os, Architecture, Variant string
	Config                             ocispec.ImageConfig
	RootFS                             struct{ Layers []string }
}

// noSuchImage matches Docker's and Podman's messages for a missing image.
var noSuchImage = regexp.MustCompile(`(?i)no such image|image not known`)

func isNoSuchImage(err error) bool { return err != nil && noSuchImage.MatchString(err.Error()) }

// ID returns the ID of an image, or "" if the engine has no image of that name.
func (c Images) ID(ctx context.Context, name string) (string, error) {
	id, err := c.query(ctx, "image", "inspect", "--format", "{{.Id}}", name)
	if isNoSuchImage(err) {
		return "", nil
	}
	return id, err
}

// Inspect describes an image. It returns nil if the engine has no image of that name.
func (c Images) Inspect(ctx context.Context, name string) (*Image, error) {
	output, err := c.query(ctx, "image", "inspect", name)
	if isNoSuchImage(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var found [1]*Image
	err = json.Unmarshal([]byte(output), &found)
	return found[0], err
}

// Save writes an image as an archive.
func (c Images) Save(ctx context.Context, id string, to io.Writer) error {
	return c.stream(ctx, nil, to, "save", id)
}

// Delete removes the images that match any of the filters, and keeps their parent images.
func (c Images) Delete(ctx context.Context, filters ...string) error {
	var group errgroup.Group
	listed := make([][]string, len(filters))
	for i, filter := range filters {
		group.Go(func() (err error) {
			listed[i], err = c.queryWords(ctx, "images", "--all", "--quiet", "--filter", filter)
			return err
		})
	}
	listErr := group.Wait()

	// The images that were found are removed even if another listing failed.
	ids := set.Union(slices.Concat(listed...), nil)
	if len(ids) == 0 {
		return listErr
	}
	_, err := c.run(ctx, append([]string{"rmi", "--force", "--no-prune"}, ids...)...)
	return errors.Join(listErr, err)
}

// Pull pulls an image with the host's login, and writes the engine's lines of progress.
func (c Images) Pull(ctx context.Context, image string, progress io.Writer) error {
	return c.stream(ctx, nil, progress, "pull", image)
}

// PullIfMissing pulls an image, unless the engine has it.
func (c Images) PullIfMissing(ctx context.Context, image string) error {
	id, err := c.ID(ctx, image)
	if err != nil {
		return err
	}
	if id != "" {
		return nil
	}
	_, err = c.run(ctx, "pull", "--quiet", image)
	return err
}

// InContainerd reports whether Docker keeps its images in containerd.
func (c Images) InContainerd(ctx context.Context) (bool, error) {
	// A template that names DriverStatus would fail where the docker program is really Podman.
	info, err := c.query(ctx, "info", "--format", "{{json .}}")
	return strings.Contains(info, "io.containerd.snapshotter"), err
}

// Added returns the paths that a container has added to its image. For an added folder, it leaves out the contents.
func (c Images) Added(ctx context.Context, name string) ([]string, error) {
	changes, err := c.run(ctx, "diff", name)
	if err != nil {
		return nil, err
	}

	added := map[string]bool{}
	for line := range strings.SplitSeq(changes, "\n") {
		if file, isAdded := strings.CutPrefix(line, "A "); isAdded {
			added[file] = true
		}
	}
	inAddedFolder := func(file string) bool { return added[path.Dir(file)] }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(added)), inAddedFolder), nil
}

// Commit makes an image of a container's files, without its mounts. The label is written as KEY=VALUE.
func (c Images) Commit(ctx context.Context, name, tag, label string) error {
	_, err := c.run(ctx, "commit", "--change", "LABEL "+label, name, tag)
	return err
}
