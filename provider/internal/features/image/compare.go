package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

//go:embed manifest.sh
var manifestScript string

// blobScript prints the blob that containerd has under the digest $1.
const blobScript = `ctr -n k8s.io content get "$1"`

// hasSameContent reports whether a node's image has the same settings and files as the image. It ignores times, which
// differ between two checkouts and two builds of one source. It can tell only for containerd in a container.
func (n Nodes) hasSameContent(ctx context.Context, machine, ref string, image *Image) (bool, error) {
	if n.runtime != constants.Containerd || n.machines.Engine() == nil {
		return false, nil
	}

	var manifest ocispec.Manifest
	if err := n.readDocument(ctx, machine, manifestScript, ref, &manifest); err != nil {
		return false, err
	}
	var config configuration
	if err := n.readDocument(ctx, machine, blobScript, manifest.Config.Digest.String(), &config); err != nil {
		return false, err
	}
	sameShape := len(manifest.Layers) == len(image.diffIDs) && len(config.RootFS.DiffIDs) == len(image.diffIDs)
	if !sameShape || config.Architecture != image.architecture || !sameSettings(config.Config, image.settings) {
		return false, nil
	}

	// The node may lack the blobs of a base image, so only the layers that differ are read.
	onNode := map[int]digest.Digest{}
	for i, layer := range manifest.Layers {
		if config.RootFS.DiffIDs[i] == image.diffIDs[i] {
			continue
		}
		files, err := n.digestOfLayer(ctx, machine, layer.Digest)
		if err != nil {
			return false, err
		}
		onNode[i] = files
	}
	if len(onNode) == 0 {
		return true, nil
	}

	onHost, err := image.digestsOfLayers(ctx)
	if err != nil {
		return false, err
	}
	for i, files := range onNode {
		if onHost[i] != files {
			return false, nil
		}
	}
	return true, nil
}

func (n Nodes) readDocument(ctx context.Context, machine, script, argument string, into any) error {
	output, err := n.machines.Shell(ctx, machine, script, argument)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(output), into)
}

// sameSettings compares the two as JSON, in which an empty list is the same as none.
func sameSettings(a, b ocispec.ImageConfig) bool {
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// digestOfLayer returns digestOfFiles for a layer on a node.
func (n Nodes) digestOfLayer(ctx context.Context, machine string, blob digest.Digest) (digest.Digest, error) {
	fetch := func(ctx context.Context, to io.Writer) error {
		return n.machines.Engine().Pipe(ctx, machine, nil, to, container.Bash(blobScript, blob.String())...)
	}
	var files digest.Digest
	err := pipe(ctx, fetch, func(layer io.Reader) error {
		var err error
		files, err = digestOfFiles(layer)
		return err
	})
	return files, err
}

// digestsOfLayers returns digestOfFiles for each of the image's layers that is a tar file, by its position.
func (image *Image) digestsOfLayers(ctx context.Context) (map[int]digest.Digest, error) {
	// Only the end of an archive tells which entry is which layer, so every entry is tried.
	byEntry := map[string]digest.Digest{}
	visit := func(header *tar.Header, content io.Reader) error {
		if files, err := digestOfFiles(content); err == nil {
			byEntry[path.Clean(header.Name)] = files
		}
		return nil
	}

	byPosition := map[int]digest.Digest{}
	err := image.readSource(ctx, func(archive io.Reader, name string) error {
		archived, err := scanArchive(archive, name, visit)
		for i, entry := range archived.Layers {
			byPosition[i] = byEntry[entry]
		}
		return err
	})
	return byPosition, err
}

// digestOfFiles returns a digest of all that a plain or gzipped layer holds, except for the times of its files.
func digestOfFiles(layer io.Reader) (digest.Digest, error) {
	buffered := bufio.NewReader(layer)
	var unpacked io.Reader = buffered
	if layerMediaType(buffered) == ocispec.MediaTypeImageLayerGzip {
		var err error
		unpacked, err = gzip.NewReader(buffered)
		if err != nil {
			return "", err
		}
	}

	digester := digest.SHA256.Digester()
	files := tar.NewReader(unpacked)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return digester.Digest(), nil
		}
		if err != nil {
			return "", err
		}

		// The size in the header keeps one file's content apart from the next header.
		maps.DeleteFunc(header.PAXRecords, func(key, _ string) bool { return !strings.HasPrefix(key, "SCHILY.") })
		_, err = fmt.Fprintf(digester.Hash(), "%q %q %d %o %d:%d %d:%d %q %d\n",
			path.Clean(header.Name), header.Linkname, header.Typeflag, header.Mode, header.Uid, header.Gid,
			header.Devmajor, header.Devminor, header.PAXRecords, header.Size)
		if err != nil {
			return "", err
		}
		if _, err := io.Copy(digester.Hash(), files); err != nil {
			return "", err
		}
	}
}
