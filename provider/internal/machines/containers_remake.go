package machines

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
)

func (c *containers) Capacity(ctx context.Context) (size job.Size, err error) {
	size.CPUs, size.Memory, err = c.client.Capacity(ctx)
	return size, err
}

func (c *containers) Limit(ctx context.Context, machine string, size job.Size) error {
	found := c.found[machine]
	if found == nil {
		return errors.New("its container is gone")
	}
	if size.CPUs > 0 && c.Traits().IgnoresCPUs {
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

func (c *containers) Remake(ctx context.Context, n config.Node, size job.Size) error {
	machine := c.Machine(n)
	if c.found[machine] != nil {
		if err := c.makeSpare(ctx, machine); err != nil {
			return err
		}
	} else if machine == c.Name {
		if err := c.checkVolumeIsOurs(ctx); err != nil {
			return err
		}
		c.Record.Reapply = true
	}
	c.Record.Remaking = machine
	if !slices.Contains(c.Record.Unstarted, machine) {
		c.Record.Unstarted = append(c.Record.Unstarted, machine)
	}
	if err := c.SaveRecord(); err != nil {
		return err
	}
	c.log.Status("Making a new container for the node " + machine)
	if err := c.jobs.Do(ctx, job.Job{Kind: job.RemakeNode, Node: &n, Size: &size, LimitCPUs: true, Label: identityLabel + "=" + c.Record.ID}, nil); err != nil {
		return err
	}
	var err error
	if c.found, err = c.list(ctx); err != nil {
		return err
	}
	if err := c.unpack(ctx, n); err != nil {
		return err
	}
	c.Record.Remaking = ""
	return c.SaveRecord()
}

// checkVolumeIsOurs comes before a start would overwrite the certificates in the first node's lone volume.
func (c *containers) checkVolumeIsOurs(ctx context.Context) error {
	if !c.HasKubernetes() || slices.Contains(c.Record.Packed, c.Name) {
		return nil
	}
	switch foreign, err := c.holdsAnotherAuthority(ctx, true); {
	case err != nil:
		return fmt.Errorf("can't tell whose the volume %s is: %w", c.Name, err)
	case foreign:
		return fmt.Errorf("%w: the volume %s is of a cluster from another minikube home", ErrTaken, c.Name)
	}
	return nil
}

func (c *containers) makeSpare(ctx context.Context, machine string) error {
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

func (c *containers) Unsettled() bool {
	return c.Record.Packing != "" || c.Record.Remaking != "" ||
		slices.ContainsFunc(c.Config.Nodes, func(n config.Node) bool { return c.found[c.Machine(n)+spareSuffix] != nil })
}

func (c *containers) Keep(ctx context.Context) error {
	return c.settle(ctx, func(machine string) bool { return machine != c.Record.Remaking })
}

func (c *containers) PutBack(ctx context.Context) error {
	return c.settle(ctx, func(machine string) bool { return machine != c.Record.Remaking && c.found[machine+spareSuffix] == nil })
}

// settle leaves each node with one container at most: its present one if that is to be kept, and
// otherwise its spare.
func (c *containers) settle(ctx context.Context, keep func(machine string) bool) (err error) {
	if err := c.dropPackingImages(ctx); err != nil {
		return err
	}
	if c.found, err = c.list(ctx); err != nil {
		return err
	}
	for _, n := range c.Config.Nodes {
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
	if c.Record.Packing != "" { // its archive may be there, and goes at the next start
		c.Record.Packing, c.Record.Packed = "", append(c.Record.Packed, c.Record.Packing)
	}
	return c.SaveRecord()
}

func (c *containers) fallBack(ctx context.Context, machine string) error {
	if err := c.discard(ctx, regexp.QuoteMeta(machine)+"("+linked.SidecarSuffix+"|"+taskSuffix+")?"); err != nil {
		return err
	}
	// The record goes first: the spare must never pass for a container that is not whole.
	if c.Record.Remaking == machine {
		c.Record.Remaking = ""
	}
	if err := c.SaveRecord(); err != nil || c.found[machine+spareSuffix] == nil {
		return err
	}
	c.log.Status("Putting the old container of the node " + machine + " back")
	return c.client.Rename(ctx, machine+spareSuffix, machine)
}
