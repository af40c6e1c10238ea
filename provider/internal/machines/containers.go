package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
)

// containers are the nodes of the docker and podman drivers. The engine's own program reaches them
// much sooner than minikube does.
type containers struct {
	*home.Profile
	client container.Client
	jobs   job.Client
	log    *oplog.Log
	found  map[string]*container.Container
}

func findContainers(ctx context.Context, client container.Client, jobs job.Client) (c *containers, err error) {
	c = &containers{Profile: jobs.Profile, client: client, jobs: jobs, log: jobs.Log}
	c.found, err = c.list(ctx)
	return c, err
}

func (c *containers) list(ctx context.Context) (map[string]*container.Container, error) {
	return c.client.Named(ctx, home.MachinePattern(c.Name)+"("+linked.SidecarSuffix+")?")
}

func (*containers) Traits() Traits                            { return Traits{Direct: true, Unlimited: true} }
func (*containers) Survey(context.Context, func() bool) error { return nil }
func (c *containers) Any() bool                               { return len(c.found) > 0 }
func (c *containers) EngineID(ctx context.Context) string     { return c.client.EngineID(ctx) }

func (c *containers) State(machine string) job.State {
	switch found := c.found[machine]; {
	case found == nil:
		return job.Missing
	case found.State.Paused:
		return job.Frozen
	case found.State.Running:
		return job.Running
	}
	return job.Stopped
}

func (c *containers) Booted(machine string) time.Time {
	if found := c.found[machine]; found != nil {
		return found.State.StartedAt
	}
	return time.Time{}
}

func (c *containers) Identity() string {
	if first := c.found[c.Name]; first != nil {
		return home.Digest(first.ID)
	}
	return c.Record.ID
}

func (c *containers) Address(ctx context.Context) (Address, error) {
	forwarded, err := container.AskLibrary(ctx, func() bool { return driver.NeedsPortForward(c.client.Program) })
	return Address{
		Forwarded: forwarded,
		// Only a container on a network of its own keeps its address.
		Movable: forwarded || c.Config.Network == "bridge",
		Of: func(nodePort int) (host, port string) {
			if host, port = nodeAddress(c.Profile, nodePort); !forwarded {
				return host, port
			}
			return oci.DaemonHost(c.client.Program), cmp.Or(c.found[c.Name].HostPort(port), port)
		},
	}, err
}

func (c *containers) CheckFree(ctx context.Context) error {
	volumes, err := c.client.Volumes(ctx, home.MachinePattern(c.Name))
	if len(volumes) > 0 {
		return fmt.Errorf("%w: minikube would use and later remove the volume %q. Choose another clusterName, or remove the volume",
			ErrTaken, volumes[0])
	}
	return err
}

func (c *containers) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	return c.client.Exec(ctx, machine, bash(script, args...)...)
}

// Feed streams to all the machines at once.
func (c *containers) Feed(ctx context.Context, machines []string, script string, write func(io.Writer) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var writers []io.Writer
	var pipes []*io.PipeWriter
	for _, machine := range machines {
		reader, writer := io.Pipe()
		writers, pipes = append(writers, writer), append(pipes, writer)
		group.Go(func() error {
			err := c.client.Feed(ctx, machine, reader, bash(script)...)
			if err == nil {
				// A runtime may stop reading before an archive's padding.
				_, err = io.Copy(io.Discard, reader)
			} else if errors.Is(err, container.ErrKilled) {
				err = fmt.Errorf("the container of the node %s has stopped, or ran out of memory: %w", machine, err)
			}
			reader.CloseWithError(err)
			return err
		})
	}
	err := write(io.MultiWriter(writers...))
	for _, pipe := range pipes {
		pipe.CloseWithError(err)
	}
	return cmp.Or(err, group.Wait())
}

func (c *containers) Watch(ctx context.Context) error {
	if err := c.client.Wait(ctx, c.Name); err != nil {
		return fmt.Errorf("lost sight of the node %s: %w", c.Name, err)
	}
	return fmt.Errorf("the container of the node %s has stopped", c.Name)
}

func (c *containers) Outage(ctx context.Context) string {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	now, err := c.list(ctx)
	if err != nil {
		return c.client.Program + " does not answer; start it and try again.\n"
	}
	for machine, found := range now {
		if c.State(machine) == job.Running && !found.State.Running {
			return "The container of the node " + machine + " has stopped.\n"
		}
	}
	return ""
}

func (c *containers) Thaw(ctx context.Context) error {
	for machine, found := range c.found {
		if found.State.Paused && c.Owns(machine) {
			if err := c.client.Unpause(ctx, machine); err != nil {
				return err
			}
			found.State.Paused = false
		}
	}
	return nil
}
