package options

// This file works out which of the nodes' files each Kubernetes component reads, from its flags in extraConfig.

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Kubelet is the one component that runs on the node itself, and so sees every file there.
const Kubelet = "kubelet"

// ControlPlane lists the components that run in pods and can be given mounts. They see only the files that are mounted.
var ControlPlane = []string{"apiserver", "controller-manager", "scheduler"}

// FlagPaths splits an extraConfig entry into its component, its flag, and the absolute paths in its value.
func FlagPaths(entry string) (component, flag string, paths []string) {
	setting, value, _ := strings.Cut(entry, "=")
	component, flag, _ = strings.Cut(setting, ".")

	isSeparator := func(r rune) bool { return r == ',' || r == ':' }
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		isRestOfURL := strings.HasPrefix(part, "//")
		if path.IsAbs(part) && !isRestOfURL {
			paths = append(paths, path.Clean(part))
		}
	}
	return component, flag, paths
}

// NamesPaths reports whether a flag of the control plane names a path. Only then can it need any mounts.
func NamesPaths(extraConfig Value) bool {
	return slices.ContainsFunc(extraConfig, func(entry string) bool {
		component, _, paths := FlagPaths(entry)
		return paths != nil && slices.Contains(ControlPlane, component)
	})
}

// FilesRead returns the sorted paths of the files that each component reads. Those are the files that its flags name,
// and the files whose paths appear in any file that it reads.
func FilesRead(extraConfig Value, files []File) map[string][]string {
	read := map[string][]string{}
	for _, entry := range extraConfig {
		component, _, paths := FlagPaths(entry)
		for _, file := range files {
			if slices.Contains(paths, file.Path) {
				read[component] = addWithReferences(read[component], file, files)
			}
		}
	}
	for _, paths := range read {
		slices.Sort(paths)
	}
	return read
}

// addWithReferences adds the file's path to paths, and then does the same for each file that its content names.
func addWithReferences(paths []string, file File, all []File) []string {
	if slices.Contains(paths, file.Path) {
		return paths
	}
	paths = append(paths, file.Path)
	for _, other := range all {
		if bytes.Contains(file.Content, []byte(other.Path)) {
			paths = addWithReferences(paths, other, all)
		}
	}
	return paths
}
