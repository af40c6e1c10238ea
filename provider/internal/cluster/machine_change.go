package cluster

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// A node whose data is a volume takes new limits, a new container or new runtime settings in place.
// The record keeps the values from before, and the machines keep the old container, until the cluster
// is usable again.

// machineChangeOf returns how the cluster takes a new value of the option, or 0 if it has no such way.
func (c *Cluster) machineChangeOf(o *options.Option) options.MachineChange {
	if c.machines.Volumes() == nil || !o.UsedBy(c.Driver) {
		return 0
	}
	return o.MachineChange
}

// stageMachineChange writes a value into the profile, and remembers the last one that worked.
func (c *Cluster) stageMachineChange(ctx context.Context, o *options.Option, values options.Values) error {
	if _, known := c.Record.Before[o.Name]; !known {
		if c.Record.Before == nil {
			c.Record.Before = map[string]options.Value{}
		}
		c.Record.Before[o.Name], _ = c.manager.stored(c, o)
	}
	value := c.manager.Library.Effective(values, o.Name)
	if o.Chosen != "" && values[o.Name] == nil { // left unset after a change that failed
		value = c.Record.Before[o.Name]
	}
	if o.MachineChange == options.NewLimits && value.String() == "max" {
		most, err := c.machines.Volumes().Capacity(ctx)
		if err != nil {
			return err
		}
		value = options.Value{strconv.Itoa(amountOf(most, o.Name))}
	}
	return c.storeMachineChange(o, value)
}

func amountOf(size job.Size, option string) int {
	if option == options.Cpus {
		return size.CPUs
	}
	return size.Memory
}

func (c *Cluster) storeMachineChange(o *options.Option, value options.Value) error {
	if o.Name == options.InsecureRegistry {
		c.Record.RetiredRegistries = union(c.Record.RetiredRegistries, c.Config.InsecureRegistry)
	}
	return c.Store(o, value)
}

// machineWork is the work on the machines that the profile's values still need.
type machineWork struct {
	c *Cluster
	// pool is the one whose nodes it is limited to, or "".
	pool string
	// limited nodes get their size, and anew holds the machines that need a new container.
	limited []config.Node
	anew    []string
	runtime bool
}

func (c *Cluster) pendingMachineWork() *machineWork {
	work := &machineWork{c: c}
	for _, name := range c.Record.Pending {
		switch c.machineChangeOf(options.Named(name)) {
		case options.NewLimits:
			work.limited = c.members()
		case options.NewContainer:
			work.anew = c.machineNames(c.Config.Nodes)
		case options.RuntimeSettings:
			work.runtime = true
		}
	}
	return work
}

// relimitsCPUs reports whether cpus is newly given or left out, on a host where minikube alone would set no limit.
func (c *Cluster) relimitsCPUs(values options.Values) bool {
	return c.machines.Traits().IgnoresCPUs && c.Record.LimitsCPUs != c.manager.Library.Gives(values, options.Cpus)
}

// sizeOfNode returns the limits that its container is to have.
func (c *Cluster) sizeOfNode(n config.Node) job.Size {
	size, limited := job.Size{CPUs: c.Config.CPUs, Memory: c.Config.Memory}, c.Record.LimitsCPUs
	if pool := c.Record.Pools[c.poolOf(n)]; pool != nil {
		size, limited = job.Size{CPUs: pool.CPUs, Memory: pool.Memory}, pool.LimitsCPUs
	}
	if !limited && c.machines.Traits().IgnoresCPUs {
		size.CPUs = 0
	}
	return size
}

// limit gives the nodes their size as they are, and notes those that need a new container for it.
func (r *machineWork) limit(ctx context.Context) error {
	c := r.c
	for _, n := range r.limited {
		machine := c.Machine(n)
		if slices.Contains(r.anew, machine) || c.stateOf(n) == job.Missing || c.stateOf(n) == job.Removed {
			continue
		}
		c.log.Status("Resizing the node " + machine)
		if err := c.machines.Volumes().Limit(ctx, machine, c.sizeOfNode(n)); err != nil {
			c.log.Notef("the node %s needs a new container: %v", machine, err)
			r.anew = append(r.anew, machine)
		}
	}
	return context.Cause(ctx)
}

// apply makes the new containers, also of nodes that have lost theirs. minikube has yet to start them.
func (r *machineWork) apply(ctx context.Context) error {
	c := r.c
	if r.runtime {
		if err := c.jobs().Do(ctx, job.Job{Kind: job.RenewRuntime}, nil); err != nil {
			return err
		}
	}
	for _, n := range c.Config.Nodes {
		lost := c.stateOf(n) == job.Removed && (r.pool == "" || r.pool == c.poolOf(n))
		if !lost && !slices.Contains(r.anew, c.Machine(n)) {
			continue
		}
		if err := c.noteHostPaths(ctx, machines.InStop); err != nil {
			return err
		}
		if err := c.machines.Volumes().Remake(ctx, n, c.sizeOfNode(n)); err != nil {
			return err
		}
		if err := c.reload(ctx); err != nil {
			return err
		}
	}
	return nil
}

// keepNewContainers drops the old ones. After an interruption, a new one that is whole may have been used.
func (c *Cluster) keepNewContainers(ctx context.Context) error {
	volumes := c.machines.Volumes()
	if volumes == nil || !volumes.Unsettled() {
		return nil
	}
	return inOrder(ctx, volumes.Keep, c.reload)
}

// endMachineChange gives up the way back.
func (c *Cluster) endMachineChange(ctx context.Context) error {
	c.Record.Before = nil
	return inOrder(ctx, local(c.saveRecord), c.keepNewContainers)
}

// undoMachineChange returns the nodes to the values from before. Those stay pending, so the next run tries again.
// Where the run has resumed an interrupted change, the old containers may be that one's.
func (c *Cluster) undoMachineChange(ctx context.Context, status string, resumed bool) error {
	c.log.Status("Putting the nodes back as they were")
	if err := c.reload(ctx); err != nil {
		return err
	}
	for name, value := range c.Record.Before {
		if err := c.storeMachineChange(options.Named(name), value); err != nil {
			return err
		}
	}
	work := c.pendingMachineWork()
	if !resumed {
		work.anew = nil
	}
	return inOrder(ctx,
		local(c.saveProfile),
		when(work.runtime || c.machines.Volumes().Unsettled(), c.stop),
		c.putContainersBack,
		work.limit,
		provided(func() bool { return len(work.anew) > 0 }, c.stop),
		work.apply,
		c.reviveAs(status),
		c.endMachineChange,
	)
}

func (c *Cluster) putContainersBack(ctx context.Context) error {
	return when(c.machines.Volumes().Unsettled(), c.machines.Volumes().PutBack, c.reload)(ctx)
}

// markStarted records that minikube has set the nodes up. Their packed files would now go stale.
func (c *Cluster) markStarted(ctx context.Context, nodes ...config.Node) error {
	for _, machine := range c.machineNames(nodes) {
		if !slices.Contains(c.Record.Unstarted, machine) && !slices.Contains(c.Record.Packed, machine) {
			continue
		}
		if err := c.machines.Volumes().Tidy(ctx, machine); err != nil {
			return err
		}
		c.Record.Unstarted, c.Record.Packed = without(c.Record.Unstarted, machine), without(c.Record.Packed, machine)
		c.Record.Reapply = c.Record.Reapply && machine != c.Name
	}
	return c.saveRecord()
}

const retireScript = `cd "$1" 2>/dev/null || exit 0; shift
for registry; do rm -f -- "$registry/hosts.toml"; rmdir -p -- "$registry" 2>/dev/null; done; true`

// retireRegistries takes containerd's leave to pull without TLS away, which minikube only ever gives.
func (c *Cluster) retireRegistries(ctx context.Context) error {
	var folders []string
	for _, registry := range without(c.Record.RetiredRegistries, c.Config.InsecureRegistry...) {
		folders = append(folders, strings.TrimPrefix(strings.TrimPrefix(registry, "http://"), "https://"))
	}
	if folders == nil {
		c.Record.RetiredRegistries = nil
		return nil
	}
	for _, n := range c.nodesIn(job.Running) {
		if _, err := c.machines.Shell(ctx, c.Machine(n), retireScript, append([]string{linked.RegistryFolder}, folders...)...); err != nil {
			return err
		}
	}
	c.Record.RetiredRegistries = nil
	return nil
}
