// Package container runs the docker or podman program, and alone builds its command lines.
package container

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// QueryTimeout is how long a container engine may take over a question before it counts as frozen.
const QueryTimeout = 20 * time.Second

// querySlots keeps a stack of many clusters from starting a client for each at once.
var querySlots = semaphore.NewWeighted(8)

// Client is the Docker or Podman client. Like minikube we run the program, so contexts
// and remote hosts mean what they mean to the user.
type Client struct {
	Program  string
	Rootless bool
}

func (c Client) command(ctx context.Context, args ...string) *exec.Cmd {
	line := append([]string{c.Program}, args...)
	if c.Program == oci.Podman && runtime.GOOS == "linux" && !c.Rootless {
		line = append([]string{"sudo", "-n"}, line...)
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.WaitDelay = time.Second
	bindToParent(command)
	return command
}

// stream runs a command between a reader and a writer, and puts what it complains of in its error.
func (c Client) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	command := c.command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, &stderr
	err := command.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s %s: %s (%w)", c.Program, args[0], strings.TrimSpace(stderr.String()), err)
}

func (c Client) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := c.stream(ctx, nil, &stdout, args...)
	return strings.TrimSpace(stdout.String()), err
}

// query runs a command that a healthy engine answers at once.
func (c Client) query(ctx context.Context, args ...string) (string, error) {
	if err := querySlots.Acquire(ctx, 1); err != nil {
		return "", context.Cause(ctx)
	}
	defer querySlots.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, QueryTimeout, fmt.Errorf("%s gave no answer within %s", c.Program, QueryTimeout))
	defer cancel()
	return c.run(ctx, args...)
}

func (c Client) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := c.query(ctx, args...)
	return strings.Fields(output), err
}

// EngineID tells one Docker engine from another. It is "" for anything else.
func (c Client) EngineID(ctx context.Context) string {
	if c.Program != oci.Docker {
		return ""
	}
	id, _ := c.query(ctx, "info", "--format", "{{.ID}}")
	return id
}

// ContextHost returns the address of the engine in Docker's current context.
func (c Client) ContextHost(ctx context.Context) (string, error) {
	return c.query(ctx, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
}
