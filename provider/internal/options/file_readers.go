package options

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Kubelet runs on the node itself. The other components that read files run in pods, and see only what is mounted.
const Kubelet = "kubelet"

// ControlPlane lists the components that can be given mounts.
var ControlPlane = []string{"apiserver", "controller-manager", "scheduler"}

// FlagPaths returns the parts of an extraConfig entry, with the absolute paths in its value.
func FlagPaths(entry string) (component, flag string, paths []string) {
	setting, value, _ := strings.Cut(entry, "=")
	component, flag, _ = strings.Cut(setting, ".")
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == ':' }) {
		if path.IsAbs(part) && !strings.HasPrefix(part, "//") {
			paths = append(paths, path.Clean(part))
		}
	}
	return component, flag, paths
}

// NamesPaths reports whether files could give the control plane a mount.
func NamesPaths(extraConfig Value) bool {
	return slices.ContainsFunc(extraConfig, func(entry string) bool {
		component, _, paths := FlagPaths(entry)
		return paths != nil && slices.Contains(ControlPlane, component)
	})
}

// FilesRead returns, by component, the paths of the files that its flags name, and of those that these name in turn.
func FilesRead(extraConfig Value, files []File) map[string][]string {
	read := map[string][]string{}
	var add func(component string, reader File)
	add = func(component string, reader File) {
		if slices.Contains(read[component], reader.Path) {
			return
		}
		read[component] = append(read[component], reader.Path)
		for _, file := range files {
			if bytes.Contains(reader.Content, []byte(file.Path)) {
				add(component, file)
			}
		}
	}
	for _, entry := range extraConfig {
		component, _, paths := FlagPaths(entry)
		for _, file := range files {
			if slices.Contains(paths, file.Path) {
				add(component, file)
			}
		}
	}
	for _, paths := range read {
		slices.Sort(paths)
	}
	return read
}
