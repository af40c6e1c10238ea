package machines

import (
	"context"
	_ "embed"
	"regexp"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Aside is a cluster's data under a tag, which tells it from that of its namesakes.
type Aside struct {
	*Volumes
	tag string
}

// Aside returns it, whether it exists or not.
func (c *Volumes) Aside(tag string) Aside { return Aside{c, tag} }

// KeptVolume names the volume with a node's data while its cluster is set aside. It has none of
// minikube's labels, so that `minikube delete` passes it over.
func KeptVolume(machine, tag string) string { return machine + "_kept_" + tag }

//go:embed move.sh
var moveScript string

func (c Aside) move(ctx context.Context, way, machine, kept string) error {
	task := container.Task{Name: TaskOf(machine), Image: c.KicBaseImage, Privileged: true}
	folder, err := c.client.Volumes().Folder(ctx, kept)
	if parent, fits := strings.CutSuffix(folder, "/"+kept+"/_data"); err == nil && fits {
		renaming := task
		renaming.Folder, renaming.Command = parent, container.Bash(moveScript, way, "rename", "/folder/"+machine+"/_data", "/folder/"+kept+"/_data")
		if _, err = c.client.Run(ctx, renaming); err == nil || ctx.Err() != nil {
			return err
		}
	}
	c.log.Notef("renaming the folder of the volume %s: %v", machine, err)
	c.log.Status("Copying the data of the node " + machine)
	task.Volumes, task.Command = []string{machine + ":/own", kept + ":/kept"}, container.Bash(moveScript, way, "copy", "/own", "/kept")
	_, err = c.client.Run(ctx, task)
	return err
}

// Move frees the stopped cluster's names and network, and keeps its data.
func (c Aside) Move(ctx context.Context) error {
	if err := c.KeepRecreated(ctx); err != nil {
		return err
	}
	for _, n := range c.Nodes {
		if err := c.setNodeAside(ctx, c.Machine(n), KeptVolume(c.Machine(n), c.tag)); err != nil {
			return err
		}
	}
	if err := c.dismissGuests(ctx); err != nil {
		return err
	}
	return c.remove(ctx, func(string) bool { return false }, c.networks())
}

func (c Aside) setNodeAside(ctx context.Context, machine, kept string) error {
	pattern := regexp.QuoteMeta(machine)
	found, err := c.client.Named(ctx, pattern)
	if found[machine] != nil {
		err = c.pack(ctx, machine)
	}
	if err != nil {
		return err
	}
	if err := c.discard(ctx, pattern); err != nil {
		return err
	}
	if own, err := c.client.Volumes().Matching(ctx, pattern); len(own) == 0 {
		return err
	}
	c.log.Status("Moving the data of the node " + machine + " to the volume " + kept)
	if err := c.ensureVolume(ctx, kept); err != nil {
		return err
	}
	if err := c.move(ctx, "away", machine, kept); err != nil {
		return err
	}
	return c.discardVolumes(ctx, pattern)
}

func (c Aside) ensureVolume(ctx context.Context, name string, labels ...string) error {
	if listed, err := c.client.Volumes().Matching(ctx, regexp.QuoteMeta(name)); err != nil || len(listed) > 0 {
		return err
	}
	return c.client.Volumes().Create(ctx, name, labels...)
}

func (c Aside) keptPattern() string {
	return KeptVolume(home.MachinePattern(c.Name), c.tag)
}

// BringBack returns that data to the nodes, which are then job.Removed.
func (c Aside) BringBack(ctx context.Context) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	volumes, err := c.client.Volumes().Matching(ctx, c.keptPattern())
	for _, kept := range volumes {
		machine := strings.TrimSuffix(kept, KeptVolume("", c.tag))
		c.log.Status("Moving the data of the node " + machine + " back")
		if err := c.ensureVolume(ctx, machine, oci.CreatedByLabelKey+"=true", oci.ProfileLabelKey+"="+machine); err != nil {
			return err
		}
		if err := c.move(ctx, "back", machine, kept); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return c.discardVolumes(ctx, c.keptPattern())
}

// Discard removes that data.
func (c Aside) Discard(ctx context.Context) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	return c.discardVolumes(ctx, c.keptPattern())
}
