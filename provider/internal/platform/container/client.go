// Package container manages containers, images, networks and volumes by running the docker or podman program. No other
// package builds command lines for those programs.
package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// QueryTimeout is how long a container engine may take to answer a query before it counts as hung.
const QueryTimeout = 20 * time.Second

// querySlots limits how many queries run at once, so that a stack of many clusters does not start a process for each.
var querySlots = semaphore.NewWeighted(8)

// Runner runs a command line of the engine with the given standard streams.
type Runner func(ctx context.Context, line []string, stdin io.Reader, stdout, stderr io.Writer) error

// Client talks to Docker or Podman. Like minikube, it runs the engine's program, so the user's contexts and remote
// hosts work as they do in a shell.
type Client struct {
	Program  string
	Rootless bool
	// Enclosure is nil unless this process runs in a container.
	Enclosure *Enclosure
	// Runner, if set, is called in place of the program. Tests use it to fake the engine.
	Runner Runner
}

// ErrKilled says that a signal ended a command in a container, as happens when the container stops.
var ErrKilled = errors.New("a signal ended the command")

// The exit statuses of a command that SIGKILL or SIGTERM has ended.
const (
	exitKilled     = 137
	exitTerminated = 143
)

// Bash returns the command that runs a script. The arguments reach the script as $1 and so on, never as code.
func Bash(script string, args ...string) []string {
	return append([]string{"/bin/bash", "-c", script, "bash"}, args...)
}

// execute runs the engine's program with the given standard streams.
func (c Client) execute(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, args ...string) error {
	line := append([]string{c.Program}, args...)
	if c.Runner != nil {
		return c.Runner(ctx, line, stdin, stdout, stderr)
	}

	needsSudo := c.Program == oci.Podman && runtime.GOOS == "linux" && !c.Rootless
	if needsSudo {
		line = append([]string{"sudo", "-n"}, line...)
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	if needsSudo {
		// sudo passes SIGTERM on to its child. It can't pass on the default, SIGKILL.
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	}
	command.Stdin = stdin
	command.Stdout = stdout
	command.Stderr = stderr
	command.WaitDelay = time.Second
	bindToParent(command)
	return command.Run()
}

// stream runs a command with the given input and output. If the command fails, the error quotes its standard error.
func (c Client) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	err := c.execute(ctx, stdin, stdout, &stderr, args...)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if endedBySignal(err) {
		err = ErrKilled
	}
	return fmt.Errorf("%s %s: %s (%w)", c.Program, args[0], strings.TrimSpace(stderr.String()), err)
}

func endedBySignal(err error) bool {
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return false
	}
	return exit.ExitCode() == exitKilled || exit.ExitCode() == exitTerminated
}

// run runs a command with no time limit of its own, and returns what it printed, also after a failure.
func (c Client) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := c.stream(ctx, nil, &stdout, args...)
	return strings.TrimSpace(stdout.String()), err
}

// query runs a command that a healthy engine answers at once, and gives up after QueryTimeout.
func (c Client) query(ctx context.Context, args ...string) (string, error) {
	if err := querySlots.Acquire(ctx, 1); err != nil {
		return "", context.Cause(ctx)
	}
	defer querySlots.Release(1)

	timedOut := fmt.Errorf("%s gave no answer within %s", c.Program, QueryTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, QueryTimeout, timedOut)
	defer cancel()
	return c.run(ctx, args...)
}

// queryWords runs a query, and splits its output at white space.
func (c Client) queryWords(ctx context.Context, args ...string) ([]string, error) {
	output, err := c.query(ctx, args...)
	return strings.Fields(output), err
}
