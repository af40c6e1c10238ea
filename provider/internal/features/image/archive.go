package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

const (
	dockerManifestFile = "manifest.json"
	ociIndexFile       = "index.json"
	copyBufferSize     = 1 << 20
)

// indexFiles are the entries in which an archive names its images. None of them is copied to a node, because its
// runtime would prefer them to the manifest that we add.
var indexFiles = []string{dockerManifestFile, ociIndexFile, ocispec.ImageLayoutFile, "repositories"}

// A compressed file starts with one of these.
var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

var sha256Hex = regexp.MustCompile(`[0-9a-f]{64}`)

// archivedImage is one image in an archive. Its exported fields are those of an entry in Docker's manifest.json.
type archivedImage struct {
	// Config is the path of the image's configuration in the archive.
	Config   string
	RepoTags []string
	// Layers are the paths of the image's layers in the archive, from the lowest.
	Layers []string
	// bareTag is a tag without a repository, such as "v2". An OCI archive may have no other name for an image.
	bareTag string
	// diffIDs are the digests of the layers when unpacked.
	diffIDs []digest.Digest
	// architecture and settings are from the image's configuration.
	architecture string
	settings     ocispec.ImageConfig
}

// id returns the digest of the image's configuration, which is the image's ID on a node.
func (a archivedImage) id() string { return "sha256:" + sha256Hex.FindString(a.Config) }

// openArchive returns the tar stream of a plain or gzipped file, and the file, which the caller must close.
// A plain file is its own stream, so the tar reader can seek past layers that nobody reads.
func openArchive(name string) (io.Reader, io.Closer, error) {
	file, err := userfile.Open(name)
	if err != nil {
		return nil, nil, err
	}
	if !isGzipped(file) {
		return file, file, nil
	}
	stream, err := gzip.NewReader(bufio.NewReaderSize(file, copyBufferSize))
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return stream, file, nil
}

// isGzipped is false for a file that can't be read. Reading that as a tar file then gives the error.
func isGzipped(file io.ReaderAt) bool {
	start := make([]byte, len(gzipMagic))
	_, err := file.ReadAt(start, 0)
	return err == nil && bytes.Equal(start, gzipMagic)
}

// An entryVisitor is given the entries of an archive, one after the other.
type entryVisitor func(header *tar.Header, content io.Reader) error

// scanArchive reads an archive to its end, and returns the image of that name, or for "" the only one.
// If visit is not nil, it gets each entry except the indexFiles.
func scanArchive(stream io.Reader, name string, visit entryVisitor) (archivedImage, error) {
	contents, err := readEntries(stream, visit)
	if err != nil {
		return archivedImage{}, err
	}
	images, err := contents.documents.images()
	if err != nil {
		return archivedImage{}, err
	}
	image, err := chooseImage(images, name)
	if err != nil {
		return archivedImage{}, err
	}

	if err := contents.checkComplete(image); err != nil {
		return archivedImage{}, err
	}

	for i, layer := range image.Layers {
		image.Layers[i] = contents.targets[path.Clean(layer)]
	}
	// An image whose configuration can't be read has no diffIDs, and so is always sent whole.
	var config configuration
	if err := contents.documents.decode(path.Clean(image.Config), &config); err == nil {
		image.diffIDs = config.RootFS.DiffIDs
		image.architecture = config.Architecture
		image.settings = config.Config
	}
	return image, nil
}

// configuration is an image's configuration, without the times and the history of its build.
type configuration struct {
	Architecture string
	Config       ocispec.ImageConfig
	RootFS       ocispec.RootFS
}

// archiveContents is what one pass over an archive has learnt.
type archiveContents struct {
	// targets maps each entry's path to the path that has its content. The two differ for a symbolic link, which is how
	// Docker saves a layer that an image has twice.
	targets   map[string]string
	documents documents
}

// has reports whether the archive has the entry and, if that is a link, its target too.
func (c *archiveContents) has(entry string) bool {
	target := c.targets[path.Clean(entry)]
	return c.targets[target] != ""
}

// checkComplete fails unless the archive has all parts of the image. An archive that is cut between two entries, or in
// the padding after one, reads as if it ended cleanly.
func (c *archiveContents) checkComplete(image archivedImage) error {
	if !c.has(image.Config) {
		return missingEntryError(image.Config)
	}
	for _, layer := range image.Layers {
		if c.has(layer) {
			continue
		}
		if !slices.ContainsFunc(image.Layers, c.has) {
			return fmt.Errorf("it lacks %s and has no other layer, so either it is cut short, or %w",
				strings.ToValidUTF8(layer, ""), errNoLayersSaved)
		}
		return missingEntryError(layer)
	}
	return nil
}

func readEntries(stream io.Reader, visit entryVisitor) (*archiveContents, error) {
	contents := &archiveContents{targets: map[string]string{}, documents: documents{byPath: map[string][]byte{}}}
	entries := tar.NewReader(stream)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return contents, nil
		}
		if err != nil {
			return nil, fmt.Errorf("it is cut short or is no tar file: %w", err)
		}

		entry := path.Clean(header.Name)
		contents.targets[entry] = entry
		if header.Typeflag == tar.TypeSymlink {
			contents.targets[entry] = path.Join(path.Dir(entry), header.Linkname)
		}

		content, err := contents.documents.collect(entry, header.Size, entries)
		if err != nil {
			return nil, err
		}
		if visit == nil || slices.Contains(indexFiles, entry) {
			continue
		}
		if err := visit(header, content); err != nil {
			return nil, err
		}
	}
}

// missingEntryError is the path of an entry that an archive needs and lacks.
type missingEntryError string

func (entry missingEntryError) Error() string {
	printable := strings.ToValidUTF8(string(entry), "")
	return fmt.Sprintf("it lacks %s, so it is cut short or damaged; save the image again", printable)
}

// chooseImage returns the image that has that name or ID, or for "" the only one. If the only image has no name of its
// own, it is chosen too, and gets that name.
func chooseImage(images []archivedImage, name string) (archivedImage, error) {
	if name == "" && len(images) == 1 {
		return images[0], nil
	}
	if name == "" {
		return archivedImage{}, fmt.Errorf("it holds %d images; set name to one of %s", len(images), namesOf(images))
	}

	for _, image := range images {
		if tags, matches := image.match(name); matches {
			image.RepoTags = tags
			return image, nil
		}
	}

	first := images[0]
	isOnlyAndUnnamed := len(images) == 1 && len(first.RepoTags) == 0
	if isOnlyAndUnnamed && !looksLikeID(name) {
		first.RepoTags = []string{name}
		return first, nil
	}
	return archivedImage{}, fmt.Errorf("it has no image %q; set name to one of %s", name, namesOf(images))
}

// match reports whether the image has that name or ID. It also returns the tags that the image is then loaded with:
// only the one that was asked for, or for an ID all of its own.
func (a archivedImage) match(name string) ([]string, bool) {
	wanted := fullTag(name)
	for _, tag := range a.RepoTags {
		if fullTag(tag) == wanted {
			return []string{tag}, true
		}
	}
	if a.bareTag != "" && strings.HasSuffix(wanted, ":"+a.bareTag) {
		return []string{wanted}, true
	}
	if looksLikeID(name) && strings.HasPrefix(a.id(), "sha256:"+strings.TrimPrefix(name, "sha256:")) {
		return a.RepoTags, true
	}
	return nil, false
}

// namesOf lists, for an error message, the names by which the images can be chosen.
func namesOf(images []archivedImage) string {
	var names []string
	for _, image := range images {
		names = append(names, cmp.Or(strings.Join(image.RepoTags, ", "), image.bareTag, image.id()))
	}
	return strings.Join(names, ", ")
}
