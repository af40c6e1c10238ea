package container

import "github.com/moby/sys/mountinfo"

func readMountPoints() []mountPoint {
	table, _ := mountinfo.GetMounts(nil) // Without /proc, this process counts as one outside any container.
	var mounts []mountPoint
	for _, entry := range table {
		mounts = append(mounts, mountPoint{path: entry.Mountpoint, root: entry.Root})
	}
	return mounts
}
