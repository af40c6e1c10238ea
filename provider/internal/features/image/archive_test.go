package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

var configHex = strings.Repeat("ab", 32)

func tarOf(t *testing.T, namesAndContents ...string) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for i := 0; i < len(namesAndContents); i += 2 {
		name, content := namesAndContents[i], namesAndContents[i+1]
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		_, err := io.WriteString(writer, content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

func newSite(t *testing.T) *observe.Site {
	return &observe.Site{Library: linked.Library(t.TempDir()), World: observe.World{Cache: observe.NewCache()}}
}

func TestRetaggingANewerDockersArchive(t *testing.T) {
	config := "blobs/sha256/" + configHex
	saved := tarOf(t, "./manifest.json", `[{"Config":"`+config+`","RepoTags":["old:1"],"Layers":["layer"]}]`,
		"index.json", "old:1", "oci-layout", "{}", config, "{}", "layer", "content")
	var retagged bytes.Buffer
	id, err := retag(&retagged, bytes.NewReader(saved), "", []string{"new:2"})
	require.NoError(t, err)
	require.Equal(t, "sha256:"+configHex, id)
	require.NotContains(t, retagged.String(), "old:1")
	image, err := scanArchive(&retagged, "", nil)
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
		_, err := scanArchive(bytes.NewReader(archive), "", nil)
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
			_, err := scanArchive(bytes.NewReader(whole[:length]), "", nil)
			require.ErrorContains(t, err, "cut short", "%d of %d bytes", length, len(whole))
		}
	}
}

func TestImageNamesAsPeopleTypeThem(t *testing.T) {
	hostHas(t, "overlay2", configHex, "layer")
	ref := func(repository string) string { return "minikube.invalid/" + repository + ":" + configHex[:16] }
	pinned := "docker.io/library/app@sha256:" + configHex
	for name, tags := range map[string][]string{
		"app":                          {ref("app"), "docker.io/library/app:latest"},
		"docker.io/library/app:latest": {ref("app"), "docker.io/library/app:latest"},
		"localhost:5000/team/app:V1":   {ref("team/app"), "localhost:5000/team/app:V1"},
		"app:1@sha256:" + configHex:    {ref("app"), "docker.io/library/app:1", pinned},
		"app@sha256:" + configHex:      {ref("app"), pinned},
		"sha256:" + configHex:          {ref("image")},
		configHex:                      {ref("image")},
		configHex[:12]:                 {ref("image")},
	} {
		image, err := Resolve(t.Context(), newSite(t), Source{Name: name})
		require.NoError(t, err, name)
		require.Equal(t, tags, image.Tags, name)
	}
	for _, name := range []string{"--help", "App", "a b"} {
		require.Error(t, CheckName(name), name)
	}
}

// hostHas puts a Docker on PATH that has one image under every name, and takes no tag beside a digest.
func hostHas(t *testing.T, store, id, layer string) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	script := fmt.Sprintf(`#!/bin/sh
case "$*" in
  info*) echo %s ;;
  *:*@*) echo no such image >&2; exit 1 ;;
  *) echo '[{"Id":"sha256:%s","RootFS":{"Layers":["%s"]}}]' ;;
esac`, store, id, layer)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "docker"), []byte(script), 0o755))
}

func TestWithTheContainerdStoreRefFollowsTheContentAlone(t *testing.T) {
	resolve := func(id, layer string) *Image {
		hostHas(t, "io.containerd.snapshotter.v1", strings.Repeat(id, 64), layer)
		image, err := Resolve(t.Context(), newSite(t), Source{Name: "app"})
		require.NoError(t, err)
		return image
	}
	first := resolve("1", "a")
	require.Equal(t, first.Tags, resolve("2", "a").Tags)
	require.NotEqual(t, first.Ref, resolve("3", "b").Ref)

	const released = "minikube.invalid/app:1111111111111111"
	first.Keep(first.ID, released)
	require.Equal(t, released, first.Tags[0], "a stack from before keeps its ref")
}

func TestOCIArchivesAndThoseWithSeveralImages(t *testing.T) {
	hex := func(digit string) string { return strings.Repeat(digit, 64) }
	blob := func(digit string) string { return "blobs/sha256/" + hex(digit) }
	listed := func(digit, more string) string { return `{"digest":"sha256:` + hex(digit) + `"` + more + `}` }
	on := func(system, cpu string) string {
		return `,"platform":{"os":"` + system + `","architecture":"` + cpu + `"}`
	}
	platforms := []string{
		listed("7", on("linux", "s390x")),
		listed("8", on("unknown", "unknown")),
		listed("2", on("linux", runtime.GOARCH)),
	}
	blobs := []string{
		blob("1"), `{"manifests":[` + strings.Join(platforms, ",") + `]}`,
		blob("2"), `{"config":` + listed("a", "") + `,"layers":[` + listed("c", "") + `]}`,
		blob("3"), `{"config":` + listed("b", "") + `,"layers":[` + listed("c", "") + `]}`,
		blob("a"), "{}", blob("b"), "{}", blob("c"), "layer",
	}
	app := listed("1", `,"annotations":{"io.containerd.image.name":"docker.io/library/app:1",`+
		`"org.opencontainers.image.ref.name":"1"}`)
	bare := listed("3", `,"annotations":{"org.opencontainers.image.ref.name":"v2"}`)
	for _, c := range []struct{ index, name, want string }{
		{app, "", "^sha256:a+ .docker.io/library/app:1. <nil>"},
		{app, "other", `no image "other"; set name to one of docker.io/library/app:1`},
		{bare, "", "^sha256:b+ .. <nil>"},
		{bare, "mine", "^sha256:b+ .mine. <nil>"},
		{app + "," + bare, "", "holds 2 images; set name to one of docker.io/library/app:1, v2"},
		{app + "," + bare, "app:1", "^sha256:a+ .*<nil>"},
		{app + "," + bare, "tool:v2", "^sha256:b+ .docker.io/library/tool:v2. <nil>"},
		{app + "," + bare, hex("b")[:12], "^sha256:b+ .*<nil>"},
	} {
		archive := tarOf(t, append([]string{"index.json", `{"manifests":[` + c.index + `]}`}, blobs...)...)
		image, err := scanArchive(bytes.NewReader(archive), c.name, nil)
		require.Regexp(t, c.want, fmt.Sprint(image.id(), " ", image.RepoTags, " ", err))
	}
}
