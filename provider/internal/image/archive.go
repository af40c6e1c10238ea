package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	archiveManifest = "manifest.json"
	maxManifest     = 4 << 20
	copyBuffer      = 1 << 20
)

// archiveIndexes would name the image too, and a runtime prefers them to the manifest.
var archiveIndexes = []string{"index.json", "oci-layout", "repositories"}

// archivedImage is an entry of the manifest that `docker save` writes.
type archivedImage struct {
	Config   string
	RepoTags []string
	Layers   []string
}

var sha256Hex = regexp.MustCompile(`[0-9a-f]{64}`)

// id is the digest of the image's configuration, by which a node knows the image.
func (a archivedImage) id() string { return "sha256:" + sha256Hex.FindString(a.Config) }

// openArchive returns the tar stream of a plain or gzipped file. A plain one can seek, so that
// reading its manifest skips the layers.
func openArchive(name string) (stream io.Reader, file io.Closer, err error) {
	opened, err := os.Open(name)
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

// scanArchive reads an archive to its end and returns its one image. It gives every entry that
// does not name the image to each, if that is not nil.
func scanArchive(stream io.Reader, each func(*tar.Header, io.Reader) error) (archivedImage, error) {
	var images []archivedImage
	present := map[string]bool{}
	entries := tar.NewReader(stream)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return archivedImage{}, fmt.Errorf("it is cut short or is no tar file: %w", err)
		}
		name := path.Clean(header.Name)
		present[name] = true
		if name == archiveManifest {
			if err := json.NewDecoder(io.LimitReader(entries, maxManifest)).Decode(&images); err != nil {
				return archivedImage{}, fmt.Errorf("its %s is broken or cut short: %w", archiveManifest, err)
			}
		} else if each != nil && !slices.Contains(archiveIndexes, name) {
			if err := each(header, entries); err != nil {
				return archivedImage{}, err
			}
		}
	}
	// A cut between two entries, or in the padding after one, reads as a clean end.
	switch {
	case len(images) == 0 || !sha256Hex.MatchString(images[0].Config):
		return archivedImage{}, fmt.Errorf("it has no %s with an image, so it is cut short or of another kind; make it with `docker save`", archiveManifest)
	case len(images) > 1:
		return archivedImage{}, fmt.Errorf("it holds %d images; save each to an archive of its own", len(images))
	}
	for _, part := range append([]string{images[0].Config}, images[0].Layers...) {
		if !present[path.Clean(part)] {
			return archivedImage{}, fmt.Errorf("it lacks %s, so it is cut short or damaged; save the image again", strings.ToValidUTF8(part, ""))
		}
	}
	return images[0], nil
}

// retag streams an archive with its image under exactly these tags, and returns the image's ID.
func retag(to io.Writer, from io.Reader, tags []string) (string, error) {
	archive, buffer := tar.NewWriter(to), make([]byte, copyBuffer)
	image, err := scanArchive(from, func(header *tar.Header, content io.Reader) error {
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
