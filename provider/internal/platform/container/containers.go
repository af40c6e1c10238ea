package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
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
	// Image is its image's ID.
	Image string
	// Path is the program that it runs.
	Path  string
	State struct {
		Running, Paused, Restarting bool
		StartedAt                   time.Time
	}
	Config struct {
		// Image is the name that it was made from.
		Image  string
		Env    []string
		Labels map[string]string
	}
	HostConfig struct {
		Memory, NanoCpus int64
		// PortBindings are those that were asked for, also while it is stopped.
		PortBindings map[string][]PortBinding
		// GPUs are among the first or the second.
		Devices, DeviceRequests []struct{}
	}
	Mounts          []Mount
	NetworkSettings struct {
		Ports    map[string][]PortBinding
		Networks map[string]Endpoint
	}
}

// Mount is a volume in a container, or a folder of the host, which has no Name.
type Mount struct{ Name, Source, Destination string }

// PortBinding is where on the host a port is published.
type PortBinding struct{ HostIP, HostPort string }

// CPUs returns its limit, or 0.
func (c *Container) CPUs() int { return int(c.HostConfig.NanoCpus / 1e9) }

// Megabytes returns the limit of its memory, or 0.
func (c *Container) Megabytes() int { return int(c.HostConfig.Memory >> 20) }

// Runs reports whether its program is at work: not stopped, paused or between two starts.
func (c *Container) Runs() bool { return c.State.Running && !c.State.Paused && !c.State.Restarting }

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
	found, err := find(ctx, c, "name=^/?"+pattern+"$")
	fits := whole(pattern)
	maps.DeleteFunc(found, func(name string, _ *Container) bool { return !fits.MatchString(name) })
	return found, err
}

// Labelled returns the containers whose label has that value, by name.
func (c Client) Labelled(ctx context.Context, label, value string) (map[string]*Container, error) {
	found, err := find(ctx, c, "label="+label+"="+value)
	maps.DeleteFunc(found, func(_ string, one *Container) bool { return one.Config.Labels[label] != value })
	return found, err
}

// untilSteady repeats a listing with its inspection, since what was listed can vanish between the two.
func untilSteady(look func() error) (err error) {
	_ = wait.ExponentialBackoff(wait.Backoff{Steps: 3}, func() (bool, error) {
		err = look()
		return !errors.As(err, new(*exec.ExitError)), nil
	})
	return err
}

func find(ctx context.Context, c Client, filter string) (map[string]*Container, error) {
	var listed []*Container
	err := untilSteady(func() error {
		listed = nil
		ids, err := c.list(ctx, "ps", "--all", "--quiet", "--no-trunc", "--filter", filter)
		if err != nil || len(ids) == 0 {
			return err
		}
		output, err := c.query(ctx, append([]string{"container", "inspect"}, ids...)...)
		return cmp.Or(err, json.Unmarshal([]byte(output), &listed))
	})
	byName := map[string]*Container{}
	for _, found := range listed {
		byName[strings.TrimPrefix(found.Name, "/")] = found
	}
	return byName, err
}

// Exec runs a command in a container, and returns its output.
func (c Client) Exec(ctx context.Context, name string, command ...string) (string, error) {
	return c.run(ctx, append([]string{"exec", name}, command...)...)
}

// Feed runs a command in a container with that standard input.
func (c Client) Feed(ctx context.Context, name string, input io.Reader, command ...string) error {
	return c.Pipe(ctx, name, input, io.Discard, command...)
}

// Pipe runs a command in a container between a reader and a writer.
func (c Client) Pipe(ctx context.Context, name string, input io.Reader, output io.Writer, command ...string) error {
	return stream(ctx, c, input, output, append([]string{"exec", "--interactive", name}, command...)...)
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

// Rename gives a container another name.
func (c Client) Rename(ctx context.Context, name, to string) error {
	_, err := c.query(ctx, "rename", name, to)
	return err
}

// Limit sets a container's CPUs and megabytes, with no swap. 0 leaves a limit as it is.
func (c Client) Limit(ctx context.Context, name string, cpus, megabytes int) error {
	args := []string{"update"}
	if cpus > 0 {
		args = append(args, fmt.Sprintf("--cpus=%d", cpus))
	}
	if megabytes > 0 {
		args = append(args, fmt.Sprintf("--memory=%dmb", megabytes), fmt.Sprintf("--memory-swap=%dmb", megabytes))
	}
	_, err := c.query(ctx, append(args, name)...)
	return err
}
