package machines

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Aside sets a cluster's data aside in volumes with other names, so that a replacement can use the cluster's name. It
// can later bring the data back, or discard it.
type Aside struct {
	*Volumes
	// tag is part of those volumes' names. It tells apart clusters that had the same name.
	tag string
}

// Aside returns the operations on the data that is, or will be, set aside under a tag.
func (v *Volumes) Aside(tag string) Aside { return Aside{v, tag} }

// KeptVolume returns the name of the volume that keeps a node's data while its cluster is set aside. That volume has
// none of minikube's labels, so `minikube delete` leaves it alone.
func KeptVolume(machine, tag string) string { return machine + "_kept_" + tag }

// keptPattern returns a regular expression for the kept volumes of all the nodes.
func (a Aside) keptPattern() string { return KeptVolume(home.MachinePattern(a.Name), a.tag) }

// Move sets the data of a stopped cluster aside, and removes its containers, its own volumes and its network.
func (a Aside) Move(ctx context.Context) error {
	if err := a.KeepRecreated(ctx); err != nil {
		return err
	}
	for _, n := range a.Nodes {
		if err := a.setNodeAside(ctx, a.Machine(n)); err != nil {
			return err
		}
	}

	if err := a.clearNetworks(ctx); err != nil {
		return err
	}
	noNode := func(string) bool { return false }
	return a.removeNodes(ctx, noNode, a.networkNames())
}

func (a Aside) setNodeAside(ctx context.Context, machine string) error {
	pattern := regexp.QuoteMeta(machine)
	found, err := a.client.Named(ctx, pattern)
	if err != nil {
		return err
	}
	if found[machine] != nil {
		if err := a.pack(ctx, machine); err != nil {
			return err
		}
	}
	if err := a.removeContainers(ctx, pattern); err != nil {
		return err
	}

	ownVolumes, err := a.client.Volumes().Matching(ctx, pattern)
	if err != nil {
		return err
	}
	if len(ownVolumes) == 0 {
		return nil
	}

	kept := KeptVolume(machine, a.tag)
	a.log.Status("Moving the data of the node " + machine + " to the volume " + kept)
	if err := a.ensureVolume(ctx, kept); err != nil {
		return err
	}
	if err := a.moveData(ctx, moveAway, machine, kept); err != nil {
		return err
	}
	return a.removeVolumes(ctx, pattern)
}

// BringBack moves the data back to the nodes' own volumes. The nodes have no containers yet, and so are job.Removed.
func (a Aside) BringBack(ctx context.Context) error {
	if err := a.removeTasks(ctx); err != nil {
		return err
	}
	keptVolumes, err := a.client.Volumes().Matching(ctx, a.keptPattern())
	if err != nil {
		return err
	}

	for _, kept := range keptVolumes {
		machine := strings.TrimSuffix(kept, KeptVolume("", a.tag))
		a.log.Status("Moving the data of the node " + machine + " back")
		minikubeLabels := []string{oci.CreatedByLabelKey + "=true", oci.ProfileLabelKey + "=" + machine}
		if err := a.ensureVolume(ctx, machine, minikubeLabels...); err != nil {
			return err
		}
		if err := a.moveData(ctx, moveBack, machine, kept); err != nil {
			return err
		}
	}
	return a.removeVolumes(ctx, a.keptPattern())
}

// Discard erases the data that was set aside.
func (a Aside) Discard(ctx context.Context) error {
	if err := a.removeTasks(ctx); err != nil {
		return err
	}
	return a.removeVolumes(ctx, a.keptPattern())
}

// ensureVolume creates a volume, unless it exists.
func (a Aside) ensureVolume(ctx context.Context, name string, labels ...string) error {
	existing, err := a.client.Volumes().Matching(ctx, regexp.QuoteMeta(name))
	if err != nil {
		return err
	}
	if len(existing) > 0 {
		return nil
	}
	return a.client.Volumes().Create(ctx, name, labels...)
}

//go:embed move.sh
var moveScript string

// The directions that move.sh takes.
const (
	moveAway = "away" // from the node's own volume to the kept one
	moveBack = "back"
)

// moveData moves the files between a node's own volume and its kept one. It tries a rename, and falls back to a copy.
func (a Aside) moveData(ctx context.Context, direction, machine, kept string) error {
	err := a.moveByRename(ctx, direction, machine, kept)
	if err == nil || ctx.Err() != nil {
		return err
	}
	a.log.Notef("renaming the folder of the volume %s: %v", machine, err)

	a.log.Status("Copying the data of the node " + machine)
	_, err = a.client.Run(ctx, container.Task{
		Name:       TaskOf(machine),
		Image:      a.KicBaseImage,
		Privileged: true,
		Volumes:    []string{machine + ":/own", kept + ":/kept"},
		Command:    container.Bash(moveScript, direction, "copy", "/own", "/kept"),
	})
	return err
}

// moveByRename mounts the engine's folder of all volumes in a task, and renames the data's folder there.
func (a Aside) moveByRename(ctx context.Context, direction, machine, kept string) error {
	keptFolder, err := a.client.Volumes().Folder(ctx, kept)
	if err != nil {
		return err
	}
	allVolumes, isUsualLayout := strings.CutSuffix(keptFolder, "/"+kept+"/_data")
	if !isUsualLayout {
		return fmt.Errorf("the engine keeps the volume %s in the unexpected folder %s", kept, keptFolder)
	}

	ownData := "/folder/" + machine + "/_data"
	keptData := "/folder/" + kept + "/_data"
	_, err = a.client.Run(ctx, container.Task{
		Name:       TaskOf(machine),
		Image:      a.KicBaseImage,
		Privileged: true,
		Folder:     allVolumes,
		Command:    container.Bash(moveScript, direction, "rename", ownData, keptData),
	})
	return err
}
