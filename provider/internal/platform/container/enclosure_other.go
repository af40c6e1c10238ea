//go:build !linux

package container

// readMountPoints returns nothing, because an engine that can run a node runs only Linux in its containers.
func readMountPoints() []mountPoint { return nil }
