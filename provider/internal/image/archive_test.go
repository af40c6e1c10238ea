package image

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var configHex = strings.Repeat("ab", 32)

func tarOf(t *testing.T, namesAndContents ...string) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for i := 0; i < len(namesAndContents); i += 2 {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: namesAndContents[i], Size: int64(len(namesAndContents[i+1]))}))
		_, err := io.WriteString(writer, namesAndContents[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

func TestRetaggingANewerDockersArchive(t *testing.T) {
	config := "blobs/sha256/" + configHex
	saved := tarOf(t, "./manifest.json", `[{"Config":"`+config+`","RepoTags":["old:1"],"Layers":["layer"]}]`,
		"index.json", "old:1", "oci-layout", "{}", config, "{}", "layer", "content")
	var retagged bytes.Buffer
	id, err := retag(&retagged, bytes.NewReader(saved), []string{"new:2"})
	require.NoError(t, err)
	require.Equal(t, "sha256:"+configHex, id)
	require.NotContains(t, retagged.String(), "old:1")
	image, err := scanArchive(&retagged, nil)
	require.NoError(t, err)
	require.Equal(t, []string{"new:2"}, image.RepoTags)
}

func TestBrokenArchivesNameTheirFault(t *testing.T) {
	image := `{"Config":"` + configHex + `.json","Layers":["layer"]}`
	whole := tarOf(t, "layer", strings.Repeat("x", 2000), configHex+".json", "{}", "manifest.json", "["+image+"]")
	for cause, archive := range map[string][]byte{
		"cut short":        whole[:1000],
		"is no tar file":   bytes.Repeat([]byte("text"), 500),
		"no manifest.json": tarOf(t, "etc/passwd", ""),
		"is broken":        tarOf(t, "manifest.json", "[{"),
		"holds 2 images":   tarOf(t, "manifest.json", "["+image+","+image+"]"),
		"lacks layer":      tarOf(t, configHex+".json", "{}", "manifest.json", "["+image+"]"),
	} {
		_, err := scanArchive(bytes.NewReader(archive), nil)
		require.ErrorContains(t, err, cause)
	}
}

func TestAnArchiveCutAnywhereSaysSo(t *testing.T) {
	manifest := []string{"manifest.json", `[{"Config":"` + configHex + `.json","Layers":["layer"]}]`}
	parts := []string{configHex + ".json", "{}", "layer", strings.Repeat("x", 600)}
	for _, entries := range [][]string{slices.Concat(parts, manifest), slices.Concat(manifest, parts)} {
		// The zeros at the end carry nothing.
		whole := bytes.TrimRight(tarOf(t, entries...), "\x00")
		for length := range whole {
			_, err := scanArchive(bytes.NewReader(whole[:length]), nil)
			require.ErrorContains(t, err, "cut short", "%d of %d bytes", length, len(whole))
		}
	}
}

func TestImageNamesAsPeopleTypeThem(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "docker"), []byte("#!/bin/sh\necho sha256:"+configHex), 0o755))
	ref := func(repository string) string { return "minikube.invalid/" + repository + ":" + configHex[:16] }
	for name, tags := range map[string][]string{
		"app":                          {ref("app"), "docker.io/library/app:latest"},
		"docker.io/library/app:latest": {ref("app"), "docker.io/library/app:latest"},
		"localhost:5000/team/app:V1":   {ref("team/app"), "localhost:5000/team/app:V1"},
		"app:1@sha256:" + configHex:    {ref("app")},
		"sha256:" + configHex:          {ref("image")},
		configHex:                      {ref("image")},
		configHex[:12]:                 {ref("image")},
	} {
		image, err := Resolve(t.Context(), Source{Name: name})
		require.NoError(t, err, name)
		require.Equal(t, tags, image.Tags, name)
	}
	for _, name := range []string{"--help", "App", "a b"} {
		require.Error(t, CheckName(name), name)
	}
}
