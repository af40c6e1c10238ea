package job

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// leadGroup keeps the console's Ctrl-C from the command, so that we decide when it ends.
func leadGroup(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup kills a process and all its children.
func killGroup(leader int) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run() // The process may be gone already.
}

// AwaitOrphaned returns when the process that started this one has died. If that process can't be watched, it is not
// known to be dead, so AwaitOrphaned blocks for ever.
func AwaitOrphaned() {
	parent, err := os.FindProcess(os.Getppid())
	if err != nil {
		select {}
	}
	if _, err := parent.Wait(); err != nil {
		select {}
	}
}
