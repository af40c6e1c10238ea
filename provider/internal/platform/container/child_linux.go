package container

import (
	"os/exec"
	"syscall"
)

// bindToParent has the kernel end the command if we are killed.
func bindToParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
