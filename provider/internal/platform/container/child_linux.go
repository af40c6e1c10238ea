package container

import (
	"os/exec"
	"syscall"
)

// bindToParent has the kernel kill the command when this process dies.
func bindToParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
