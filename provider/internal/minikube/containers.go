package minikube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// queryTimeout is how long a container engine may take over a question before it counts as frozen.
const queryTimeout = 20 * time.Second

// querySlots keeps a stack of many clusters from starting a client for each at once.
var querySlots = semaphore.NewWeighted(8)

// containerEngine is the Docker or Podman client. Like minikube we run the program, so contexts
// and remote hosts mean what they mean to the user.
type containerEngine struct {
	program  string
	rootless bool
}

type portBinding struct{ HostPort string }

type container struct {
	ID    string `json:"Id"`
	Name  string
	Path  string
	State struct {
		Running, Paused bool
		StartedAt       time.Time
	}
	Config          struct{ Labels map[string]string }
	NetworkSettings struct {
		Ports map[string][]portBinding
	}
}

func (c *container) madeByMinikube() bool { return c.Config.Labels[oci.CreatedByLabelKey] == "true" }

func (ce containerEngine) command(ctx context.Context, args ...string) *exec.Cmd {
	line := append([]string{ce.program}, args...)
	if ce.program == oci.Podman && runtime.GOOS == "linux" && !ce.rootless {
		line = append([]string{"sudo", "-n"}, line...)
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.WaitDelay = time.Second
	bindToParent(command)
	return command
}

// stream runs a command between a reader and a writer, and puts what it complains of in its error.
func (ce containerEngine) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	command := ce.command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, &stderr
	err := command.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s %s: %s (%w)", ce.program, args[0], strings.TrimSpace(stderr.String()), err)
}

func (ce containerEngine) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := ce.stream(ctx, nil, &stdout, args...)
	return strings.TrimSpace(stdout.String()), err
}

// query runs a command that a healthy engine answers at once.
func (ce containerEngine) query(ctx context.Context, args ...string) (string, error) {
	if err := querySlots.Acquire(ctx, 1); err != nil {
		return "", context.Cause(ctx)
	}
	defer querySlots.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, fmt.Errorf("%s gave no answer within %s", ce.program, queryTimeout))
	defer cancel()
	return ce.run(ctx, args...)
}

func (ce containerEngine) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := ce.query(ctx, args...)
	return strings.Fields(output), err
}

// find returns the containers that match a filter of `docker ps`, by name.
func (ce containerEngine) find(ctx context.Context, filter string) (map[string]*container, error) {
	var failure error
	// A container can vanish between the two questions.
	for range 3 {
		ids, err := ce.list(ctx, "ps", "--all", "--quiet", "--no-trunc", "--filter", filter)
		if err != nil || len(ids) == 0 {
			return nil, err
		}
		output, err := ce.query(ctx, append([]string{"container", "inspect"}, ids...)...)
		if failure = err; err == nil {
			return containersByName(output)
		}
		if exit := new(exec.ExitError); !errors.As(err, &exit) {
			break
		}
	}
	return nil, failure
}

func containersByName(inspected string) (map[string]*container, error) {
	var containers []*container
	err := json.Unmarshal([]byte(inspected), &containers)
	byName := map[string]*container{}
	for _, c := range containers {
		byName[strings.TrimPrefix(c.Name, "/")] = c
	}
	return byName, err
}

// machinePattern matches the names of a cluster's nodes, and of their volumes.
func machinePattern(cluster string) string { return regexp.QuoteMeta(cluster) + `(-m[0-9]+)?` }

func (ce containerEngine) containersOf(ctx context.Context, cluster string) (map[string]*container, error) {
	return ce.find(ctx, "name=^/?"+machinePattern(cluster)+"(-preload-sidecar)?$")
}

func (ce containerEngine) volumesOf(ctx context.Context, cluster string, filters ...string) ([]string, error) {
	return ce.list(ctx, append([]string{"volume", "ls", "--quiet", "--filter", "name=^" + machinePattern(cluster) + "$"}, filters...)...)
}

// identity tells one Docker engine from another. It is "" for anything else.
func (ce containerEngine) identity(ctx context.Context) string {
	if ce.program != oci.Docker {
		return ""
	}
	id, _ := ce.query(ctx, "info", "--format", "{{.ID}}")
	return id
}
