package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// containers are the nodes of the docker and podman drivers. The engine's own program reaches them
// much sooner than minikube does.
type containers struct {
	*home.Store
	// Name can be read beside a write to the store.
	Name        string
	ignoresCPUs bool
	client      container.Client
	jobs        job.Client
	log         *oplog.Log
	found       map[string]*container.Container
	// volumes is listed only when a node lacks its container.
	volumes []string
	// namesake is set when the first node's lone volume was made in another home.
	namesake bool
}

// What follows a node's name in that of another container of ours. No cluster's name has an underscore.
const (
	spareSuffix = "_spare"
	taskSuffix  = "_task"
)

var suffixes = linked.SidecarSuffix + "|" + spareSuffix + "|" + taskSuffix

var anySuffix = regexp.MustCompile("(" + suffixes + ")$")

// NodeOf returns the node that a container of ours or of minikube's belongs to.
func NodeOf(name string) string { return anySuffix.ReplaceAllString(name, "") }

// TaskOf names the container that works on a node's volume. A delete of the node removes it.
func TaskOf(machine string) string { return machine + taskSuffix }

// identityLabel is on a container that took another's place, and holds the cluster's ID.
const identityLabel = "minikube.pulumi.com/cluster-id"

func findContainers(ctx context.Context, site Site) (c *containers, err error) {
	c = &containers{Store: site.Jobs.Store, Name: site.Jobs.Store.Name, ignoresCPUs: site.IgnoresCPUs, client: site.Engine, jobs: site.Jobs, log: site.Jobs.Log}
	if site.GaveUpName {
		return c, nil
	}
	c.found, err = c.list(ctx)
	if err != nil || c.Config == nil || !slices.ContainsFunc(c.Nodes, func(n config.Node) bool { return c.found[c.Machine(n)] == nil }) {
		return c, err
	}
	c.volumes, err = c.client.Volumes().OfMinikube(ctx, home.MachinePattern(c.Name))
	if c.State(c.Name) == job.Removed && !c.HalfBuilt() && !c.Volumes().Unsettled() {
		bounded, cancel := context.WithTimeout(ctx, container.QueryTimeout)
		defer cancel()
		// Looking pulls no image. Where that leaves it open, Remake asks again.
		c.namesake, _ = holdsAnotherAuthority(bounded, c, false)
	}
	return c, err
}

// holdsAnotherAuthority reports whether the first node's volume is from another home.
func holdsAnotherAuthority(ctx context.Context, c *containers, mayPull bool) (bool, error) {
	theirs, err := c.client.Run(ctx, container.Task{
		Image: c.KicBaseImage, Local: !mayPull, Volumes: []string{c.Name + ":/var:ro"}, Command: []string{"cat", nodeAuthority},
	})
	ca, _, _ := c.Credentials()
	ours, readErr := os.ReadFile(ca)
	err = cmp.Or(err, readErr)
	return err == nil && theirs != strings.TrimSpace(string(ours)), err
}

func (c *containers) list(ctx context.Context) (map[string]*container.Container, error) {
	return c.client.Named(ctx, home.MachinePattern(c.Name)+"("+suffixes+")?")
}

func (c *containers) Traits() Traits {
	return Traits{
		Direct: true, Unlimited: true, IgnoresCPUs: c.ignoresCPUs, Local: !oci.IsExternalDaemonHost(c.client.Program),
		LiveLimits: c.client.Program == oci.Docker, // before release 5, Podman forgets them at a restart
	}
}

func (c *containers) Volumes() *Volumes                       { return &Volumes{remover{c}} }
func (*containers) Survey(context.Context, func() bool) error { return nil }
func (c *containers) Any() bool                               { return len(c.found)+len(c.volumes) > 0 }
func (c *containers) EngineID(ctx context.Context) string     { return c.client.EngineID(ctx) }

func (c *containers) State(machine string) job.State {
	switch found := c.found[machine]; {
	case found == nil && slices.Contains(c.volumes, machine):
		return job.Removed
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
	if first := cmp.Or(c.found[c.Name], c.found[c.Name+spareSuffix]); first != nil {
		return cmp.Or(first.Config.Labels[identityLabel], home.Digest(first.ID))
	}
	if c.namesake {
		return "a namesake's"
	}
	return c.Record.ID
}

func (c *containers) Address(ctx context.Context) (Address, error) {
	forwarded, err := container.AskLibrary(ctx, func() bool { return driver.NeedsPortForward(c.client.Program) })
	return Address{
		Forwarded: forwarded,
		// Only a container on a network of its own keeps its address, and that network may have gone with it.
		Movable: forwarded || c.Config.Network == "bridge" || c.found[c.Name] == nil,
		Of: func(nodePort int) (host, port string) {
			if host, port = nodeAddress(c.Profile, nodePort); !forwarded {
				return host, port
			}
			if first := c.found[c.Name]; first != nil {
				port = cmp.Or(first.HostPort(port), port)
			}
			return oci.DaemonHost(c.client.Program), port
		},
	}, err
}

func (c *containers) CheckFree(ctx context.Context) error {
	volumes, err := c.client.Volumes().Matching(ctx, home.MachinePattern(c.Name))
	if len(volumes) > 0 {
		return fmt.Errorf("%w: minikube would use and later remove the volume %q. Choose another clusterName, or remove the volume",
			ErrTaken, volumes[0])
	}
	return err
}

func (c *containers) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	return c.client.Exec(ctx, machine, container.Bash(script, args...)...)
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
			err := c.client.Feed(ctx, machine, reader, container.Bash(script)...)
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

func (c *containers) Joined(ctx context.Context, machine string) (bool, error) {
	said, err := c.Volumes().lookInto(ctx, machine, joinedScript)
	return said != "", err
}

func (c *containers) Watch(ctx context.Context) error {
	if err := c.client.Wait(ctx, c.Name); err != nil {
		return fmt.Errorf("lost sight of the node %s: %w", c.Name, err)
	}
	return fmt.Errorf("the container of the node %s has stopped", c.Name)
}

// Outage looks more than once, since a command on a dying node fails before the engine lists the node as stopped.
func (c *containers) Outage(ctx context.Context, failure error) (outage string) {
	looks := 2
	if errors.Is(failure, container.ErrKilled) {
		looks = 12 // `docker stop` gives the node ten seconds to shut down
	}
	_ = wait.ExponentialBackoff(wait.Backoff{Duration: time.Second, Steps: looks}, func() (bool, error) {
		outage = outageOf(ctx, c)
		return outage != "", nil
	})
	return outage
}

// HostMounts asks the container, since the profile may already hold the mounts of the next one.
func (c *containers) HostMounts(machine string) (mounts []options.HostMount) {
	found := c.found[machine]
	if found == nil {
		return nil
	}
	for _, mount := range found.Mounts {
		isBind := mount.Name == "" && mount.Source != ""
		if isBind && mount.Destination != SharedClaims {
			mounts = append(mounts, options.HostMount{HostPath: mount.Source, NodePath: mount.Destination})
		}
	}
	return mounts
}

func outageOf(ctx context.Context, c *containers) string {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	now, err := c.list(ctx)
	if err != nil {
		return c.client.Program + " does not answer; start it and try again.\n"
	}
	for machine, found := range now {
		ran := c.State(machine) == job.Running || found.State.StartedAt.After(c.Booted(machine))
		if c.Owns(machine) && ran && !found.State.Running {
			return "The container of the node " + machine + " has stopped.\n"
		}
	}
	return ""
}

func (c *containers) Thaw(ctx context.Context) error {
	for _, n := range c.Nodes {
		if machine := c.Machine(n); c.State(machine) == job.Frozen {
			if err := c.client.Unpause(ctx, machine); err != nil {
				return err
			}
			c.found[machine].State.Paused = false
		}
	}
	return nil
}
