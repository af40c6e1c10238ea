//go:build unix

package job

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// leadGroup makes the command the leader of a new session, so that its children can be ended with
// it and none of them can prompt on the terminal.
func leadGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// killGroup kills a process and all its children.
func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // The group may be gone already.
}

// AwaitOrphaned returns when the process that started this one has died.
func AwaitOrphaned() {
	parent := os.Getppid()
	hasNewParent := func(context.Context) (bool, error) { return os.Getppid() != parent, nil }
	_ = wait.PollUntilContextCancel(context.Background(), 250*time.Millisecond, false, hasNewParent)
}
