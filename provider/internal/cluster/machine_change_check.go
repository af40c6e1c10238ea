package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"syscall"

	"github.com/docker/go-connections/nat"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func (c *Cluster) checkMachineChange(ctx context.Context, plan *Plan, next *options.Parsed) error {
	var refusals []error
	for _, name := range slices.Sorted(maps.Keys(plan.Changes)) {
		if value := next.Values[name]; value != nil && c.machineChangeOf(options.Named(name)) != 0 {
			if err := c.checkValue(ctx, name, value); err != nil {
				refusals = append(refusals, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	return errors.Join(refusals...)
}

// CheckNew refuses, before anything is made, the values that a change in place would refuse.
func (m *Manager) CheckNew(ctx context.Context, lineage Lineage, next *options.Parsed) error {
	ref := m.refFor(next.Values)
	c := &Cluster{Profile: &home.Profile{Home: m.Home, Name: ref.Name, Record: &home.Record{}}, Driver: ref.Driver, visit: visit{manager: m, log: oplog.Discard()}}
	plan := &Plan{Changes: map[string]options.Change{}}
	for _, name := range []string{options.Cpus, options.ListenAddress, options.Memory, options.MountString, options.Ports} {
		if waived := next.Values[options.Force].Bool() && name == options.Memory; next.Values[name] != nil && !waived {
			plan.Changes[name] = options.Live
		}
	}
	if len(plan.Changes) == 0 || next.Unknown[options.Driver] || next.Values[options.DryRun].Bool() || next.Values[options.DownloadOnly].Bool() {
		return nil
	}
	var err error
	if c.machines, err = m.world.findMachines(ctx, machines.Site{Driver: ref.Driver, Away: true, Jobs: c.jobs()}); err != nil || c.machines.Volumes() == nil {
		return err
	}
	if _, err := c.machines.Volumes().Capacity(ctx); err != nil {
		return nil //nolint:nilerr // minikube then chooses another driver, or says what is wrong with this one
	}
	// A predecessor gives its ports up first.
	c.Driver, c.Config = cmp.Or(c.Driver, oci.Docker), &config.ClusterConfig{}
	for _, link := range []home.Link{{Home: lineage.Home, Name: lineage.Predecessor.Name}, {Name: ref.Name}} {
		if checkName(link.Name) != nil {
			continue
		}
		if p, err := m.at(link.Home).Home.Load(link.Name); err == nil && p.Config != nil {
			c.Config.ExposedPorts = slices.Concat(c.Config.ExposedPorts, p.Config.ExposedPorts, p.Record.Before[options.Ports])
		}
	}
	return c.checkMachineChange(ctx, plan, next)
}

func (c *Cluster) checkValue(ctx context.Context, name string, value options.Value) error {
	switch local := c.machines.Traits().Local; {
	case name == options.Cpus || name == options.Memory:
		return c.checkAmount(ctx, name, value)
	case name == options.Ports:
		if limits := options.SingleNodeLimits(func(other string) options.Value { return options.Values{name: value}[other] }); len(limits) > 0 && len(c.Config.Nodes) > 1 {
			return errors.New(limits[0].Reason)
		}
		if local {
			return c.checkPorts(value)
		}
	case name == options.ListenAddress && local:
		if errors.Is(container.TryPort("tcp", value.String(), "0"), syscall.EADDRNOTAVAIL) {
			return fmt.Errorf("this host does not have the address %s; give one of its own, or 0.0.0.0", value)
		}
	case name == options.MountString && local:
		if mount, err := oci.ParseMountString(value.String()); err == nil && !home.Exists(mount.HostPath) {
			return fmt.Errorf("the folder %s does not exist; make it first", mount.HostPath)
		}
	}
	return nil
}

func (c *Cluster) checkAmount(ctx context.Context, name string, value options.Value) error {
	most, err := c.machines.Volumes().Capacity(ctx)
	if limit := amountOf(most, name); err == nil && value.Int() > limit {
		return fmt.Errorf(`%d is more than the %d that %s has; give less, or "max"`, value.Int(), limit, c.Driver)
	}
	return err
}

// checkPorts tries each fixed port of the host that the cluster can't be holding itself.
func (c *Cluster) checkPorts(specs []string) error {
	ours := hostPorts(slices.Concat(c.Config.ExposedPorts, c.Record.Before[options.Ports]))
	for port, address := range hostPorts(specs) {
		if _, held := ours[port]; held {
			continue
		}
		if err := container.TryPort(port.Proto(), address, port.Port()); errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("the host's port %s is in use; free it, or choose another", port)
		} else if errors.Is(err, syscall.EADDRNOTAVAIL) {
			return fmt.Errorf("this host does not have the address %s; give one of its own", address)
		}
	}
	return nil
}

// hostPorts returns the address of each single host port that the specs name.
func hostPorts(specs []string) map[nat.Port]string {
	ports := map[nat.Port]string{}
	for _, spec := range specs {
		mappings, _ := nat.ParsePortSpec(spec) // Check has refused what does not parse
		for _, mapping := range mappings {
			if _, err := strconv.Atoi(mapping.Binding.HostPort); err == nil {
				ports[nat.Port(mapping.Binding.HostPort+"/"+mapping.Port.Proto())] = mapping.Binding.HostIP
			}
		}
	}
	return ports
}

// CheckPoolSize refuses a new size that is more than the host has.
func (c *Cluster) CheckPoolSize(ctx context.Context, pool Pool) error {
	cpus, memory := c.Resized(pool)
	plan := &Plan{Changes: map[string]options.Change{}}
	for name, changed := range map[string]bool{options.Cpus: cpus, options.Memory: memory} {
		if changed {
			plan.Changes[name] = options.Live
		}
	}
	return c.checkMachineChange(ctx, plan, &options.Parsed{Values: options.Values{options.Cpus: pool.CPUs, options.Memory: pool.Memory}})
}

// checkLostControlPlanes fails for an HA cluster that has lost a control plane's manifests with its
// container. minikube writes them again only for a cluster with one.
func (c *Cluster) checkLostControlPlanes() error {
	for _, n := range c.nodesIn(job.Removed) {
		if machine := c.Machine(n); n.ControlPlane && c.IsHA() && !slices.Contains(c.Record.Packed, machine) {
			return fmt.Errorf("the container of the control plane node %s is gone, and with ha it can't be made again. "+
				"Its data is in the volume %[1]s; save what you need, and use `pulumi up --replace`", machine)
		}
	}
	return nil
}
