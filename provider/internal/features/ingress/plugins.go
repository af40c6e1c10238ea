package ingress

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// pluginSources has the source of our two plugins, which Traefik interprets. The tests beside it are left out.
//
//go:embed plugins/redirects/redirects.go
//go:embed plugins/dispatch/api_server.go plugins/dispatch/cluster.go plugins/dispatch/collection.go
//go:embed plugins/dispatch/decide.go plugins/dispatch/objects.go plugins/dispatch/plugin.go
//go:embed plugins/dispatch/middlewares.go plugins/dispatch/present.go plugins/dispatch/locks.go
//go:embed plugins/dispatch/rank.go plugins/dispatch/route.go plugins/dispatch/hand_ranked.go
var pluginSources embed.FS

// pluginFile is one file in Traefik's folder of local plugins.
type pluginFile struct {
	// Path is relative to that folder.
	Path    string
	Content string
}

// Key returns the file's key in the controller's ConfigMap.
func (f pluginFile) Key() string {
	return strings.ReplaceAll(f.Path, "/", "_")
}

// pluginFiles returns the manifest and the source of each plugin.
func pluginFiles() ([]pluginFile, error) {
	files := []pluginFile{pluginManifest("dispatch", "provider"), pluginManifest("redirects", "middleware")}
	sources, err := fs.Glob(pluginSources, "plugins/*/*.go")
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		content, err := pluginSources.ReadFile(source)
		if err != nil {
			return nil, err
		}
		files = append(files, pluginFile{Path: strings.TrimPrefix(source, "plugins/"), Content: string(content)})
	}
	return files, nil
}

// pluginManifest has the fields that Traefik requires.
func pluginManifest(name, kind string) pluginFile {
	const format = "{displayName: %[1]s, summary: %[1]s, import: %[1]s, type: %[2]s, testData: {}}\n"
	return pluginFile{Path: path.Join(name, ".traefik.yml"), Content: fmt.Sprintf(format, name, kind)}
}
