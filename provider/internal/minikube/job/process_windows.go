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

func killGroup(leader int) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run() // it may be gone already
}

// AwaitOrphaned returns when the process that started this one has died.
func AwaitOrphaned() {
	parent, err := os.FindProcess(os.Getppid())
	if err == nil {
		_, err = parent.Wait()
	}
	if err != nil {
		select {} // a parent that can't be watched is not known to be dead
	}
}
