// Package image implements the Image resource. It finds an image in the host's Docker or in an archive, loads it onto a
// cluster's nodes, and removes it when nothing uses it any more.
package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/distribution/reference"
	"github.com/opencontainers/go-digest"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// refRegistry is the registry in every Ref. It resolves nowhere, so a node that lacks the image can never pull a
// stranger's image of the same name.
const refRegistry = "minikube.invalid"

// ErrNotFound says that the host has no such image or archive, at least not yet.
var ErrNotFound = errors.New("no such image")

// Source says where an image comes from.
type Source struct {
	// Name is the image's name or ID. It may be "" for an archive that has only one image.
	Name string
	// Archive is the path of a tar file, or "" for an image in the host's Docker.
	Archive string
}

// Image is the content that a Source has now.
type Image struct {
	ID string
	// Ref is a name of ours for the image. It changes with the content.
	Ref string
	// Tags are the names that the image gets on nodes: first Ref, and then the source's own.
	Tags []string

	source Source
	// diffIDs are the digests of the image's layers when unpacked, from the lowest.
	diffIDs []digest.Digest

	// archived is set for an image in an archive.
	archived archivedImage
	// docker and tempDir are set for an image in the host's Docker. tempDir takes the output of `docker save`.
	docker  container.Images
	tempDir string
}

func hostDocker(site *observe.Site) container.Images { return site.Engine(driver.Docker).Images() }

// Resolve finds the image that a source has now. It fails with ErrNotFound if there is none.
func Resolve(ctx context.Context, site *observe.Site, source Source) (*Image, error) {
	if source.Archive != "" {
		return resolveInArchive(source)
	}
	return resolveInDocker(ctx, site, source)
}

func resolveInDocker(ctx context.Context, site *observe.Site, source Source) (*Image, error) {
	if err := CheckName(source.Name); err != nil {
		return nil, fmt.Errorf("name %q %w", source.Name, err)
	}
	found, err := hostDocker(site).Inspect(ctx, lookupName(source.Name))
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, fmt.Errorf("%w: the host's Docker has no %q; build or pull it first", ErrNotFound, source.Name)
	}
	content, err := contentDigest(ctx, site, found)
	if err != nil {
		return nil, err
	}

	var names []string
	givenByID := looksLikeID(source.Name) && strings.Contains(found.ID, strings.TrimPrefix(source.Name, "sha256:"))
	if !givenByID {
		names = []string{source.Name}
	}
	image := newImage(source, found.ID, content, names)
	image.docker = hostDocker(site)
	image.tempDir = site.Home.Dir
	for _, layer := range found.RootFS.Layers {
		image.diffIDs = append(image.diffIDs, digest.Digest(layer))
	}
	return image, nil
}

// contentDigest returns a digest that changes only with the image's content. That is the image's ID, except in Docker's
// containerd store, where the ID also covers a record of the build that is new each time.
func contentDigest(ctx context.Context, site *observe.Site, found *container.Image) (string, error) {
	inContainerd, err := site.InContainerd(ctx, hostDocker(site))
	if err != nil {
		return "", err
	}
	if !inContainerd {
		return found.ID, nil
	}
	content, err := json.Marshal(found.Content)
	if err != nil {
		return "", err
	}
	return home.Digest(string(content)), nil
}

func resolveInArchive(source Source) (*Image, error) {
	path, err := home.AbsolutePath(source.Archive)
	if err != nil {
		return nil, err
	}
	source.Archive = path

	stream, file, err := openArchive(path)
	if os.IsNotExist(err) {
		return nil, fmt.Errorf("%w: the archive %s does not exist; make it with `docker save`", ErrNotFound, path)
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the archive %s: %w", path, err)
	}
	defer file.Close()

	archived, err := scanArchive(stream, source.Name, nil)
	if err != nil {
		return nil, fmt.Errorf("can't use the archive %s: %w", path, err)
	}
	image := newImage(source, archived.id(), archived.id(), archived.RepoTags)
	image.archived = archived
	image.diffIDs = archived.diffIDs
	return image, nil
}

// newImage works out an image's Ref and Tags from the digest of its content and its own names. The first name gives the
// Ref its repository. A name with a digest does not become a tag.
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
		if _, hasDigest := named.(reference.Digested); !hasDigest {
			tags = append(tags, reference.TagNameOnly(named).String())
		}
	}
	ref := fmt.Sprintf("%s/%s:%.16s", refRegistry, repository, strings.TrimPrefix(content, "sha256:"))
	return &Image{ID: id, Ref: ref, Tags: append([]string{ref}, tags...), source: source}
}

// Keep gives the image the ref that it has in the state, if its ID and its repository are still the same. So a release
// that makes refs in another way rolls out no workload.
func (image *Image) Keep(id, ref string) {
	repository, _, _ := strings.Cut(image.Ref, ":")
	if image.ID == id && strings.HasPrefix(ref, repository+":") {
		image.Ref = ref
		image.Tags[0] = ref
	}
}

// resolveRecorded finds an image that a cluster's record lists, and gives it the recorded tags. It fails if the host no
// longer has that content. id may be only the start of the image's ID.
func resolveRecorded(ctx context.Context, site *observe.Site, source Source, id string, tags []string) (*Image, error) {
	// The name may have moved to a later build, so the ID is the better way to find the image in Docker.
	if source.Archive == "" {
		fullID, _ := hostDocker(site).ID(ctx, id)
		if fullID != "" || source.Name == "" {
			source.Name = id
		}
	}
	found, err := Resolve(ctx, site, source)
	if err != nil {
		return nil, err
	}

	ref := tags[0]
	sameContent := strings.HasPrefix(found.ID, id) || found.Ref == ref
	if !sameContent {
		return nil, errors.New("its content has changed")
	}
	found.Ref = ref
	found.Tags = tags
	return found, nil
}
