// Package image finds images on the host and in archives, and puts them on nodes.
package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
)

// refRegistry resolves nowhere, so that a node that lacks an image can never pull a stranger's.
const refRegistry = "minikube.invalid"

// ErrNotFound says that the host has no such image or archive, at least not yet.
var ErrNotFound = errors.New("no such image")

// Source is an image of the host's Docker or a tar archive. Exactly one field is set.
type Source struct{ Name, Archive string }

// Image is the content that a source has now.
type Image struct {
	ID string
	// Ref changes with the content.
	Ref string
	// Tags are the names that the image gets on nodes: Ref, then the source's own.
	Tags []string

	source Source
}

var imageID = regexp.MustCompile(`^(sha256:)?[0-9a-f]{12,64}$`)

// CheckName refuses what is neither an image's name nor its ID.
func CheckName(name string) error {
	if _, err := reference.ParseNormalizedNamed(name); err != nil && !imageID.MatchString(name) {
		return fmt.Errorf(`is not an image name or ID such as "app:dev": %w`, err)
	}
	return nil
}

var hostDocker = container.Client{Program: driver.Docker}

// Resolve finds what a source holds now. It fails with ErrNotFound when that is nothing.
func Resolve(ctx context.Context, source Source) (*Image, error) {
	if source.Archive != "" {
		return resolveArchive(source)
	}
	if err := CheckName(source.Name); err != nil {
		return nil, fmt.Errorf("name %q %w", source.Name, err)
	}
	id, err := hostDocker.ImageID(ctx, source.Name)
	if err == nil && id == "" {
		return nil, fmt.Errorf("%w: the host's Docker has no %q; build or pull it first", ErrNotFound, source.Name)
	} else if err != nil {
		return nil, err
	}
	if imageID.MatchString(source.Name) && strings.Contains(id, strings.TrimPrefix(source.Name, "sha256:")) {
		return newImage(source, id, nil), nil
	}
	return newImage(source, id, []string{source.Name}), nil
}

func resolveArchive(source Source) (*Image, error) {
	var err error
	if source.Archive, err = home.AbsolutePath(source.Archive); err != nil {
		return nil, err
	}
	stream, file, err := openArchive(source.Archive)
	if os.IsNotExist(err) {
		return nil, fmt.Errorf("%w: the archive %s does not exist; make it with `docker save`", ErrNotFound, source.Archive)
	}
	var image archivedImage
	if err == nil {
		defer file.Close()
		image, err = scanArchive(stream, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the archive %s: %w", source.Archive, err)
	}
	return newImage(source, image.id(), image.RepoTags), nil
}

func newImage(source Source, id string, names []string) *Image {
	repository := "image"
	var tags []string
	for i, name := range names {
		named, err := reference.ParseNormalizedNamed(name)
		if err != nil {
			continue
		}
		if i == 0 {
			repository = strings.TrimPrefix(reference.Path(named), "library/")
		}
		if _, byDigest := named.(reference.Digested); !byDigest {
			tags = append(tags, reference.TagNameOnly(named).String())
		}
	}
	ref := fmt.Sprintf("%s/%s:%.16s", refRegistry, repository, strings.TrimPrefix(id, "sha256:"))
	return &Image{ID: id, Ref: ref, Tags: append([]string{ref}, tags...), source: source}
}

// export writes the image as an archive with its tags, and returns the ID that a node will show.
func (image *Image) export(ctx context.Context, to io.Writer) (string, error) {
	if image.source.Archive != "" {
		stream, file, err := openArchive(image.source.Archive)
		if err != nil {
			return "", err
		}
		defer file.Close()
		id, err := retag(to, stream, image.Tags)
		if err == nil && id != image.ID {
			err = fmt.Errorf("the archive %s changed while it was read; run `pulumi up` again", image.source.Archive)
		}
		return id, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	saved, saver := io.Pipe()
	defer saved.Close()
	go func() { saver.CloseWithError(hostDocker.SaveImage(ctx, image.ID, saver)) }()
	return retag(to, saved, image.Tags)
}
