// Package container runs the docker or podman program, and alone builds its command lines.
package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
)

// QueryTimeout is how long a container engine may take over a question before it counts as frozen.
const QueryTimeout = 20 * time.Second

// querySlots keeps a stack of many clusters from starting a client for each at once.
var querySlots = semaphore.NewWeighted(8)

// Runner runs an engine's command line between its standard streams.
type Runner func(ctx context.Context, line []string, stdin io.Reader, stdout, stderr io.Writer) error

// Client is the Docker or Podman client. Like minikube we run the program, so contexts
// and remote hosts mean what they mean to the user.
type Client struct {
	Program  string
	Rootless bool
	// Runner, unless nil, takes the place of the program.
	Runner Runner
}

func command(ctx context.Context, c Client, stdin io.Reader, stdout, stderr io.Writer, args ...string) error {
	line := append([]string{c.Program}, args...)
	if c.Runner != nil {
		return c.Runner(ctx, line, stdin, stdout, stderr)
	}
	if c.Program == oci.Podman && runtime.GOOS == "linux" && !c.Rootless {
		line = append([]string{"sudo", "-n"}, line...)
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	if line[0] == "sudo" {
		// It can pass this signal on, and not the one that kills it.
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	}
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = stdin, stdout, stderr, time.Second
	bindToParent(command)
	return command.Run()
}

// ErrKilled says that a signal ended a command in a container, as it does when the container stops.
var ErrKilled = errors.New("a signal ended the command")

// The exit statuses of a command that SIGKILL or SIGTERM has ended.
const (
	exitKilled     = 137
	exitTerminated = 143
)

// stream runs a command between a reader and a writer, and puts its standard error into its error.
func stream(ctx context.Context, c Client, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	err := command(ctx, c, stdin, stdout, &stderr, args...)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var exit *exec.ExitError
	if errors.As(err, &exit) && (exit.ExitCode() == exitKilled || exit.ExitCode() == exitTerminated) {
		err = ErrKilled
	}
	return fmt.Errorf("%s %s: %s (%w)", c.Program, args[0], strings.TrimSpace(stderr.String()), err)
}

// Bash returns the command for a script. Arguments reach it as $1 and so on, never as code.
func Bash(script string, args ...string) []string {
	return append([]string{"/bin/bash", "-c", script, "bash"}, args...)
}

func (c Client) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := stream(ctx, c, nil, &stdout, args...)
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

// FollowContext has this process and its workers use the engine of Docker's current context. minikube's
// library goes by the variables alone, and would take a remote engine for a local one.
func FollowContext(ctx context.Context) {
	if os.Getenv(constants.DockerHostEnv) != "" {
		return
	}
	output, err := Client{Program: oci.Docker}.query(ctx, "context", "inspect")
	var current [1]struct {
		Endpoints map[string]struct {
			Host          string
			SkipTLSVerify bool
		}
		TLSMaterial map[string][]string
		Storage     struct{ TLSPath string }
	}
	if err != nil || json.Unmarshal([]byte(output), &current) != nil {
		return // without Docker there is no context
	}
	engine := current[0].Endpoints[oci.Docker]
	variables := map[string]string{constants.DockerHostEnv: engine.Host}
	if len(current[0].TLSMaterial[oci.Docker]) > 0 {
		variables[constants.DockerCertPathEnv], variables["DOCKER_TLS"] = filepath.Join(current[0].Storage.TLSPath, oci.Docker), "1"
		if !engine.SkipTLSVerify {
			variables[constants.DockerTLSVerifyEnv] = "1"
		}
	}
	for name, value := range variables {
		_ = os.Setenv(name, value) // it fails only on a name that is not valid
	}
}
