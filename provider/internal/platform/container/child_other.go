//go:build !linux

package container

import "os/exec"

// bindToParent can do nothing here: a client that outlives us ends when its request does.
func bindToParent(*exec.Cmd) {}
