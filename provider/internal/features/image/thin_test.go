package image

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
)

// savedByDocker20 has folders whose names tell nothing of their layers, and a link for a layer that comes twice.
func savedByDocker20(t *testing.T, layers []string) []byte {
	var archive bytes.Buffer
	var config ocispec.Image
	writer, listed := tar.NewWriter(&archive), archivedImage{Config: configHex + ".json"}
	add := func(name string, content []byte) {
		_, err := copyBlob(writer, name, int64(len(content)), bytes.NewReader(content))
		require.NoError(t, err)
	}
	for i, layer := range layers {
		name := fmt.Sprint(i, "/layer.tar")
		listed.Layers = append(listed.Layers, name)
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, digest.FromString(layer))
		if first := slices.Index(layers, layer); first < i {
			link := &tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: fmt.Sprint("../", first, "/layer.tar")}
			require.NoError(t, writer.WriteHeader(link))
		} else {
			add(name, []byte(layer))
		}
	}
	for name, document := range map[string]any{listed.Config: config, dockerManifestFile: []archivedImage{listed}} {
		encoded, err := json.Marshal(document)
		require.NoError(t, err)
		add(name, encoded)
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

func TestAThinArchiveListsEveryLayerAndHoldsTheUpperOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		layers := make([]string, 1+random.IntN(6))
		for i := range layers {
			layers[i] = "layer" + strings.Repeat("!", random.IntN(5))
		}
		held, saved := 1+random.IntN(len(layers)), savedByDocker20(t, layers)
		image, err := scanArchive(bytes.NewReader(saved), "", nil)
		require.NoError(t, err)
		var thinned bytes.Buffer
		require.NoError(t, writeThinArchive(&thinned, bytes.NewReader(saved), image, held, []string{"a:1", "b:2"}))

		blobs, entries := map[digest.Digest][]byte{}, tar.NewReader(&thinned)
		var index ocispec.Index
		for header, err := entries.Next(); err == nil; header, err = entries.Next() {
			content, _ := io.ReadAll(entries)
			blobs[digest.FromBytes(content)] = content
			if header.Name == ociIndexFile {
				require.NoError(t, json.Unmarshal(content, &index))
			}
		}
		require.Equal(t, "b:2", index.Manifests[1].Annotations[imageNameAnnotation])
		var manifest ocispec.Manifest
		require.NoError(t, json.Unmarshal(blobs[index.Manifests[0].Digest], &manifest))
		require.Contains(t, blobs, manifest.Config.Digest)
		require.Len(t, manifest.Layers, len(layers))
		for i, layer := range manifest.Layers {
			want := ocispec.Descriptor{
				MediaType: ocispec.MediaTypeImageLayer,
				Digest:    digest.FromString(layers[i]),
				Size:      int64(len(layers[i])),
			}
			require.Equal(t, want, layer)
			isUpper := slices.Contains(layers[held:], layers[i])
			require.Equal(t, isUpper, blobs[layer.Digest] != nil, "layer %d of %q, with %d held", i, layers, held)
		}
	}
}
