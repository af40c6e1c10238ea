package machines

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// containers implements Machines for the docker and podman drivers. It runs the engine's own program, which is much
// faster than going through minikube.
type containers struct {
	*home.Store
	// Name is a copy of the store's Name, which a goroutine can read while another writes to the store.
	Name        string
	ignoresCPUs bool
	client      container.Client
	// caller is nil unless this process runs in one of the engine's containers.
	caller *container.Caller
	jobs   job.Client
	log    *oplog.Log
	// found has the containers of the nodes, with their sidecars, spares and tasks, by name.
	found map[string]*container.Container
	// volumes names the nodes' volumes. They are listed only if a node has no container.
	volumes []string
	// foreignVolume is set if the first node has no container, and its volume was made from another minikube home.
	foreignVolume bool
}

// These suffixes follow a node's name in the names of its helper containers. A cluster's name has no underscore, so
// they can't collide with another cluster.
const (
	// spareSuffix marks a node's old container, which is kept until the new one works.
	spareSuffix = "_spare"
	// taskSuffix marks a temporary container that works on a node's volume.
	taskSuffix = "_task"
)

// helperSuffixes is a regular expression for those suffixes and that of minikube's own helper container.
var helperSuffixes = linked.SidecarSuffix + "|" + spareSuffix + "|" + taskSuffix

var trailingHelperSuffix = regexp.MustCompile("(" + helperSuffixes + ")$")

// NodeOf returns the name of the node that a container belongs to, be it the node's own container or a helper.
func NodeOf(name string) string { return trailingHelperSuffix.ReplaceAllString(name, "") }

// TaskOf returns the name of the temporary container that works on a node's volume. Deleting the node removes it.
func TaskOf(machine string) string { return machine + taskSuffix }

// identityLabel holds the cluster's ID on a container that has replaced the node's original one.
const identityLabel = "minikube.pulumi.com/cluster-id"

// findContainers observes the cluster's containers. It returns a usable value even with an error.
func findContainers(ctx context.Context, search Search) (*containers, error) {
	c := &containers{
		Store:       search.Jobs.Store,
		Name:        search.Jobs.Store.Name,
		ignoresCPUs: search.IgnoresCPUs,
		client:      search.Engine,
		jobs:        search.Jobs,
		log:         search.Jobs.Log,
	}
	if search.GaveUpName {
		return c, nil
	}

	if err := c.refresh(ctx); err != nil {
		return c, err
	}
	caller, err := c.client.Caller(ctx)
	if err != nil {
		return c, err
	}
	c.caller = caller

	lacksContainer := func(n config.Node) bool { return c.found[c.Machine(n)] == nil }
	if c.Config == nil || !slices.ContainsFunc(c.Nodes, lacksContainer) {
		return c, nil
	}

	volumes, err := c.client.Volumes().OfMinikube(ctx, home.MachinePattern(c.Name))
	if err != nil {
		return c, err
	}
	c.volumes = volumes

	onlyVolumeIsLeft := c.State(c.Name) == job.Removed
	if onlyVolumeIsLeft && !c.HalfBuilt() && !c.Volumes().Unsettled() {
		bounded, cancel := context.WithTimeout(ctx, container.QueryTimeout)
		defer cancel()
		// An observation must pull no image. If the check fails for lack of one, Recreate repeats it.
		const mayPull = false
		c.foreignVolume, _ = c.volumeHasForeignCA(bounded, mayPull)
	}
	return c, nil
}

// volumeHasForeignCA reports whether the first node's volume holds the CA of another minikube home.
func (c *containers) volumeHasForeignCA(ctx context.Context, mayPull bool) (bool, error) {
	inVolume, err := c.client.Run(ctx, container.Task{
		Image:   c.KicBaseImage,
		NoPull:  !mayPull,
		Volumes: []string{c.Name + ":/var:ro"},
		Command: []string{"cat", nodeCAFile},
	})
	if err != nil {
		return false, err
	}

	caFile, _, _ := c.Credentials()
	inHome, err := os.ReadFile(caFile)
	if err != nil {
		return false, err
	}
	return inVolume != strings.TrimSpace(string(inHome)), nil
}

// list asks the engine for the containers of the nodes and their helpers.
func (c *containers) list(ctx context.Context) (map[string]*container.Container, error) {
	return c.client.Named(ctx, home.MachinePattern(c.Name)+"("+helperSuffixes+")?")
}

// refresh replaces c.found with a new listing.
func (c *containers) refresh(ctx context.Context) error {
	found, err := c.list(ctx)
	c.found = found
	return err
}

func (c *containers) Traits() Traits {
	return Traits{
		Direct:      true,
		Unlimited:   true,
		IgnoresCPUs: c.ignoresCPUs,
		Local:       !oci.IsExternalDaemonHost(c.client.Program),
		// Before release 5, Podman forgets changed limits at a restart.
		LiveLimits: c.client.Program == oci.Docker,
	}
}

func (c *containers) Volumes() *Volumes                   { return &Volumes{remover{c}} }
func (c *containers) Any() bool                           { return len(c.found)+len(c.volumes) > 0 }
func (c *containers) Engine() *container.Client           { return &c.client }
func (c *containers) EngineID(ctx context.Context) string { return c.client.EngineID(ctx) }

// Survey has nothing to do, since Find has already observed the containers.
func (*containers) Survey(context.Context, func() bool) error { return nil }

func (c *containers) State(machine string) job.State {
	found := c.found[machine]
	switch {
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
	first := c.found[c.Name]
	if first == nil {
		first = c.found[c.Name+spareSuffix]
	}
	if first != nil {
		return cmp.Or(first.Config.Labels[identityLabel], home.Digest(first.ID))
	}
	if c.foreignVolume {
		return "a namesake's" // any text will do that is no cluster's ID
	}
	return c.Record.ID
}

func (c *containers) CheckFree(ctx context.Context) error {
	volumes, err := c.client.Volumes().Matching(ctx, home.MachinePattern(c.Name))
	if err != nil {
		return err
	}
	if len(volumes) > 0 {
		return fmt.Errorf("%w: minikube would use and later remove the volume %q. "+
			"Choose another clusterName, or remove the volume", ErrTaken, volumes[0])
	}
	return nil
}

// HostMounts reads the container and not the profile, which may already hold the mounts of the next container.
func (c *containers) HostMounts(machine string) []options.HostMount {
	found := c.found[machine]
	if found == nil {
		return nil
	}

	var mounts []options.HostMount
	for _, mount := range found.Mounts {
		isBind := mount.Name == "" && mount.Source != ""
		if isBind && mount.Destination != SharedClaims {
			hostPath := c.caller.OwnPath(mount.Source)
			mounts = append(mounts, options.HostMount{HostPath: hostPath, NodePath: mount.Destination})
		}
	}
	return mounts
}

func (c *containers) Joined(ctx context.Context, machine string) (bool, error) {
	output, err := c.Volumes().readVolume(ctx, machine, joinedScript)
	return output != "", err
}

func (c *containers) Thaw(ctx context.Context) error {
	for _, n := range c.Nodes {
		machine := c.Machine(n)
		if c.State(machine) != job.Frozen {
			continue
		}
		if err := c.client.Unpause(ctx, machine); err != nil {
			return err
		}
		c.found[machine].State.Paused = false
	}
	return nil
}
