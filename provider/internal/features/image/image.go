// Package image implements the Image resource. It finds an image in the host's Docker, in an archive or on a restored
// node, loads it onto a cluster's nodes, and removes it when nothing uses it any more.
package image

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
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
	// Pull lets the host's Docker pull the image if it lacks it.
	Pull bool
	// Edited is set if the resource exists, and the program has changed Name or Archive since the last `up`.
	Edited bool
}

// Image is the content that a Source has now.
type Image struct {
	ID string
	// Ref is a name of ours for the image. It changes with the content.
	Ref string
	// Tags are the names that the image gets on nodes: first Ref, and then the source's own, with or without a digest.
	Tags []string

	source Source
	// content is a digest that changes only with the image's content.
	content string
	// fromNodes is set for an image that only the nodes have.
	fromNodes bool
	// keepsRef is set once the image has a Ref from before, which nothing may change.
	keepsRef bool
	// architecture is the CPU that the image is for, such as arm64, or "" if that is unknown.
	architecture string
	settings     ocispec.ImageConfig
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
		return nil, fmt.Errorf("%w: the host's Docker has no %q; build it first, or set pull to true",
			ErrNotFound, source.Name)
	}
	content, err := contentDigest(ctx, site, found)
	if err != nil {
		return nil, err
	}

	var names []string
	givenByID := looksLikeID(source.Name) && strings.Contains(found.ID, strings.TrimPrefix(source.Name, "sha256:"))
	if !givenByID {
		names = append([]string{source.Name}, inRepositoryOf(source.Name, found.RepoDigests)...)
	}
	image := newImage(source, found.ID, content, names)
	image.architecture = found.Architecture
	image.settings = found.Config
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
	image.architecture = archived.architecture
	image.settings = archived.settings
	return image, nil
}

// newImage works out an image's Ref and Tags from the digest of its content and its own names. The first name gives the
// Ref its repository.
func newImage(source Source, id, content string, names []string) *Image {
	repository := "image"
	if len(names) > 0 {
		if named, err := reference.ParseNormalizedNamed(names[0]); err == nil {
			repository = strings.TrimPrefix(reference.Path(named), "library/")
		}
	}
	ref := fmt.Sprintf("%s/%s:%.16s", refRegistry, repository, strings.TrimPrefix(content, "sha256:"))

	image := &Image{ID: id, Ref: ref, Tags: []string{ref}, source: source, content: content}
	for _, name := range names {
		image.Tags = append(image.Tags, set.Without(nodeNames(name), image.Tags...)...)
	}
	return image
}

// SplitRef returns the parts of a Ref before and after its colon.
func SplitRef(ref string) (repository, tag string) {
	repository, tag, _ = strings.Cut(ref, ":")
	return repository, tag
}

// sharesRepository reports whether a name differs from the image's Ref in the tag at most.
func (image *Image) sharesRepository(name string) bool {
	repository, _ := SplitRef(image.Ref)
	return strings.HasPrefix(name, repository+":")
}

// Keep gives the image the ref that it has in the state, if its ID and its repository are still the same. So a release
// that makes refs in another way rolls out no workload.
func (image *Image) Keep(id, ref string) {
	if image.ID == id && image.sharesRepository(ref) {
		image.setRef(ref)
	}
}

func (image *Image) setRef(ref string) {
	image.Ref = ref
	image.Tags[0] = ref
	image.keepsRef = true
}

// Supersedes reports whether the image can't take the place of one that was loaded with these tags, because it has
// another ref or has lost a name. Names with a digest don't count, since a push or a build changes those on the host.
func (image *Image) Supersedes(loadedTags []string) bool {
	lost := set.Without(withoutDigests(loadedTags), image.Tags...)
	return len(lost) > 0 || !slices.Contains(loadedTags, image.Ref)
}

// NamesBeyond returns the names that the nodes must have, and that a load of that ID with these tags did not give.
func (image *Image) NamesBeyond(loadedID string, loadedTags []string) []string {
	wanted := image.Tags
	if image.ID != loadedID {
		// In Docker's containerd store, each build of the same content has a new ID and a new digest. So only a digest
		// that the user has typed counts.
		typed := nodeNames(image.source.Name)
		isIncidental := func(name string) bool { return hasDigest(name) && !slices.Contains(typed, name) }
		wanted = slices.DeleteFunc(slices.Clone(wanted), isIncidental)
	}
	if !image.source.Edited {
		// The last load may have left this tag to another image.
		wanted = set.Without(wanted, tagBesideDigest(image.source.Name))
	}
	return set.Without(wanted, loadedTags...)
}

// sourceName is the image's name as the user gave it, or else its archive.
func (image *Image) sourceName() string { return cmp.Or(image.source.Name, image.source.Archive) }

// displayName is the image's name on the nodes, for messages.
func (image *Image) displayName() string {
	tags := withoutDigests(image.Tags)
	return tags[len(tags)-1]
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
