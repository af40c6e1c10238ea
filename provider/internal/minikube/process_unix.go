//go:build unix

package minikube

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// leadGroup makes the command the leader of a new session, so that its children can be ended with
// it and none of them can prompt on the terminal.
func leadGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // the group may be gone already
}

// AwaitOrphaned returns when the process that started this one has died.
func AwaitOrphaned() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(250 * time.Millisecond)
	}
}
