package boot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-connections/nat"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// DroppedInput is an input that a node's container lacks. When minikube or the engine can't apply one of several
// inputs, they go on without it, with a warning at most.
type DroppedInput struct {
	Input, Node string
	// Problem continues a sentence about the node, and ends with the fix.
	Problem string
}

func (d DroppedInput) Error() string {
	return fmt.Sprintf("%s: the node %s %s", d.Input, d.Node, d.Problem)
}

// containerChecks has, for each input that shapes a container, a function that returns what the container lacks of it.
var containerChecks = map[string]func(*container.Container, options.Value) string{
	options.BaseImage:     checkBaseImage,
	options.Cpus:          checkCPUs,
	options.Gpus:          checkGPUs,
	options.ListenAddress: checkListenAddress,
	options.Memory:        checkMemory,
	options.MountString:   checkMountString,
	options.Mounts:        checkMounts,
	options.Network:       checkNetwork,
	options.Ports:         checkPorts,
	options.StaticIp:      checkStaticIP,
	options.Subnet:        checkSubnet,
}

// DroppedInputs compares a node's container with the inputs. It returns nothing for a node that is no container.
func DroppedInputs(
	ctx context.Context, c *observe.Cluster, n config.Node, values options.Values,
) ([]DroppedInput, error) {
	inputs := inputsToCheck(c, n, values)
	engine := c.Machines.Engine()
	if engine == nil || len(inputs) == 0 {
		return nil, nil
	}

	machine := c.Machine(n)
	found, err := engine.Named(ctx, regexp.QuoteMeta(machine))
	if err != nil {
		return nil, fmt.Errorf("inspecting the node %s: %w", machine, err)
	}
	if found[machine] == nil {
		return nil, fmt.Errorf("the container of the node %s is gone", machine)
	}

	var dropped []DroppedInput
	for _, input := range inputs {
		if problem := containerChecks[input](found[machine], values[input]); problem != "" {
			dropped = append(dropped, DroppedInput{Input: input, Node: machine, Problem: problem})
		}
	}
	return dropped, nil
}

// inputsToCheck returns the inputs of containerChecks that are set, and that apply to the node.
func inputsToCheck(c *observe.Cluster, n config.Node, values options.Values) []string {
	var inputs []string
	for _, input := range slices.Sorted(maps.Keys(containerChecks)) {
		sizedByPool := c.PoolOf(n) != "" && (input == options.Cpus || input == options.Memory)
		if values[input] != nil && !sizedByPool && options.Named(input).UsedBy(c.Driver) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// checkNewCluster fails when minikube has made the cluster without one of the inputs.
func checkNewCluster(ctx context.Context, c *observe.Cluster, values options.Values) error {
	if c.Config == nil {
		return nil // markBuilt reports that
	}
	wantsRosetta := values[options.Rosetta].Bool() && options.Named(options.Rosetta).UsedBy(c.Driver)
	if wantsRosetta && !c.Rosetta {
		return fmt.Errorf("%s: minikube has left it out, since it needs Apple silicon; remove it", options.Rosetta)
	}

	var failures []error
	for _, n := range c.Nodes {
		dropped, err := DroppedInputs(ctx, c, n, values)
		if err != nil {
			return err
		}
		for _, one := range dropped {
			failures = append(failures, one)
		}
	}
	return errors.Join(failures...)
}

// checkBaseImage compares the images' names without their digests, since minikube drops the digest of an image that it
// loads from its cache. The engine may put a registry before the name, and a tag after it.
func checkBaseImage(node *container.Container, image options.Value) string {
	name, _, _ := strings.Cut(image.String(), "@")
	name = strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
	if regexp.MustCompile(`(^|/)` + regexp.QuoteMeta(name) + `($|[:@])`).MatchString(node.Config.Image) {
		return ""
	}
	return fmt.Sprintf("was made from %s instead; pull the image first, or correct its name", node.Config.Image)
}

// checkCPUs accepts any container for "max" and "no-limit", whose Int is 0: a container without a limit fulfils both.
func checkCPUs(node *container.Container, cpus options.Value) string {
	if cpus.Int() == 0 || node.CPUs() == cpus.Int() {
		return ""
	}
	const fix = "give the container engine the cpu cgroup, or remove cpus"
	return fmt.Sprintf("is not limited to %d CPUs; %s", cpus.Int(), fix)
}

// checkMemory accepts any container for "max" and "no-limit", as checkCPUs does.
func checkMemory(node *container.Container, memory options.Value) string {
	if memory.Int() == 0 || node.Megabytes() == memory.Int() {
		return ""
	}
	return fmt.Sprintf("is not limited to %d MB; turn on this host's memory cgroup, or remove memory", memory.Int())
}

func checkGPUs(node *container.Container, _ options.Value) string {
	if len(node.HostConfig.DeviceRequests)+len(node.HostConfig.Devices) > 0 {
		return ""
	}
	return "has no GPU; set the container engine up for GPUs, or remove gpus"
}

func checkListenAddress(node *container.Container, address options.Value) string {
	var published []string
	for _, binding := range node.HostConfig.PortBindings[strconv.Itoa(constants.SSHPort)+"/tcp"] {
		// Podman shows no address for a port that is published on all addresses.
		onAllAddresses := binding.HostIP == "" && address.String() == "0.0.0.0"
		if binding.HostIP == address.String() || onAllAddresses {
			return ""
		}
		published = append(published, binding.HostIP)
	}
	return fmt.Sprintf("has its ports on %v instead; "+
		"give another address of the engine's host, or remove listenAddress", published)
}

func checkPorts(node *container.Container, entries options.Value) string {
	for _, entry := range entries {
		mappings, _ := nat.ParsePortSpec(entry) // Check has refused what does not parse
		for _, wanted := range mappings {
			if !publishes(node, wanted) {
				return fmt.Sprintf("does not publish %s; "+
					"use a network that can publish ports, or remove that entry", entry)
			}
		}
	}
	return ""
}

// publishes reports whether the container has the mapping of a port.
func publishes(node *container.Container, wanted nat.PortMapping) bool {
	bindings := node.HostConfig.PortBindings[string(wanted.Port)]
	hostPort := wanted.Binding.HostPort
	if _, err := strconv.Atoi(hostPort); err != nil {
		// The entry has a range of host ports, or none, so the engine chooses the port.
		return len(bindings) > 0
	}
	return slices.ContainsFunc(bindings, func(has container.PortBinding) bool { return has.HostPort == hostPort })
}

func checkMountString(node *container.Container, mount options.Value) string {
	return checkMountedAt(node, options.MountTarget(mount.String()))
}

func checkMounts(node *container.Container, mounts options.Value) string {
	for _, mount := range mounts.Mounts() {
		if problem := checkMountedAt(node, mount.NodePath); problem != "" {
			return problem
		}
	}
	return ""
}

// checkMountedAt compares only the path in the node, and not the host's, since Docker Desktop reports one of its own.
func checkMountedAt(node *container.Container, target string) string {
	if slices.ContainsFunc(node.Mounts, func(mount container.Mount) bool { return mount.Destination == target }) {
		return ""
	}
	return fmt.Sprintf("has nothing mounted at %s; let the container engine share the folder, or remove the mount",
		target)
}

// describeNetworks names a container's networks, each with its address there.
func describeNetworks(node *container.Container) string {
	var places []string
	for _, network := range slices.Sorted(maps.Keys(node.NetworkSettings.Networks)) {
		address := node.NetworkSettings.Networks[network].Address()
		places = append(places, fmt.Sprintf("the network %q, at %s", network, address))
	}
	return strings.Join(places, " and ")
}

func checkNetwork(node *container.Container, network options.Value) string {
	if node.IsOn(network.String()) {
		return ""
	}
	return fmt.Sprintf("is on %s; make the network yourself, with `docker network create --subnet RANGE %s`",
		describeNetworks(node), network)
}

func checkSubnet(node *container.Container, subnet options.Value) string {
	for _, endpoint := range node.NetworkSettings.Networks {
		if options.NodeNetwork(nil, subnet).Contains(endpoint.Address()) {
			return ""
		}
	}
	return fmt.Sprintf("is on %s, outside %s; free that range, or choose another", describeNetworks(node), subnet)
}

func checkStaticIP(node *container.Container, address options.Value) string {
	for _, endpoint := range node.NetworkSettings.Networks {
		if endpoint.Address().String() == address.String() {
			return ""
		}
	}
	return fmt.Sprintf("is on %s; use a network that was made with a subnet for %s, or remove staticIp",
		describeNetworks(node), address)
}
