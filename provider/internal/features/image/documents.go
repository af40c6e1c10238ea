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

const (
	maxDocument  = 4 << 20
	maxDocuments = 32 << 20
	// containerdName is the annotation in which Docker and BuildKit give an image's whole name.
	containerdName = "io.containerd.image.name"
	// maxNesting bounds indexes within indexes, and maxImages what they may list together.
	maxNesting = 4
	maxImages  = 1000
)

// documents are an archive's small JSON files. They may come in any order, and the archive is read only once.
type documents struct {
	byPath map[string][]byte
	size   int
}

// keep notes an entry that may describe an image, and returns its content again.
func (d *documents) keep(entry string, size int64, content io.Reader) (io.Reader, error) {
	isIndex := entry == archiveManifest || entry == archiveIndex
	if size > maxDocument || !isIndex && !strings.HasPrefix(entry, ocispec.ImageBlobsDir+"/") && !sha256Hex.MatchString(entry) {
		return content, nil
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, fmt.Errorf("it is cut short: %w", err)
	}
	if isIndex || bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		d.byPath[entry], d.size = data, d.size+len(data)
	}
	if d.size > maxDocuments {
		return nil, fmt.Errorf("it has more than %d MB of manifests; save fewer images to it", maxDocuments>>20)
	}
	return bytes.NewReader(data), nil
}

func (d *documents) read(entry string, into any) error {
	data, found := d.byPath[entry]
	if !found {
		return fmt.Errorf("it lacks %s, so it is cut short or damaged; save the image again", strings.ToValidUTF8(entry, ""))
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("its %s is broken or cut short: %w", entry, err)
	}
	return nil
}

// images lists those of Docker's manifest, or else those of the OCI index. It returns at least one.
func (d *documents) images() (images []archivedImage, err error) {
	if _, found := d.byPath[archiveManifest]; found {
		err = d.read(archiveManifest, &images)
	} else if _, found := d.byPath[archiveIndex]; found {
		images, err = d.indexed()
	}
	if err == nil && (len(images) == 0 || slices.ContainsFunc(images, func(one archivedImage) bool { return !sha256Hex.MatchString(one.Config) })) {
		err = fmt.Errorf("it has no %s or %s with an image for linux/%s, so it is cut short or of another kind; make it with `docker save`",
			archiveManifest, archiveIndex, runtime.GOARCH)
	}
	return images, err
}

func blobPath(described ocispec.Descriptor) string {
	return path.Join(ocispec.ImageBlobsDir, strings.Replace(string(described.Digest), ":", "/", 1))
}

// ours leaves out attestations, and where an index has images for several CPUs, those for others.
func ours(listed []ocispec.Descriptor) []ocispec.Descriptor {
	listed = slices.DeleteFunc(listed, func(one ocispec.Descriptor) bool { return one.Platform != nil && one.Platform.OS != "linux" })
	foreign := func(one ocispec.Descriptor) bool {
		return one.Platform != nil && one.Platform.Architecture != runtime.GOARCH
	}
	if native := slices.DeleteFunc(slices.Clone(listed), foreign); len(native) > 0 {
		return native
	}
	return listed
}

func (d *documents) indexed() (images []archivedImage, err error) {
	var index ocispec.Index
	if err := d.read(archiveIndex, &index); err != nil {
		return nil, err
	}
	if len(index.Manifests) > maxImages {
		return nil, fmt.Errorf("it lists %d images; the limit is %d", len(index.Manifests), maxImages)
	}
	for _, listed := range ours(index.Manifests) {
		image, err := d.described(listed)
		if err != nil {
			return nil, err
		}
		// An image with several names is listed once for each.
		i := slices.IndexFunc(images, func(other archivedImage) bool { return other.Config == image.Config })
		if i < 0 {
			i, images = len(images), append(images, image)
		}
		if name := listed.Annotations[containerdName]; name != "" {
			images[i].RepoTags = append(images[i].RepoTags, name)
		} else if name = listed.Annotations[ocispec.AnnotationRefName]; strings.ContainsAny(name, ":/") {
			images[i].RepoTags = append(images[i].RepoTags, name)
		} else if name != "" {
			images[i].bareTag = name
		}
	}
	return images, nil
}

func (d *documents) described(listed ocispec.Descriptor) (image archivedImage, err error) {
	for range maxNesting {
		var document struct {
			Manifests, Layers []ocispec.Descriptor
			Config            ocispec.Descriptor
		}
		if err := d.read(blobPath(listed), &document); err != nil {
			return image, err
		}
		if inner := ours(document.Manifests); len(inner) > 0 {
			listed = inner[0]
			continue
		}
		image.Config = blobPath(document.Config)
		for _, layer := range document.Layers {
			image.Layers = append(image.Layers, blobPath(layer))
		}
		break
	}
	return image, nil
}
