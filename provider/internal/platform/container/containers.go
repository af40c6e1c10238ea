package container

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Container is a container, as `docker container inspect` describes it.
type Container struct {
	ID   string `json:"Id"`
	Name string
	// Image is the ID of the container's image.
	Image string
	// Path is the program that the container runs.
	Path  string
	State struct {
		Running, Paused, Restarting bool
		StartedAt                   time.Time
	}
	Config struct {
		// Image is the image name that the container was made from.
		Image  string
		Env    []string
		Labels map[string]string
	}
	HostConfig struct {
		Memory, NanoCpus int64
		// NetworkMode is a network's name, "host", or "container:" and an ID.
		NetworkMode string
		// PortBindings are the ports that were asked for. They are listed also while the container is stopped.
		PortBindings map[string][]PortBinding
		// A container's GPUs are listed in one of Devices and DeviceRequests.
		Devices, DeviceRequests []struct{}
	}
	Mounts          []Mount
	NetworkSettings struct {
		Ports    map[string][]PortBinding
		Networks map[string]Endpoint
	}
}

// Mount is a volume or a folder of the host that a container has mounted. A folder of the host has no Name.
type Mount struct{ Name, Source, Destination string }

// PortBinding is the address and the port on the host at which a container's port is published.
type PortBinding struct{ HostIP, HostPort string }

// Endpoint is a container's connection to one network.
type Endpoint struct {
	IPAddress  string
	IPAMConfig struct{ IPv4Address string }
}

// Address returns the container's address or, if it is stopped, the address that it will ask for. If there is neither,
// the result is the zero Addr.
func (e Endpoint) Address() netip.Addr {
	address, _ := netip.ParseAddr(cmp.Or(e.IPAddress, e.IPAMConfig.IPv4Address))
	return address
}

// CPUs returns the container's CPU limit, or 0 if it has none.
func (c *Container) CPUs() int { return int(c.HostConfig.NanoCpus / 1e9) }

// Megabytes returns the container's memory limit, or 0 if it has none.
func (c *Container) Megabytes() int { return int(c.HostConfig.Memory >> 20) }

// IsRunning reports whether the container is running, and neither paused nor restarting.
func (c *Container) IsRunning() bool {
	return c.State.Running && !c.State.Paused && !c.State.Restarting
}

// MadeByMinikube reports whether the container has minikube's label.
func (c *Container) MadeByMinikube() bool { return c.Config.Labels[oci.CreatedByLabelKey] == "true" }

// IsOn reports whether the container is connected to a network.
func (c *Container) IsOn(network string) bool {
	_, connected := c.NetworkSettings.Networks[network]
	return connected
}

// HostPort returns the host's port at which a TCP port of the container is published, or "" if it is not published.
func (c *Container) HostPort(port string) string {
	var published []string
	for _, binding := range c.NetworkSettings.Ports[port+"/tcp"] {
		published = append(published, binding.HostPort)
	}
	if len(published) == 0 {
		return ""
	}
	// The user's `ports` input may publish the port a second time, and Docker lists the two in any order.
	return slices.Min(published)
}

// publishedTCPPorts maps each TCP port of the host that the running container holds to the container's own port.
func (c *Container) publishedTCPPorts() map[int]string {
	ports := map[int]string{}
	for portAndProtocol, bindings := range c.NetworkSettings.Ports {
		port, isTCP := strings.CutSuffix(portAndProtocol, "/tcp")
		for _, binding := range bindings {
			if hostPort, err := strconv.Atoi(binding.HostPort); err == nil && isTCP {
				ports[hostPort] = port
			}
		}
	}
	return ports
}

// primaryAddress returns the container's address on the network that it was made with, since it may leave the others.
func (c *Container) primaryAddress() string {
	network := c.HostConfig.NetworkMode
	if network == "default" {
		network = "bridge"
	}
	return cmp.Or(c.NetworkSettings.Networks[network].IPAddress, Loopback)
}

// runIdentity differs for each start of a container.
func (c *Container) runIdentity() string { return c.ID + c.State.StartedAt.UTC().String() }
