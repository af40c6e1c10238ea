package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// A thin archive is an OCI layout whose manifest lists all of an image's layers, but which lacks the blobs of the
// lowest ones. containerd imports it if it has those layers unpacked on the same lower ones. It then needs no blobs for
// them, and may even have discarded its own.

// writeThinArchive copies an image from its archive to a thin one with these tags, which omits that many layers.
func writeThinArchive(to io.Writer, from io.Reader, image archivedImage, omitted int, tags []string) error {
	if len(image.Layers) != len(image.diffIDs) {
		return errors.New("its configuration lists other layers than its manifest")
	}
	w := thinWriter{
		archive: tar.NewWriter(to),
		image:   image,
		omitted: omitted,
		blobs:   map[string]ocispec.Descriptor{},
	}
	if _, err := scanArchive(from, image.id(), w.visit); err != nil {
		return err
	}
	if err := writeLayout(w.archive, w.manifest(), tags); err != nil {
		return err
	}
	return w.archive.Close()
}

// thinWriter holds the state of writeThinArchive.
type thinWriter struct {
	archive *tar.Writer
	image   archivedImage
	omitted int
	// blobs describes the image's configuration and each of its layers, by its path in the source archive.
	blobs map[string]ocispec.Descriptor
}

func (w thinWriter) configPath() string { return path.Clean(w.image.Config) }

// visit describes an entry of the source archive that belongs to the image, and copies it unless it is omitted.
func (w thinWriter) visit(header *tar.Header, content io.Reader) error {
	entry := path.Clean(header.Name)
	isConfig := entry == w.configPath()
	if !isConfig && !slices.Contains(w.image.Layers, entry) {
		return nil
	}

	buffered := bufio.NewReader(content)
	blob := ocispec.Descriptor{MediaType: layerMediaType(buffered), Size: header.Size}
	if isConfig || slices.Contains(w.image.Layers[w.omitted:], entry) {
		copied, err := copyBlob(w.archive, entry, header.Size, buffered)
		if err != nil {
			return err
		}
		blob.Digest = copied
	} else {
		blob.Digest = w.omittedLayerDigest(entry, blob.MediaType)
	}
	w.blobs[entry] = blob
	return nil
}

// omittedLayerDigest returns the digest of a layer's blob without reading the blob. A compressed layer has it in its
// path, and for an uncompressed one it is the diff ID.
func (w thinWriter) omittedLayerDigest(entry, mediaType string) digest.Digest {
	isCompressed := mediaType != ocispec.MediaTypeImageLayer
	inPath := sha256Hex.FindString(entry)
	if isCompressed && inPath != "" {
		return digest.NewDigestFromEncoded(digest.SHA256, inPath)
	}
	return w.image.diffIDs[slices.Index(w.image.Layers, entry)]
}

// manifest returns the image's OCI manifest, once every entry has been visited.
func (w thinWriter) manifest() ocispec.Manifest {
	manifest := ocispec.Manifest{
		SchemaVersion: 2,
		MediaType:     ocispec.MediaTypeImageManifest,
		Config:        w.blobs[w.configPath()],
	}
	manifest.Config.MediaType = ocispec.MediaTypeImageConfig
	for _, layer := range w.image.Layers {
		manifest.Layers = append(manifest.Layers, w.blobs[layer])
	}
	return manifest
}

// layerMediaType tells a layer's compression from its first bytes, which it does not consume.
func layerMediaType(content *bufio.Reader) string {
	start, _ := content.Peek(len(zstdMagic)) // A shorter layer is not compressed.
	switch {
	case bytes.HasPrefix(start, gzipMagic):
		return ocispec.MediaTypeImageLayerGzip
	case bytes.Equal(start, zstdMagic):
		return ocispec.MediaTypeImageLayerZstd
	}
	return ocispec.MediaTypeImageLayer
}

// copyBlob streams a file into an archive, and returns the digest of its content.
func copyBlob(archive *tar.Writer, name string, size int64, content io.Reader) (digest.Digest, error) {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: size}); err != nil {
		return "", err
	}
	digester := digest.SHA256.Digester()
	hashed := io.TeeReader(content, digester.Hash())
	if _, err := io.CopyBuffer(archive, hashed, make([]byte, copyBufferSize)); err != nil {
		return "", err
	}
	return digester.Digest(), nil
}

// writeLayout adds the files that make the archive an OCI layout: the manifest, an index that lists it once for each
// tag, and the marker file.
func writeLayout(archive *tar.Writer, manifest ocispec.Manifest, tags []string) error {
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	descriptor := ocispec.Descriptor{
		MediaType: manifest.MediaType,
		Digest:    digest.FromBytes(encoded),
		Size:      int64(len(encoded)),
	}
	if err := writeEntry(archive, blobPath(descriptor), encoded); err != nil {
		return err
	}

	index := ocispec.Index{Versioned: manifest.Versioned}
	for _, tag := range tags {
		descriptor.Annotations = map[string]string{imageNameAnnotation: tag}
		index.Manifests = append(index.Manifests, descriptor)
	}
	if err := writeJSONEntry(archive, ociIndexFile, index); err != nil {
		return err
	}
	return writeJSONEntry(archive, ocispec.ImageLayoutFile, ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})
}
