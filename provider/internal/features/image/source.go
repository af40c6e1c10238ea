// Package image finds images on the host and in archives, and puts them on nodes.
package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/distribution/reference"
	"github.com/opencontainers/go-digest"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// refRegistry resolves nowhere, so that a node that lacks an image can never pull a stranger's.
const refRegistry = "minikube.invalid"

// ErrNotFound says that the host has no such image or archive, at least not yet.
var ErrNotFound = errors.New("no such image")

// Source is an image of the host's Docker, or one in a tar archive. There, Name may be "" for the only one.
type Source struct{ Name, Archive string }

// Image is the content that a source has now.
type Image struct {
	ID string
	// Ref changes with the content.
	Ref string
	// Tags are the names that the image gets on nodes: Ref, then the source's own.
	Tags []string

	source Source
	host   container.Images
	// layers are the digests of its layers when unpacked, from the lowest.
	layers []digest.Digest
	// archived is the image in its archive, and scratch a folder for one that Docker saves.
	archived archivedImage
	scratch  string
}

var imageID = regexp.MustCompile(`^(sha256:)?[0-9a-f]{12,64}$`)

// CheckName refuses what is neither an image's name nor its ID.
func CheckName(name string) error {
	if _, err := reference.ParseNormalizedNamed(name); err != nil && !imageID.MatchString(name) {
		return fmt.Errorf(`is not an image name or ID such as "app:dev": %w`, err)
	}
	return nil
}

func hostOf(site *observe.Site) container.Images { return site.Engine(driver.Docker).Images() }

// Resolve finds what a source holds now. It fails with ErrNotFound when that is nothing.
func Resolve(ctx context.Context, site *observe.Site, source Source) (*Image, error) {
	if source.Archive != "" {
		return resolveArchive(source)
	}
	if err := CheckName(source.Name); err != nil {
		return nil, fmt.Errorf("name %q %w", source.Name, err)
	}
	_, lookup := splitName(source.Name)
	found, err := hostOf(site).Inspect(ctx, lookup)
	if err == nil && found == nil {
		return nil, fmt.Errorf("%w: the host's Docker has no %q; build or pull it first", ErrNotFound, source.Name)
	} else if err != nil {
		return nil, err
	}
	content, err := contentDigest(ctx, site, found)
	names := []string{source.Name}
	if imageID.MatchString(source.Name) && strings.Contains(found.ID, strings.TrimPrefix(source.Name, "sha256:")) {
		names = nil
	}
	image := newImage(source, found.ID, content, names)
	image.host, image.scratch = hostOf(site), site.Home.Dir
	for _, layer := range found.RootFS.Layers {
		image.layers = append(image.layers, digest.Digest(layer))
	}
	return image, err
}

// splitName returns a name with its tag and no digest, and the name by which Docker finds it: one with a digest has no tag.
func splitName(name string) (tagged, lookup string) {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return name, name
	}
	tagged, _, _ = strings.Cut(reference.TagNameOnly(named).String(), "@")
	if digested, has := named.(reference.Digested); has {
		return tagged, reference.FamiliarName(named) + "@" + digested.Digest().String()
	}
	return tagged, name
}

// contentDigest returns the image's ID, unless that is from Docker's containerd store. There it also covers the
// record of the build, which is new each time.
func contentDigest(ctx context.Context, site *observe.Site, found *container.Image) (string, error) {
	if indexed, err := site.InContainerd(ctx, hostOf(site)); err != nil || !indexed {
		return found.ID, err
	}
	content, err := json.Marshal(found.Content)
	return home.Digest(string(content)), err
}

// Keep gives the image the ref that it had before, if it has the same ID and repository. So a change in how
// refs are made rolls nothing out.
func (image *Image) Keep(id, ref string) {
	repository, _, _ := strings.Cut(image.Ref, ":")
	if image.ID == id && strings.HasPrefix(ref, repository+":") {
		image.Ref, image.Tags[0] = ref, ref
	}
}

// recall returns the image with those tags, if the host still has it. id may be cut short.
func recall(ctx context.Context, site *observe.Site, source Source, id string, tags []string) (*Image, error) {
	if source.Archive == "" {
		if known, _ := hostOf(site).ID(ctx, id); known != "" || source.Name == "" {
			source.Name = id
		}
	}
	found, err := Resolve(ctx, site, source)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(found.ID, id) && found.Ref != tags[0] {
		return nil, errors.New("its content has changed")
	}
	found.Ref, found.Tags = tags[0], tags
	return found, nil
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
		image, err = scanArchive(stream, source.Name, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the archive %s: %w", source.Archive, err)
	}
	found := newImage(source, image.id(), image.id(), image.RepoTags)
	found.archived, found.layers = image, image.diffIDs
	return found, nil
}

func newImage(source Source, id, content string, names []string) *Image {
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
	ref := fmt.Sprintf("%s/%s:%.16s", refRegistry, repository, strings.TrimPrefix(content, "sha256:"))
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
		id, err := retag(to, stream, image.source.Name, image.Tags)
		if err == nil && id != image.ID {
			err = fmt.Errorf("the archive %s changed while it was read; run `pulumi up` again", image.source.Archive)
		}
		return id, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	saved, saver := io.Pipe()
	defer saved.Close()
	go func() { saver.CloseWithError(image.host.Save(ctx, image.ID, saver)) }()
	return retag(to, saved, "", image.Tags)
}
