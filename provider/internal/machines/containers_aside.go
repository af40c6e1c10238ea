package machines

import (
	"context"
	"regexp"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
)

// KeptVolume names the volume with a node's data while its cluster is set aside. It has none of
// minikube's labels, so that `minikube delete` passes it over.
func KeptVolume(machine, tag string) string { return machine + "_kept_" + tag }

// No engine can rename a volume, so its files move to another: by renaming their folder where the
// engine's own can be reached, and otherwise by a copy. At every moment the kept volume is whole if
// it has the mark, and the node's own is whole if it has not.
const (
	moveScript = `set -e; how=$1 own=$2 kept=$3 mark=.pulumi-minikube-kept
if [[ $how == rename ]]; then
  [[ -d ${own%/*} && -d ${kept%/*} && $(stat -c %d "${own%/*}") == $(stat -c %d "${kept%/*}") ]] || exit
  mkdir -p "$own" "$kept"
fi
`
	moveAwayScript = moveScript + `[[ ! -e $kept/$mark ]] || exit 0
find "$kept" -mindepth 1 -delete
if [[ $how == rename ]]; then
  touch "$own/$mark"; sync "$own"; mv -T "$own" "$kept"; mkdir "$own"
else
  rm -f "$own/$mark"; cp -a "$own/." "$kept/"; sync -f "$kept"; touch "$kept/$mark"
fi
sync "$kept"`
	moveBackScript = moveScript + `if [[ -e $kept/$mark ]]; then
  find "$own" -mindepth 1 -delete
  if [[ $how == rename ]]; then
    mv -T "$kept" "$own"; mkdir "$kept"
  else
    cp -a "$kept/." "$own/"; sync -f "$own"; rm "$kept/$mark"
  fi
fi
rm -f "$own/$mark"`
)

func (c *containers) move(ctx context.Context, script, machine, kept string) error {
	task := container.Task{Name: TaskOf(machine), Image: c.Config.KicBaseImage, Privileged: true}
	folder, err := c.client.VolumeFolder(ctx, kept)
	if parent, fits := strings.CutSuffix(folder, "/"+kept+"/_data"); err == nil && fits {
		renaming := task
		renaming.Folder, renaming.Command = parent, bash(script, "rename", "/folder/"+machine+"/_data", "/folder/"+kept+"/_data")
		if _, err = c.client.Run(ctx, renaming); err == nil || ctx.Err() != nil {
			return err
		}
	}
	c.log.Notef("renaming the folder of the volume %s: %v", machine, err)
	c.log.Status("Copying the data of the node " + machine)
	task.Volumes, task.Command = []string{machine + ":/own", kept + ":/kept"}, bash(script, "copy", "/own", "/kept")
	_, err = c.client.Run(ctx, task)
	return err
}

func (c *containers) SetAside(ctx context.Context, tag string) error {
	if err := c.Keep(ctx); err != nil {
		return err
	}
	for _, n := range c.Config.Nodes {
		if err := c.setNodeAside(ctx, c.Machine(n), KeptVolume(c.Machine(n), tag)); err != nil {
			return err
		}
	}
	if err := c.dismissGuests(ctx); err != nil {
		return err
	}
	return c.remove(ctx, func(string) bool { return false }, c.networks())
}

func (c *containers) setNodeAside(ctx context.Context, machine, kept string) error {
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
	if own, err := c.client.Volumes(ctx, pattern); len(own) == 0 {
		return err
	}
	c.log.Status("Moving the data of the node " + machine + " to the volume " + kept)
	if err := c.ensureVolume(ctx, kept); err != nil {
		return err
	}
	if err := c.move(ctx, moveAwayScript, machine, kept); err != nil {
		return err
	}
	return c.discardVolumes(ctx, pattern)
}

func (c *containers) ensureVolume(ctx context.Context, name string, labels ...string) error {
	if listed, err := c.client.Volumes(ctx, regexp.QuoteMeta(name)); err != nil || len(listed) > 0 {
		return err
	}
	return c.client.CreateVolume(ctx, name, labels...)
}

func (c *containers) keptPattern(tag string) string {
	return KeptVolume(home.MachinePattern(c.Name), tag)
}

func (c *containers) discardTasks(ctx context.Context) error {
	return c.discard(ctx, home.MachinePattern(c.Name)+taskSuffix)
}

func (c *containers) BringBack(ctx context.Context, tag string) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	volumes, err := c.client.Volumes(ctx, c.keptPattern(tag))
	for _, kept := range volumes {
		machine := strings.TrimSuffix(kept, KeptVolume("", tag))
		c.log.Status("Moving the data of the node " + machine + " back")
		if err := c.ensureVolume(ctx, machine, oci.CreatedByLabelKey+"=true", oci.ProfileLabelKey+"="+machine); err != nil {
			return err
		}
		if err := c.move(ctx, moveBackScript, machine, kept); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return c.discardVolumes(ctx, c.keptPattern(tag))
}

func (c *containers) EraseAside(ctx context.Context, tag string) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	return c.discardVolumes(ctx, c.keptPattern(tag))
}
