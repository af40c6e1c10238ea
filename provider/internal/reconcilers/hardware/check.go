package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"syscall"

	"github.com/docker/go-connections/nat"
	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// PlanBuild refuses, before anything is made, the values that a change in place would refuse.
func (r Cluster) PlanBuild(ctx context.Context, c *observe.Cluster) (plan []reconcile.Change) {
	s := r.Spec
	for _, name := range []string{options.Cpus, options.ListenAddress, options.Memory, options.MountString, options.Ports} {
		if waived := s.Values[options.Force].Bool() && name == options.Memory; !waived && !s.IsUnknown(options.Driver) {
			plan = append(plan, reconcile.Change{Input: name, Check: step.When(func() bool {
				// Without an engine, minikube chooses another driver, or says what is wrong with this one.
				return s.Values[name] != nil && c.Machines.Volumes() != nil && hasEngine(ctx, c)
			}, checkValue(c, name, s.Values[name], s.Old[options.Ports]))})
		}
	}
	if s.Values[options.Network] != nil && !s.IsUnknown(options.Driver, options.StaticIp, options.Subnet) {
		plan = append(plan, reconcile.Change{Input: options.Network, Check: func(ctx context.Context) error {
			if c.Machines.Volumes() == nil || !hasEngine(ctx, c) {
				return nil
			}
			return ipam.PreviewNetwork(ctx, c, s.Values)
		}})
	}
	return plan
}

func hasEngine(ctx context.Context, c *observe.Cluster) bool {
	_, err := c.Machines.Volumes().Capacity(ctx)
	return err == nil
}

func capacity(ctx context.Context, c *observe.Cluster, option string) (int, error) {
	most, err := c.Machines.Volumes().Capacity(ctx)
	if option == options.Cpus {
		return most.CPUs, err
	}
	return most.Memory, err
}

// checkValue tries a value on this host. held are the ports that the cluster, or its predecessor, may have now.
func checkValue(c *observe.Cluster, name string, value, held options.Value) step.Step {
	return step.If(value != nil && options.Named(name).UsedBy(cmp.Or(c.Driver, oci.Docker)), func(ctx context.Context) error {
		if err := problemOf(ctx, c, name, value, held); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
}

func problemOf(ctx context.Context, c *observe.Cluster, name string, value, held options.Value) error {
	switch local := c.Machines.Traits().Local; {
	case name == options.Cpus || name == options.Memory:
		return checkLimit(ctx, c, name, value.Int())
	case name == options.Ports:
		limits := rules.SingleNodeLimits(func(other string) options.Value { return options.Values{name: value}[other] })
		if len(limits) > 0 && c.Config != nil && len(c.Nodes) > 1 {
			return errors.New(limits[0].Reason)
		} else if local {
			return checkPorts(value, held)
		}
	case name == options.ListenAddress && !local && value.String() == oci.DefaultBindIPV4:
		return errors.New("with a remote engine, minikube would listen on every address instead; " +
			"give another address of the engine's host, or remove listenAddress")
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

// checkLimit fails when the engine can't limit a container to that many CPUs or megabytes. 0 asks for no limit.
func checkLimit(ctx context.Context, c *observe.Cluster, name string, amount int) error {
	most, err := capacity(ctx, c, name)
	engine := c.Machines.Engine()
	switch {
	case err != nil || amount == 0:
		return err
	case amount > most:
		return fmt.Errorf(`%d is more than the %d that %s has; give less, or "max"`, amount, most, engine.Program)
	case name == options.Cpus:
		return engine.CheckCPULimit(ctx)
	}
	return engine.CheckMemoryLimit(ctx)
}

// checkPorts tries each fixed port of the host that the cluster can't be holding itself.
func checkPorts(specs, held []string) error {
	ours := hostPorts(held)
	for port, address := range hostPorts(specs) {
		if _, isOurs := ours[port]; isOurs {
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

// checkLostControlPlanes fails for an HA cluster that has lost a control plane's manifests with its
// container. minikube writes them again only for a cluster with one.
func checkLostControlPlanes(ctx context.Context, c *observe.Cluster) error {
	for _, n := range c.NodesIn(job.Removed) {
		if !n.ControlPlane || !c.IsHA() {
			continue
		}
		if packed, err := c.Machines.Volumes().Packed(ctx, c.Machine(n)); !packed {
			return cmp.Or(err, fmt.Errorf("the container of the control plane node %s is gone, and with ha it can't be made again. "+
				"Its data is in the volume %[1]s; save what you need, and use `pulumi up --replace`", c.Machine(n)))
		}
	}
	return nil
}
