package machines

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Recreate gives a node a new container on its existing volume, as the profile describes it, and records the node as
// unstarted. The old container, if there is one, is stopped and stays as a spare until KeepRecreated or RestoreSpares.
func (v *Volumes) Recreate(ctx context.Context, n config.Node, size job.Size) error {
	machine := v.Machine(n)
	oldAPIPort := cmp.Or(v.fixedAPIPort(), v.Record.APIPort)
	if v.found[machine] != nil {
		if err := v.makeSpare(ctx, machine); err != nil {
			return err
		}
	} else if machine == v.Name {
		if err := v.checkVolumeIsOurs(ctx); err != nil {
			return err
		}
	}

	// While Record.Recreating names the node, its new container counts as incomplete.
	err := v.Update(func(r *home.Record) {
		r.Recreating = machine
		r.Unstarted = set.Union(r.Unstarted, []string{machine})
	})
	if err != nil {
		return err
	}

	v.log.Status("Making a new container for the node " + machine)
	recreate := job.Job{
		Kind:      job.RecreateNode,
		Node:      &n,
		Size:      &size,
		LimitCPUs: true,
		Label:     identityLabel + "=" + v.Record.ID,
	}
	if machine == v.Name {
		recreate.APIPort, err = v.nextAPIPort(ctx, oldAPIPort)
		if err != nil {
			return err
		}
	}
	if err := v.jobs.Do(ctx, recreate, nil); err != nil {
		return err
	}
	if err := v.refresh(ctx); err != nil {
		return err
	}
	if err := v.unpack(ctx, n); err != nil {
		return err
	}
	return v.Update(func(r *home.Record) { r.Recreating = "" })
}

// checkVolumeIsOurs fails if the first node's volume, which has no container, belongs to another minikube home. A start
// would overwrite the certificates in it.
func (v *Volumes) checkVolumeIsOurs(ctx context.Context) error {
	if !v.HasKubernetes() {
		return nil
	}

	const mayPull = true
	foreign, err := v.volumeHasForeignCA(ctx, mayPull)
	if err != nil {
		return fmt.Errorf("can't tell which cluster the volume %s belongs to: %w", v.Name, err)
	}
	if foreign {
		return fmt.Errorf("%w: the volume %s belongs to a cluster from another minikube home", ErrTaken, v.Name)
	}
	return nil
}

// makeSpare stops a node's container, saves the files that were added to it, and renames it to be the spare.
func (v *Volumes) makeSpare(ctx context.Context, machine string) error {
	if v.State(machine) == job.Running {
		if err := v.stopNode(ctx, machine); err != nil {
			return err
		}
	}
	if err := v.pack(ctx, machine); err != nil {
		return err
	}
	return v.client.Rename(ctx, machine, machine+spareSuffix)
}

func (v *Volumes) hasSpare(machine string) bool { return v.found[machine+spareSuffix] != nil }

// Unsettled reports whether a Recreate is yet to be kept or undone: a node has a spare, or an incomplete container.
func (v *Volumes) Unsettled() bool {
	if v.Record.Recreating != "" {
		return true
	}
	return slices.ContainsFunc(v.Nodes, func(n config.Node) bool { return v.hasSpare(v.Machine(n)) })
}

// KeepRecreated removes the spare of each node whose new container is complete. The other nodes get their spares back.
func (v *Volumes) KeepRecreated(ctx context.Context) error {
	return v.settle(ctx, func(machine string) bool { return machine != v.Record.Recreating })
}

// RestoreSpares undoes Recreate: each node that has a spare gets it back.
func (v *Volumes) RestoreSpares(ctx context.Context) error {
	return v.settle(ctx, func(machine string) bool { return machine != v.Record.Recreating && !v.hasSpare(machine) })
}

// settle leaves each node with at most one container: its current one if keepCurrent says so, and otherwise its spare.
func (v *Volumes) settle(ctx context.Context, keepCurrent func(machine string) bool) error {
	if err := v.RemoveTemporary(ctx); err != nil {
		return err
	}
	if err := v.refresh(ctx); err != nil {
		return err
	}

	for _, n := range v.Nodes {
		machine := v.Machine(n)
		var err error
		if v.found[machine] != nil && keepCurrent(machine) {
			err = v.removeContainers(ctx, regexp.QuoteMeta(machine)+"("+helperSuffixes+")")
		} else {
			err = v.revertToSpare(ctx, machine)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// revertToSpare removes a node's current container, and gives its name to the spare, if there is one.
func (v *Volumes) revertToSpare(ctx context.Context, machine string) error {
	allButSpare := regexp.QuoteMeta(machine) + "(" + linked.SidecarSuffix + "|" + taskSuffix + ")?"
	if err := v.removeContainers(ctx, allButSpare); err != nil {
		return err
	}

	// The record is cleared before the rename. Otherwise, after an interruption, the spare would be taken for the
	// incomplete container.
	if v.Record.Recreating == machine {
		if err := v.Update(func(r *home.Record) { r.Recreating = "" }); err != nil {
			return err
		}
	}

	if !v.hasSpare(machine) {
		return nil
	}
	v.log.Status("Putting the old container of the node " + machine + " back")
	return v.client.Rename(ctx, machine+spareSuffix, machine)
}
