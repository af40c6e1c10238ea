package image

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// imageNameAnnotation is the annotation in which Docker and BuildKit give an image's whole name.
const imageNameAnnotation = "io.containerd.image.name"

// These limits bound the memory and the time that a malformed archive can take.
const (
	maxDocumentSize = 4 << 20
	maxTotalSize    = 32 << 20
	// maxNesting is how deep indexes may lie within indexes.
	maxNesting = 4
	maxImages  = 1000
)

// documents holds an archive's small JSON files: its indexes, manifests and configurations. They are kept in memory,
// because they may come in any order and the archive is read only once.
type documents struct {
	byPath    map[string][]byte
	totalSize int
}

// collect keeps an entry if it is a document. It may have to consume content for that, so it returns the reader that
// the caller must use instead.
func (d *documents) collect(entry string, size int64, content io.Reader) (io.Reader, error) {
	isIndex := entry == dockerManifestFile || entry == ociIndexFile
	isBlob := strings.HasPrefix(entry, ocispec.ImageBlobsDir+"/") || sha256Hex.MatchString(entry)
	mayBeDocument := (isIndex || isBlob) && size <= maxDocumentSize
	if !mayBeDocument {
		return content, nil
	}

	data, err := io.ReadAll(content)
	if err != nil {
		return nil, fmt.Errorf("it is cut short: %w", err)
	}
	looksLikeJSON := bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
	if isIndex || looksLikeJSON {
		d.byPath[entry] = data
		d.totalSize += len(data)
	}
	if d.totalSize > maxTotalSize {
		return nil, fmt.Errorf("it has more than %d MB of manifests; save fewer images to it", maxTotalSize>>20)
	}
	return bytes.NewReader(data), nil
}

func (d *documents) has(entry string) bool {
	_, found := d.byPath[entry]
	return found
}

func (d *documents) decode(entry string, into any) error {
	if !d.has(entry) {
		return missingEntryError(entry)
	}
	if err := json.Unmarshal(d.byPath[entry], into); err != nil {
		return fmt.Errorf("its %s is broken or cut short: %w", entry, err)
	}
	return nil
}

// images returns the images in Docker's manifest, or without one those in the OCI index. It fails if there are none.
func (d *documents) images() ([]archivedImage, error) {
	var images []archivedImage
	var err error
	switch {
	case d.has(dockerManifestFile):
		err = d.decode(dockerManifestFile, &images)
	case d.has(ociIndexFile):
		images, err = d.ociImages()
	}
	if err != nil {
		return nil, err
	}

	lacksID := func(image archivedImage) bool { return !sha256Hex.MatchString(image.Config) }
	if len(images) == 0 || slices.ContainsFunc(images, lacksID) {
		return nil, fmt.Errorf("it has no %s or %s with an image for linux/%s, "+
			"so it is cut short or of another kind; make it with `docker save`",
			dockerManifestFile, ociIndexFile, runtime.GOARCH)
	}
	return images, nil
}

// ociImages returns the images that the OCI index lists.
func (d *documents) ociImages() ([]archivedImage, error) {
	var index ocispec.Index
	if err := d.decode(ociIndexFile, &index); err != nil {
		return nil, err
	}
	if len(index.Manifests) > maxImages {
		return nil, fmt.Errorf("it lists %d images; the limit is %d", len(index.Manifests), maxImages)
	}

	var images []archivedImage
	for _, descriptor := range forThisPlatform(index.Manifests) {
		image, err := d.ociImage(descriptor)
		if err != nil {
			return nil, err
		}
		// The index lists an image once for each of its names.
		i := slices.IndexFunc(images, func(other archivedImage) bool { return other.Config == image.Config })
		if i < 0 {
			i = len(images)
			images = append(images, image)
		}
		images[i].addName(descriptor.Annotations)
	}
	return images, nil
}

// addName gives the image the name that its entry in an OCI index has, if any.
func (a *archivedImage) addName(annotations map[string]string) {
	wholeName := annotations[imageNameAnnotation]
	// The standard annotation holds a whole name or only a tag, depending on the tool that wrote it.
	refName := annotations[ocispec.AnnotationRefName]
	switch {
	case wholeName != "":
		a.RepoTags = append(a.RepoTags, wholeName)
	case strings.ContainsAny(refName, ":/"):
		a.RepoTags = append(a.RepoTags, refName)
	case refName != "":
		a.bareTag = refName
	}
}

// ociImage follows a descriptor through any nested indexes to a manifest. If they lie deeper than maxNesting, it
// returns an image without a configuration, which images refuses.
func (d *documents) ociImage(descriptor ocispec.Descriptor) (archivedImage, error) {
	for range maxNesting {
		// An index has Manifests, and a manifest has the other two.
		var document struct {
			Manifests []ocispec.Descriptor
			Config    ocispec.Descriptor
			Layers    []ocispec.Descriptor
		}
		if err := d.decode(blobPath(descriptor), &document); err != nil {
			return archivedImage{}, err
		}
		if nested := forThisPlatform(document.Manifests); len(nested) > 0 {
			descriptor = nested[0]
			continue
		}

		image := archivedImage{Config: blobPath(document.Config)}
		for _, layer := range document.Layers {
			image.Layers = append(image.Layers, blobPath(layer))
		}
		return image, nil
	}
	return archivedImage{}, nil
}

// blobPath returns where an OCI layout keeps a blob.
func blobPath(descriptor ocispec.Descriptor) string {
	return path.Join(ocispec.ImageBlobsDir, strings.Replace(string(descriptor.Digest), ":", "/", 1))
}

// forThisPlatform drops an index's entries that are not for Linux, such as attestations. It also drops those for other
// CPUs, unless that would leave none.
func forThisPlatform(descriptors []ocispec.Descriptor) []ocispec.Descriptor {
	var linux, native []ocispec.Descriptor
	for _, descriptor := range descriptors {
		platform := descriptor.Platform
		if platform != nil && platform.OS != "linux" {
			continue
		}
		linux = append(linux, descriptor)
		if platform == nil || platform.Architecture == runtime.GOARCH {
			native = append(native, descriptor)
		}
	}
	if len(native) > 0 {
		return native
	}
	return linux
}
