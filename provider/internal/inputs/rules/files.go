package rules

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

// checkHostFiles checks the host's files that minikube reads itself. A missing one is accepted, since it need not exist
// before the update.
func (c checker) checkHostFiles() {
	for _, name := range []string{options.SshKey, options.QemuFirmwarePath} {
		file, _ := homedir.Expand(c.Values[name].String())
		if err := userfile.Check(file); errors.Is(err, userfile.ErrIrregular) {
			c.Fail(name, "%v; give the path of one", userfile.ErrIrregular)
		}
	}
}

// checkFiles checks the option files against mountString, and against the flags in extraConfig that name files.
func (c checker) checkFiles() {
	if c.Unknown[options.Files] {
		return
	}
	files := c.Values[options.Files].Files()
	c.checkFilesOutsideMountString(files)

	read := options.FilesRead(c.Values[options.ExtraConfig], files)
	c.checkComponentsCanRead(read)
	c.warnOfMissingFiles(read)
}

// checkFilesOutsideMountString refuses a file that would be written into the host's shared folder.
func (c checker) checkFilesOutsideMountString(files []options.File) {
	_, afterHostFolder, found := strings.Cut(c.known(options.MountString).String(), ":/")
	if !found {
		return
	}
	nodeFolder, _, _ := strings.Cut("/"+afterHostFolder, ":")
	for _, file := range files {
		if options.Nested(file.Path, path.Clean(nodeFolder)) {
			c.Fail(options.Files,
				"has the path %s, which would be written into the host's folder of mountString; choose another",
				file.Path)
		}
	}
}

// checkComponentsCanRead refuses a file for a component that runs in a pod to which we can't add a mount.
func (c checker) checkComponentsCanRead(read map[string][]string) {
	for _, component := range c.library.Components {
		canBeGivenFiles := component == options.Kubelet || slices.Contains(options.ControlPlane, component)
		if read[component] != nil && !canBeGivenFiles {
			c.Fail(options.ExtraConfig, "gives %s the file %s, but only %s and the kubelet can be given files",
				component, read[component][0], strings.Join(options.ControlPlane, ", "))
		}
	}
}

// fileFlag matches the names of flags whose value is usually a file.
var fileFlag = regexp.MustCompile(`(file|config|certificate|authority|-key|-cert-key)$`)

// warnOfMissingFiles warns of each file that a control plane component is told to read, and that nothing provides.
func (c checker) warnOfMissingFiles(read map[string][]string) {
	for _, entry := range c.Values[options.ExtraConfig] {
		component, flag, paths := options.FlagPaths(entry)
		readsTheFile := fileFlag.MatchString(flag) && flag != "log-file"
		if !readsTheFile || !slices.Contains(options.ControlPlane, component) {
			continue
		}

		for _, file := range paths {
			isProvided := slices.Contains(read[component], file) || c.library.WritesFile(file)
			if !isProvided {
				c.Warn(options.ExtraConfig, "has %s.%s name %s, which nothing in files provides; "+
					"the component does not start without it", component, flag, file)
			}
		}
	}
}
