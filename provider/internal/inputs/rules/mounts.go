package rules

import (
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// checkMountString refuses a folder that a container node needs for itself.
func (c checker) checkMountString() {
	mount := c.Values[options.MountString]
	if mount == nil || c.Unknown[options.Driver] || c.hasNonContainerDriver() {
		return
	}
	target := options.MountTarget(mount.String())

	if hidden := c.neededPathUnder(target); hidden != "" {
		c.Fail(options.MountString, "would hide %s, which the node needs; choose another folder, such as %s",
			hidden, path.Join("/host", target))
	}
	if folder := c.library.Covers(c.known(options.BaseImage).String(), target); folder != "" {
		c.Fail(options.MountString, "would look empty, because minikube's base image mounts a folder of its own "+
			"over %s; choose another, such as /host%s", folder, target)
	}
}

// neededPathUnder returns a path that the node needs and that a mount at target would hide, or "".
func (c checker) neededPathUnder(target string) string {
	if target == "/dev" {
		return "" // The host's devices can take the place of the node's without harm.
	}
	for _, needed := range c.library.NeededPaths {
		if target == "/" || options.Within(needed, target) {
			return needed
		}
	}
	return ""
}

// CantMount returns the error for a driver that can't have the option mounts.
func CantMount(driver string) error {
	return fmt.Errorf("needs the docker or podman driver, and the cluster has %s; use mountString for one folder",
		driver)
}

// checkMounts checks that each mount's host path exists, and that no other input uses its path on the node.
func (c checker) checkMounts() {
	mounts := c.Values[options.Mounts].Mounts()
	if len(mounts) > 0 && c.hasNonContainerDriver() {
		c.Fail(options.Mounts, "%v", CantMount(c.driver()))
	}

	mountString := c.known(options.MountString)
	mountStringTarget := path.Clean(options.MountTarget(mountString.String()))
	for _, mount := range mounts {
		if _, err := os.Stat(mount.HostPath); err != nil {
			c.Fail(options.Mounts, "the hostPath %s, for %s, can't be found: %v; make it first, or correct the entry",
				mount.HostPath, mount.NodePath, errors.Unwrap(err))
		}
		if mountString != nil && options.Nested(mount.NodePath, mountStringTarget) {
			c.Fail(options.Mounts, "the nodePath %s clashes with the folder of mountString; choose another",
				mount.NodePath)
		}
		for _, file := range c.Values[options.Files].Files() {
			if options.Nested(file.Path, mount.NodePath) {
				c.Fail(options.Files,
					"has the path %s, which would be written into the host's %s of mounts; choose another",
					file.Path, mount.HostPath)
			}
		}
	}
}
