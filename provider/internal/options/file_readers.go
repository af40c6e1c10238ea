package options

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Kubelet runs on the node itself. The other components that read files run in pods, and see only what is mounted.
const Kubelet = "kubelet"

// ControlPlane lists the components that can be given mounts.
var ControlPlane = []string{"apiserver", "controller-manager", "scheduler"}

// flagPaths returns the parts of an extraConfig entry, with the absolute paths in its value.
func flagPaths(entry string) (component, flag string, paths []string) {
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
		component, _, paths := flagPaths(entry)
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
		component, _, paths := flagPaths(entry)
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

var inputFlag = regexp.MustCompile(`(file|config|certificate|authority|-key|-cert-key)$`)

func (c checker) files() {
	if c.Unknown[Files] {
		return
	}
	files := c.Values[Files].Files()
	if _, mounted, found := strings.Cut(c.get(MountString).String(), ":/"); found {
		mounted, _, _ = strings.Cut("/"+mounted, ":")
		for _, file := range files {
			if nested(file.Path, path.Clean(mounted)) {
				c.fail(Files, "has the path %s, which would be written into the host's folder of mountString; choose another", file.Path)
			}
		}
	}
	read := FilesRead(c.Values[ExtraConfig], files)
	for _, component := range c.library.Components {
		if read[component] != nil && component != Kubelet && !slices.Contains(ControlPlane, component) {
			c.fail(ExtraConfig, "gives %s the file %s, but only %s and the kubelet can be given files", component, read[component][0], strings.Join(ControlPlane, ", "))
		}
	}
	for _, entry := range c.Values[ExtraConfig] {
		component, flag, paths := flagPaths(entry)
		for _, named := range paths {
			provided := slices.Contains(read[component], named) || c.library.WritesFile(named)
			if !provided && slices.Contains(ControlPlane, component) && inputFlag.MatchString(flag) && flag != "log-file" {
				c.warn(ExtraConfig, "has %s.%s name %s, which nothing in files provides; the component does not start without it", component, flag, named)
			}
		}
	}
}
