package container

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// noSuchImage has Docker's words and Podman's.
var noSuchImage = regexp.MustCompile(`(?i)no such image|image not known`)

// ImageID returns the ID of an image, or "" when the engine has none of that name.
func (c Client) ImageID(ctx context.Context, name string) (string, error) {
	id, err := c.query(ctx, "image", "inspect", "--format", "{{.Id}}", name)
	if err != nil && noSuchImage.MatchString(err.Error()) {
		return "", nil
	}
	return id, err
}

// SaveImage writes an image as an archive.
func (c Client) SaveImage(ctx context.Context, id string, to io.Writer) error {
	return c.stream(ctx, nil, to, "save", id)
}

// RemoveImage removes an image if it exists, and never the one that it was made from.
func (c Client) RemoveImage(ctx context.Context, name string) error {
	id, err := c.ImageID(ctx, name)
	if id != "" {
		_, err = c.run(ctx, "rmi", "--force", "--no-prune", name)
	}
	return err
}

// RemoveImages removes those with a label, given as KEY=VALUE.
func (c Client) RemoveImages(ctx context.Context, label string) error {
	ids, err := c.list(ctx, "images", "--all", "--quiet", "--filter", "label="+label)
	if len(ids) > 0 {
		_, err = c.run(ctx, append([]string{"rmi", "--force", "--no-prune"}, slices.Compact(ids)...)...)
	}
	return err
}

// Obtain pulls an image, unless the engine has it.
func (c Client) Obtain(ctx context.Context, image string) error {
	id, err := c.ImageID(ctx, image)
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

// Image returns nil when the engine has none of that name.
func (c Client) Image(ctx context.Context, name string) (*Image, error) {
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

// HasContainerdStore reports whether Docker keeps its images in containerd.
func (c Client) HasContainerdStore(ctx context.Context) (bool, error) {
	status, err := c.query(ctx, "info", "--format", "{{json .}}") // Podman, as docker, has no DriverStatus
	return strings.Contains(status, "io.containerd.snapshotter"), err
}
