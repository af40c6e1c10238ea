package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"sync"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"
)

// Enclosure is the container that this process runs in, as it looks from the inside. It may be a dev container or a CI
// job, and need not belong to the engine that runs the nodes.
type Enclosure struct {
	// NetworkOwner is the ID of the Docker container whose network this process has, or "" if Docker did not make it.
	NetworkOwner string
	MountPoints  []string
	AsRoot       bool

	// mutex guards the result of Client.Caller, which does not change while the process runs.
	mutex      sync.Mutex
	identified bool
	caller     *Caller
}

// mountPoint is one entry in this process's table of mounts. root is the mounted path within its file system.
type mountPoint struct{ path, root string }

// hostsFileOfDocker matches the file that Docker mounts at /etc/hosts, and captures the ID of its container.
var hostsFileOfDocker = regexp.MustCompile(`/([0-9a-f]{64})/hosts$`)

// ThisEnclosure returns nil if this process runs in no container.
var ThisEnclosure = sync.OnceValue(func() *Enclosure { return enclosureOf(readMountPoints()) })

// enclosureOf recognizes a container by its /etc/hosts, which every engine mounts from the outside.
func enclosureOf(mounts []mountPoint) *Enclosure {
	enclosure := Enclosure{AsRoot: os.Geteuid() == 0}
	for _, mount := range mounts {
		enclosure.MountPoints = append(enclosure.MountPoints, mount.path)
		if match := hostsFileOfDocker.FindStringSubmatch(mount.root); match != nil && mount.path == "/etc/hosts" {
			enclosure.NetworkOwner = match[1]
		}
	}
	if !slices.Contains(enclosure.MountPoints, "/etc/hosts") {
		return nil
	}
	return &enclosure
}

// ForwardsPorts reports whether this process reaches a node only through the node's published ports.
func (c Client) ForwardsPorts(ctx context.Context) (bool, error) {
	caller, err := c.Caller(ctx)
	if err != nil {
		return false, err
	}
	if caller.HasOwnNetwork() {
		return true, nil
	}
	return AskLibrary(ctx, func() bool { return driver.NeedsPortForward(c.Program) })
}

// CheckReachable fails if this process could not connect to a node. That is so in a container that has Docker's socket,
// but is neither one of that Docker's containers nor on its host's network, such as a pod on a build server.
func (c Client) CheckReachable(ctx context.Context) error {
	if c.Enclosure == nil || c.Program != oci.Docker {
		return nil
	}
	forwards, err := c.ForwardsPorts(ctx)
	if err != nil || forwards {
		return err
	}
	onHostNetwork, err := c.isOnEngineNetwork(ctx)
	if err != nil || onHostNetwork {
		return err
	}
	return errors.New("this container has Docker's socket, but that Docker did not make the container or its " +
		"/etc/hosts, so Pulumi can't connect to a node from here. Run the container on that Docker, give it " +
		"the host's network, or set DOCKER_HOST to the engine's TCP address")
}

// isOnEngineNetwork reports whether this process has the network of the engine's own host, as far as that can be told.
func (c Client) isOnEngineNetwork(ctx context.Context) (bool, error) {
	host, err := c.DockerHost(ctx)
	if err != nil {
		return false, err
	}
	if ownName, _ := os.Hostname(); ownName == host.Name {
		return true, nil
	}

	bridge, err := c.Networks().Find(ctx, c.Networks().Default())
	if err != nil {
		return false, fmt.Errorf("inspecting Docker's default network: %w", err)
	}
	if bridge == nil || !bridge.Gateway.IsValid() {
		return true, nil
	}
	return slices.Contains(OwnAddresses(), bridge.Gateway), nil
}

// OwnAddresses returns the addresses of this machine's interfaces.
func OwnAddresses() []netip.Addr {
	networks, _ := net.InterfaceAddrs() // A failure leaves no address.
	var addresses []netip.Addr
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network.String()); err == nil {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses
}
