package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/identity"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// containerd needs no blob for a layer that it has unpacked on the same lower ones, and may have discarded it.

// held returns how many of the image's lowest layers all the machines have unpacked, and the name of the next one, or "".
func (n Nodes) held(ctx context.Context, image *Image, machines []string) (count int, next digest.Digest, err error) {
	if n.Runtime != constants.Containerd || len(image.layers) == 0 {
		return 0, "", nil
	}
	chain := identity.ChainIDs(slices.Clone(image.layers))
	count = len(chain)
	for _, machine := range machines {
		listing, err := n.Machines.Shell(ctx, machine, "ctr -n k8s.io snapshots ls")
		if err != nil {
			return 0, "", err
		}
		unpacked := strings.Fields(listing)
		if first := slices.IndexFunc(chain[:count], func(layer digest.Digest) bool { return !slices.Contains(unpacked, layer.String()) }); first >= 0 {
			count = first
		}
	}
	return count, append(chain, "")[count], nil
}

// awaitTurn is held, once no other load is sending the next layer. Images that share any layer which the machines lack share that one.
func (n Nodes) awaitTurn(ctx context.Context, image *Image, machines []string) (count int, release func(), err error) {
	var locked digest.Digest
	for release = func() {}; ; {
		count, next, err := n.held(ctx, image, machines)
		if err == nil && next == locked {
			return count, release, nil
		}
		if release(); err != nil || next == "" {
			return count, func() {}, err
		}
		locked = next
		release, err = home.Lock(ctx, "_layer_"+home.Digest(machines[0]+next.String()), func() { n.Log.Progress("Waiting for a layer that another image brings") })
		if err != nil {
			return 0, nil, err
		}
	}
}

// exportAbove is export without that many of the lowest layers.
func (image *Image) exportAbove(ctx context.Context, held int, to io.Writer) (string, error) {
	if image.source.Archive != "" {
		stream, file, err := openArchive(image.source.Archive)
		if err != nil {
			return "", err
		}
		defer file.Close()
		return image.ID, thin(to, stream, image.archived, held, image.Tags)
	}
	// Only the end of Docker's stream tells which entry is which layer.
	spool, err := os.CreateTemp(image.scratch, "pulumi-image-*.tar")
	if err != nil {
		return "", err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	_ = os.Remove(spool.Name()) // so that a kill leaves nothing; Windows refuses it
	rewind := func(earlier error) error {
		_, err := spool.Seek(0, io.SeekStart)
		return errors.Join(earlier, err)
	}
	if err := rewind(image.host.Save(ctx, image.ID, spool)); err != nil {
		return "", err
	}
	archived, err := scanArchive(spool, "", nil)
	if err = rewind(err); err != nil {
		return "", err
	}
	if !slices.Equal(archived.diffIDs, image.layers) {
		return "", errors.New("its archive has other layers than Docker lists")
	}
	return archived.id(), thin(to, spool, archived, held, image.Tags)
}

// thin streams an archive's image as an OCI layout under these tags, and leaves the blobs of its lowest layers out.
func thin(to io.Writer, from io.Reader, image archivedImage, held int, tags []string) error {
	if len(image.Layers) != len(image.diffIDs) {
		return errors.New("its configuration lists other layers than its manifest")
	}
	archive, config, blobs := tar.NewWriter(to), path.Clean(image.Config), map[string]ocispec.Descriptor{}
	_, err := scanArchive(from, image.id(), func(header *tar.Header, content io.Reader) error {
		entry := path.Clean(header.Name)
		position, buffered := slices.Index(image.Layers, entry), bufio.NewReader(content)
		if position < 0 && entry != config {
			return nil
		}
		blob := ocispec.Descriptor{MediaType: layerType(buffered), Size: header.Size}
		var err error
		switch named := sha256Hex.FindString(entry); {
		case entry == config || slices.Contains(image.Layers[held:], entry):
			blob.Digest, err = addEntry(archive, entry, header.Size, buffered)
		case blob.MediaType != ocispec.MediaTypeImageLayer && named != "":
			blob.Digest = digest.NewDigestFromEncoded(digest.SHA256, named)
		default:
			blob.Digest = image.diffIDs[position]
		}
		blobs[entry] = blob
		return err
	})
	if err != nil {
		return err
	}
	manifest := ocispec.Manifest{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest, Config: blobs[config]}
	manifest.Config.MediaType = ocispec.MediaTypeImageConfig
	for _, layer := range image.Layers {
		manifest.Layers = append(manifest.Layers, blobs[layer])
	}
	return errors.Join(addLayout(archive, manifest, tags), archive.Close())
}

func layerType(content *bufio.Reader) string {
	switch magic, _ := content.Peek(4); {
	case strings.HasPrefix(string(magic), "\x1f\x8b"):
		return ocispec.MediaTypeImageLayerGzip
	case string(magic) == "\x28\xb5\x2f\xfd":
		return ocispec.MediaTypeImageLayerZstd
	}
	return ocispec.MediaTypeImageLayer
}

func addEntry(archive *tar.Writer, name string, size int64, content io.Reader) (digest.Digest, error) {
	sum := digest.SHA256.Digester()
	err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: size})
	if err == nil {
		_, err = io.CopyBuffer(archive, io.TeeReader(content, sum.Hash()), make([]byte, copyBuffer))
	}
	return sum.Digest(), err
}

func addLayout(archive *tar.Writer, manifest ocispec.Manifest, tags []string) error {
	add := func(name string, document any) (ocispec.Descriptor, error) {
		encoded, err := json.Marshal(document)
		if err != nil {
			return ocispec.Descriptor{}, err
		}
		described := ocispec.Descriptor{MediaType: manifest.MediaType, Digest: digest.FromBytes(encoded), Size: int64(len(encoded))}
		_, err = addEntry(archive, cmp.Or(name, blobPath(described)), described.Size, bytes.NewReader(encoded))
		return described, err
	}
	described, err := add("", manifest)
	index := ocispec.Index{Versioned: manifest.Versioned}
	for _, tag := range tags {
		described.Annotations = map[string]string{containerdName: tag}
		index.Manifests = append(index.Manifests, described)
	}
	_, indexErr := add(archiveIndex, index)
	_, layoutErr := add(ocispec.ImageLayoutFile, ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})
	return cmp.Or(err, indexErr, layoutErr)
}
