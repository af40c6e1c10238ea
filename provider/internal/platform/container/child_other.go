//go:build !linux

package container

import "os/exec"

// bindToParent does nothing outside Linux. A command that outlives this process ends when its request does.
func bindToParent(*exec.Cmd) {}
