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
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// hasEngine reports whether the nodes are to be containers, and their engine answers. If it does not, a new cluster's
// inputs need no check: minikube chooses another driver, or says what is wrong with this one.
func hasEngine(ctx context.Context, c *observe.Cluster) bool {
	if !c.HasContainerNodes() {
		return false
	}
	_, err := c.Machines.Volumes().Capacity(ctx)
	return err == nil
}

// checkEnclosure fails if Pulumi runs in a container from which it can't make a cluster.
func (r Cluster) checkEnclosure(ctx context.Context, c *observe.Cluster) error {
	if c.Site.World.Enclosure == nil || !hasEngine(ctx, c) {
		return nil
	}
	if err := c.Machines.Engine().CheckReachable(ctx); err != nil {
		return err
	}

	forced := c.Site.Library.Effective(r.Spec.Values, options.Force).Bool() || r.Spec.IsUnknown(options.Force)
	if c.Site.World.Enclosure.AsRoot && !forced {
		return errors.New("force: minikube refuses to run as root, as this container does; " +
			"set MINIKUBE_FORCE=true in the container, or run it as another user")
	}
	return nil
}

// engineCapacity returns the engine's count of CPUs for the input cpus, and its megabytes for memory.
func engineCapacity(ctx context.Context, c *observe.Cluster, input string) (int, error) {
	capacity, err := c.Machines.Volumes().Capacity(ctx)
	if input == options.Cpus {
		return capacity.CPUs, err
	}
	return capacity.Memory, err
}

// checkInput fails when an input's value can't work on this host. ownPorts are the ports that the cluster, or its
// predecessor, may be using now.
func checkInput(ctx context.Context, c *observe.Cluster, name string, value, ownPorts options.Value) error {
	if value == nil || !options.Named(name).UsedBy(cmp.Or(c.Driver, oci.Docker)) {
		return nil
	}

	var err error
	switch name {
	case options.Cpus, options.Memory:
		err = checkLimit(ctx, c, name, value.Int())
	case options.Ports:
		err = checkPorts(ctx, c, value, ownPorts)
	case options.ListenAddress:
		err = checkListenAddress(c, value.String())
	case options.Mounts:
		err = checkSources(ctx, c, value.Mounts())
	case options.MountString:
		err = checkMountString(ctx, c, value.String())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// checkLimit fails when the engine can't limit a container to that many CPUs or megabytes. 0 asks for no limit.
func checkLimit(ctx context.Context, c *observe.Cluster, input string, amount int) error {
	most, err := engineCapacity(ctx, c, input)
	if err != nil || amount == 0 {
		return err
	}

	engine := c.Machines.Engine()
	if amount > most {
		return fmt.Errorf(`%d is more than the %d that %s has; give less, or "max"`, amount, most, engine.Program)
	}
	if input == options.Cpus {
		return engine.CheckCPULimit(ctx)
	}
	return engine.CheckMemoryLimit(ctx)
}

func checkListenAddress(c *observe.Cluster, address string) error {
	if !c.Machines.Traits().Local {
		if address == oci.DefaultBindIPV4 {
			return errors.New("with a remote engine, minikube would listen on every address instead; " +
				"give another address of the engine's host, or remove listenAddress")
		}
		return nil
	}

	if err := container.TryPort("tcp", address, "0"); errors.Is(err, syscall.EADDRNOTAVAIL) {
		return fmt.Errorf("this host does not have the address %s; give one of its own, or 0.0.0.0", address)
	}
	return nil
}

func checkMountString(ctx context.Context, c *observe.Cluster, mountString string) error {
	if !c.Machines.Traits().Local {
		return nil
	}
	mount, err := oci.ParseMountString(mountString)
	if err != nil {
		return nil //nolint:nilerr // The resource's Check has refused a value that does not parse.
	}
	if !home.Exists(mount.HostPath) {
		return fmt.Errorf("the folder %s does not exist; make it first", mount.HostPath)
	}
	_, err = enginePath(ctx, c, mount.HostPath)
	return err
}

// checkPorts fails when the ports can't be published for several nodes and the cluster has several, or when one of
// them is not free on this host.
func checkPorts(ctx context.Context, c *observe.Cluster, ports, ownPorts options.Value) error {
	onlyPorts := options.Values{options.Ports: ports}
	limits := rules.SingleNodeLimits(func(name string) options.Value { return onlyPorts[name] })
	hasSeveralNodes := c.Config != nil && len(c.Nodes) > 1
	if len(limits) > 0 && hasSeveralNodes {
		return errors.New(limits[0].Reason)
	}

	if !c.Machines.Traits().Local {
		return nil
	}
	return container.AwaitRelease(ctx, func(context.Context) error { return checkPortsAreFree(ports, ownPorts) })
}

// checkPortsAreFree tries to listen on each fixed host port, except those that the cluster may be using itself.
func checkPortsAreFree(ports, ownPorts []string) error {
	own := hostPorts(ownPorts)
	for port, address := range hostPorts(ports) {
		if _, isOwn := own[port]; isOwn {
			continue
		}
		err := container.TryPort(port.Proto(), address, port.Port())
		if errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("the host's port %s is in use; free it, or choose another", port)
		}
		if errors.Is(err, syscall.EADDRNOTAVAIL) {
			return fmt.Errorf("this host does not have the address %s; give one of its own", address)
		}
	}
	return nil
}

// hostPorts returns the address of each fixed host port that the entries of the input ports name.
func hostPorts(entries []string) map[nat.Port]string {
	addresses := map[nat.Port]string{}
	for _, entry := range entries {
		// The resource's Check has refused an entry that does not parse.
		mappings, _ := nat.ParsePortSpec(entry)
		for _, mapping := range mappings {
			if _, err := strconv.Atoi(mapping.Binding.HostPort); err != nil {
				continue // The engine chooses this port.
			}
			port := nat.Port(mapping.Binding.HostPort + "/" + mapping.Port.Proto())
			addresses[port] = mapping.Binding.HostIP
		}
	}
	return addresses
}
