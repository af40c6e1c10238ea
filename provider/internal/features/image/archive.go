package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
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
	archiveManifest = "manifest.json"
	archiveIndex    = "index.json"
	copyBuffer      = 1 << 20
)

// archiveIndexes name an archive's images. A node gets only a manifest of ours, since it would prefer the others.
var archiveIndexes = []string{archiveManifest, archiveIndex, "oci-layout", "repositories"}

// archivedImage is an entry of the manifest that `docker save` writes.
type archivedImage struct {
	Config   string
	RepoTags []string
	Layers   []string
	// bareTag is all the name that an OCI archive may have for it.
	bareTag string
	// diffIDs are the digests of its layers when unpacked.
	diffIDs []digest.Digest
}

var sha256Hex = regexp.MustCompile(`[0-9a-f]{64}`)

// id is the digest of the image's configuration, by which a node knows the image.
func (a archivedImage) id() string { return "sha256:" + sha256Hex.FindString(a.Config) }

// openArchive returns the tar stream of a plain or gzipped file. A plain one can seek, so that
// reading its manifest skips the layers.
func openArchive(name string) (stream io.Reader, file io.Closer, err error) {
	opened, err := userfile.Open(name)
	if err != nil {
		return nil, nil, err
	}
	magic := make([]byte, 2)
	if _, err := opened.ReadAt(magic, 0); err != nil || !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return opened, opened, nil //nolint:nilerr // reading it as tar names the fault
	}
	if stream, err = gzip.NewReader(bufio.NewReaderSize(opened, copyBuffer)); err != nil {
		return nil, nil, errors.Join(err, opened.Close())
	}
	return stream, opened, nil
}

// scanArchive reads an archive to its end and returns its one image, or the one of that name. It gives
// every entry that does not name an image to each, if that is not nil.
func scanArchive(stream io.Reader, name string, each func(*tar.Header, io.Reader) error) (archivedImage, error) {
	// stored has where each entry's content is. Docker saves a layer that comes twice as a link.
	stored, documents := map[string]string{}, documents{byPath: map[string][]byte{}}
	entries := tar.NewReader(stream)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return archivedImage{}, fmt.Errorf("it is cut short or is no tar file: %w", err)
		}
		entry := path.Clean(header.Name)
		if stored[entry] = entry; header.Typeflag == tar.TypeSymlink {
			stored[entry] = path.Join(path.Dir(entry), header.Linkname)
		}
		content, err := documents.keep(entry, header.Size, entries)
		if err == nil && each != nil && !slices.Contains(archiveIndexes, entry) {
			err = each(header, content)
		}
		if err != nil {
			return archivedImage{}, err
		}
	}
	images, err := documents.images()
	if err != nil {
		return archivedImage{}, err
	}
	image, err := choose(images, name)
	if err != nil {
		return image, err
	}
	// A cut between two entries, or in the padding after one, reads as a clean end.
	for _, part := range append([]string{image.Config}, image.Layers...) {
		if stored[stored[path.Clean(part)]] == "" {
			return archivedImage{}, fmt.Errorf("it lacks %s, so it is cut short or damaged; save the image again", strings.ToValidUTF8(part, ""))
		}
	}
	for i, layer := range image.Layers {
		image.Layers[i] = stored[path.Clean(layer)]
	}
	var config struct{ RootFS ocispec.RootFS }
	if documents.read(path.Clean(image.Config), &config) == nil {
		image.diffIDs = config.RootFS.DiffIDs
	}
	return image, nil
}

// choose returns the image of that name, or for "" the only one. One that has no name of its own gets it.
func choose(images []archivedImage, name string) (archivedImage, error) {
	var names []string
	wanted, _ := splitName(name)
	for _, image := range images {
		for _, tag := range image.RepoTags {
			if full, _ := splitName(tag); name != "" && full == wanted {
				image.RepoTags = []string{tag}
				return image, nil
			}
		}
		if image.bareTag != "" && strings.HasSuffix(wanted, ":"+image.bareTag) {
			image.RepoTags = []string{wanted}
			return image, nil
		}
		if imageID.MatchString(name) && strings.HasPrefix(image.id(), "sha256:"+strings.TrimPrefix(name, "sha256:")) {
			return image, nil
		}
		names = append(names, cmp.Or(strings.Join(image.RepoTags, ", "), image.bareTag, image.id()))
	}
	switch only := images[0]; {
	case len(images) == 1 && name == "":
		return only, nil
	case len(images) == 1 && len(only.RepoTags) == 0 && !imageID.MatchString(name):
		only.RepoTags = []string{name}
		return only, nil
	case name == "":
		return only, fmt.Errorf("it holds %d images; set name to one of %s", len(images), strings.Join(names, ", "))
	}
	return archivedImage{}, fmt.Errorf("it has no image %q; set name to one of %s", name, strings.Join(names, ", "))
}

// retag streams an archive with the image of that name, or its only one, under exactly these tags, and returns the image's ID.
func retag(to io.Writer, from io.Reader, name string, tags []string) (string, error) {
	archive, buffer := tar.NewWriter(to), make([]byte, copyBuffer)
	image, err := scanArchive(from, name, func(header *tar.Header, content io.Reader) error {
		err := archive.WriteHeader(header)
		if err == nil {
			_, err = io.CopyBuffer(archive, content, buffer)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	image.RepoTags = tags
	manifest, err := json.Marshal([]archivedImage{image})
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: archiveManifest, Mode: 0o644, Size: int64(len(manifest))})
	}
	if err == nil {
		_, err = archive.Write(manifest)
	}
	return image.id(), errors.Join(err, archive.Close())
}
