package machines

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Volumes is what can be done with nodes whose machines can be made again on their data. Each method
// can be repeated after an interruption. Find the machines again after one that changes them.
type Volumes struct{ remover }

// Capacity returns the most that a node can get.
func (c *Volumes) Capacity(ctx context.Context) (size job.Size, err error) {
	size.CPUs, size.Memory, err = c.client.Capacity(ctx)
	return size, err
}

// Limit gives a node that size, running or not. After an error, only Remake can.
func (c *Volumes) Limit(ctx context.Context, machine string, size job.Size) error {
	found := c.found[machine]
	if found == nil {
		return errors.New("its container is gone")
	}
	if size.CPUs > 0 && c.ignoresCPUs {
		if err := c.client.CheckCPULimit(ctx); err != nil {
			c.log.Warning(err.Error())
			size.CPUs = 0
		}
	}
	const nanoCPUs, megabyte = 1e9, 1 << 20
	has := job.Size{CPUs: int(found.HostConfig.NanoCpus / nanoCPUs), Memory: int(found.HostConfig.Memory / megabyte)}
	switch {
	case has == size:
		return nil
	case !c.Traits().LiveLimits || size.CPUs == 0 && has.CPUs != 0 || size.Memory == 0 && has.Memory != 0:
		return fmt.Errorf("%s can't make that change to a container that exists", c.client.Program)
	}
	return c.client.Limit(ctx, machine, size.CPUs, size.Memory)
}

// Recreate gives a node a new machine, as the profile describes it, and records it as unstarted.
// The old one, if any, is stopped and stays as a spare.
func (c *Volumes) Recreate(ctx context.Context, n config.Node, size job.Size) error {
	machine := c.Machine(n)
	if c.found[machine] != nil {
		if err := c.makeSpare(ctx, machine); err != nil {
			return err
		}
	} else if machine == c.Name {
		if err := c.checkVolumeIsOurs(ctx); err != nil {
			return err
		}
	}
	if err := c.Update(func(r *home.Record) { r.Recreating, r.Unstarted = machine, set.Union(r.Unstarted, []string{machine}) }); err != nil {
		return err
	}
	c.log.Status("Making a new container for the node " + machine)
	if err := c.jobs.Do(ctx, job.Job{Kind: job.RecreateNode, Node: &n, Size: &size, LimitCPUs: true, Label: identityLabel + "=" + c.Record.ID}, nil); err != nil {
		return err
	}
	var err error
	if c.found, err = c.list(ctx); err != nil {
		return err
	}
	if err := c.unpack(ctx, n); err != nil {
		return err
	}
	return c.Update(func(r *home.Record) { r.Recreating = "" })
}

// checkVolumeIsOurs comes before a start would overwrite the certificates in the first node's lone volume.
func (c *Volumes) checkVolumeIsOurs(ctx context.Context) error {
	if !c.HasKubernetes() {
		return nil
	}
	switch foreign, err := holdsAnotherAuthority(ctx, c.containers, true); {
	case err != nil:
		return fmt.Errorf("can't tell whose the volume %s is: %w", c.Name, err)
	case foreign:
		return fmt.Errorf("%w: the volume %s is of a cluster from another minikube home", ErrTaken, c.Name)
	}
	return nil
}

func (c *Volumes) makeSpare(ctx context.Context, machine string) error {
	if c.State(machine) == job.Running {
		if err := c.stop(ctx, machine); err != nil {
			return err
		}
	}
	if err := c.pack(ctx, machine); err != nil {
		return err
	}
	return c.client.Rename(ctx, machine, machine+spareSuffix)
}

// Unsettled reports whether a node has a spare, or a new container that is not whole.
func (c *Volumes) Unsettled() bool {
	return c.Record.Recreating != "" ||
		slices.ContainsFunc(c.Nodes, func(n config.Node) bool { return c.found[c.Machine(n)+spareSuffix] != nil })
}

// KeepRecreated drops the spares of nodes whose new machine is whole, and puts the others back.
func (c *Volumes) KeepRecreated(ctx context.Context) error {
	return c.settle(ctx, func(machine string) bool { return machine != c.Record.Recreating })
}

// RestoreSpares puts every spare back.
func (c *Volumes) RestoreSpares(ctx context.Context) error {
	return c.settle(ctx, func(machine string) bool { return machine != c.Record.Recreating && c.found[machine+spareSuffix] == nil })
}

// settle leaves each node with one container at most: its present one if that is to be kept, and
// otherwise its spare.
func (c *Volumes) settle(ctx context.Context, keep func(machine string) bool) (err error) {
	if err := c.RemoveTemporary(ctx); err != nil {
		return err
	}
	if c.found, err = c.list(ctx); err != nil {
		return err
	}
	for _, n := range c.Nodes {
		machine := c.Machine(n)
		if c.found[machine] != nil && keep(machine) {
			err = c.discard(ctx, regexp.QuoteMeta(machine)+"("+suffixes+")")
		} else {
			err = c.fallBack(ctx, machine)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Volumes) fallBack(ctx context.Context, machine string) error {
	if err := c.discard(ctx, regexp.QuoteMeta(machine)+"("+linked.SidecarSuffix+"|"+taskSuffix+")?"); err != nil {
		return err
	}
	// The record goes first: the spare must never pass for a container that is not whole.
	if err := step.If(c.Record.Recreating == machine, c.Note(func(r *home.Record) { r.Recreating = "" }))(ctx); err != nil || c.found[machine+spareSuffix] == nil {
		return err
	}
	c.log.Status("Putting the old container of the node " + machine + " back")
	return c.client.Rename(ctx, machine+spareSuffix, machine)
}
