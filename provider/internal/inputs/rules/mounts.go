package rules

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// CantMount says why a driver can't have mounts.
func CantMount(driver string) error {
	return fmt.Errorf("needs the docker or podman driver, and the cluster has %s; use mountString for one folder", driver)
}

func (c checker) mounts() {
	mounts := c.Values[options.Mounts].Mounts()
	if driver := c.get(options.Driver).String(); len(mounts) > 0 && driver != "" && !slices.Contains(options.ContainerDrivers, driver) {
		c.Fail(options.Mounts, "%v", CantMount(driver))
	}
	shared := c.get(options.MountString)
	for _, mount := range mounts {
		if _, err := os.Stat(mount.HostPath); err != nil {
			c.Fail(options.Mounts, "the hostPath %s, for %s, can't be found: %v; make it first, or correct the entry", mount.HostPath, mount.NodePath, errors.Unwrap(err))
		}
		if shared != nil && options.Nested(mount.NodePath, path.Clean(options.MountTarget(shared.String()))) {
			c.Fail(options.Mounts, "the nodePath %s clashes with the folder of mountString; choose another", mount.NodePath)
		}
		for _, file := range c.Values[options.Files].Files() {
			if options.Nested(file.Path, mount.NodePath) {
				c.Fail(options.Files, "has the path %s, which would be written into the host's %s of mounts; choose another", file.Path, mount.HostPath)
			}
		}
	}
}
