package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/require"
)

func TestTwoLayersAreTheSameOnlyIfTimesAloneDiffer(t *testing.T) {
	layer := func(content string, edit func(*tar.Header)) []byte {
		header := &tar.Header{Name: "app", Mode: 0o644, Size: int64(len(content)), Format: tar.FormatPAX}
		edit(header)
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		require.NoError(t, writer.WriteHeader(header))
		_, err := writer.Write([]byte(content))
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		return archive.Bytes()
	}
	digestOf := func(layer []byte) digest.Digest {
		files, err := digestOfFiles(bytes.NewReader(layer))
		require.NoError(t, err)
		return files
	}
	asItIs := func(*tar.Header) {}
	original := digestOf(layer("one", asItIs))

	later := layer("one", func(h *tar.Header) { h.ModTime, h.AccessTime = time.Unix(9, 9), time.Unix(8, 8) })
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, _ = writer.Write(later)
	require.NoError(t, writer.Close())
	require.Equal(t, original, digestOf(later))
	require.Equal(t, original, digestOf(gzipped.Bytes()))

	require.NotEqual(t, original, digestOf(layer("two", asItIs)))
	for what, edit := range map[string]func(*tar.Header){
		"name":      func(h *tar.Header) { h.Name = "other" },
		"mode":      func(h *tar.Header) { h.Mode = 0o755 },
		"owner":     func(h *tar.Header) { h.Uid = 1 },
		"group":     func(h *tar.Header) { h.Gid = 1 },
		"link":      func(h *tar.Header) { h.Linkname = "target" },
		"attribute": func(h *tar.Header) { h.PAXRecords = map[string]string{"SCHILY.xattr.security.capability": "1"} },
	} {
		require.NotEqual(t, original, digestOf(layer("one", edit)), what)
	}
}
