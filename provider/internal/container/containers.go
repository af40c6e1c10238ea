package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Container is what the engine says of one.
type Container struct {
	ID   string `json:"Id"`
	Name string
	// Path is the program that it runs.
	Path  string
	State struct {
		Running, Paused bool
		StartedAt       time.Time
	}
	Config          struct{ Labels map[string]string }
	NetworkSettings struct {
		Ports map[string][]struct{ HostPort string }
	}
}

// MadeByMinikube reports whether it has minikube's label.
func (c *Container) MadeByMinikube() bool { return c.Config.Labels[oci.CreatedByLabelKey] == "true" }

// HostPort returns where a TCP port is published, or "".
func (c *Container) HostPort(port string) string {
	// The user's own `ports` may publish it too, and Docker lists the two in any order.
	var published []string
	for _, binding := range c.NetworkSettings.Ports[port+"/tcp"] {
		published = append(published, binding.HostPort)
	}
	if published == nil {
		return ""
	}
	return slices.Min(published)
}

// Named returns the containers whose whole name matches a regular expression, by name.
func (c Client) Named(ctx context.Context, pattern string) (map[string]*Container, error) {
	return c.find(ctx, "name=^/?"+pattern+"$")
}

// Mounting returns the containers that use a volume, by name.
func (c Client) Mounting(ctx context.Context, volume string) (map[string]*Container, error) {
	return c.find(ctx, "volume="+volume)
}

func (c Client) find(ctx context.Context, filter string) (found map[string]*Container, err error) {
	// A container can vanish between the two questions.
	_ = wait.ExponentialBackoff(wait.Backoff{Steps: 3}, func() (bool, error) {
		var ids []string
		if ids, err = c.list(ctx, "ps", "--all", "--quiet", "--no-trunc", "--filter", filter); err != nil || len(ids) == 0 {
			return true, nil
		}
		found, err = c.inspect(ctx, ids)
		return !errors.As(err, new(*exec.ExitError)), nil
	})
	return found, err
}

func (c Client) inspect(ctx context.Context, ids []string) (map[string]*Container, error) {
	output, err := c.query(ctx, append([]string{"container", "inspect"}, ids...)...)
	if err != nil {
		return nil, err
	}
	var containers []*Container
	err = json.Unmarshal([]byte(output), &containers)
	byName := map[string]*Container{}
	for _, found := range containers {
		byName[strings.TrimPrefix(found.Name, "/")] = found
	}
	return byName, err
}

// Exec runs a command in a container, and returns its output.
func (c Client) Exec(ctx context.Context, name string, command ...string) (string, error) {
	return c.run(ctx, append([]string{"exec", name}, command...)...)
}

// ErrKilled says that a command in a container got SIGKILL.
var ErrKilled = errors.New("killed")

// Feed runs a command in a container with that standard input.
func (c Client) Feed(ctx context.Context, name string, input io.Reader, command ...string) error {
	const exitKilled = 137
	err := c.stream(ctx, input, io.Discard, append([]string{"exec", "--interactive", name}, command...)...)
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == exitKilled {
		return fmt.Errorf("%w: %w", ErrKilled, err)
	}
	return err
}

// Task is a program to run in a container of its own, with no network.
type Task struct {
	Image string
	// Volumes are written as SOURCE:TARGET[:OPTIONS].
	Volumes []string
	Command []string
}

// Run runs a task, and removes its container.
func (c Client) Run(ctx context.Context, task Task) (string, error) {
	args := []string{"run", "--rm", "--network", "none", "--entrypoint", task.Command[0]}
	for _, volume := range task.Volumes {
		args = append(args, "--volume", volume)
	}
	return c.run(ctx, slices.Concat(args, []string{task.Image}, task.Command[1:])...)
}

// Wait returns when a container has stopped.
func (c Client) Wait(ctx context.Context, name string) error {
	_, err := c.run(ctx, "wait", name)
	return err
}

// Unpause thaws a container.
func (c Client) Unpause(ctx context.Context, name string) error {
	_, err := c.query(ctx, "unpause", name)
	return err
}

// Stop asks a container to end, and kills it after that many seconds.
func (c Client) Stop(ctx context.Context, name string, grace int) error {
	_, err := c.run(ctx, "stop", "-t", strconv.Itoa(grace), name)
	return err
}
