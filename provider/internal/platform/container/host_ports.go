package container

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// AllAddresses is the listen address that stands for every IPv4 address of the engine's host.
const AllAddresses = "0.0.0.0"

// IsRemote reports whether an engine has another loopback than this machine, because it is reached over the network.
func IsRemote(program string) bool {
	host := oci.DaemonHost(program)
	return host != Loopback && host != "localhost"
}

// ConnectHost returns the name or the address at which this machine reaches a Service's port. listenAddress is that of
// the Service, and may be "". With a remote engine the loopback is of no use, and then ConnectHost fails.
func ConnectHost(program, listenAddress string) (string, error) {
	engineHost := oci.DaemonHost(program)
	switch {
	case !IsRemote(program):
		return Loopback, nil
	case listenAddress == "":
		return "", fmt.Errorf("listenAddress: is required, because %s runs on %s, whose loopback this machine "+
			"can't reach. Set it to %q, or to one address of that host. Whoever can reach that address can then "+
			"use the port", program, engineHost, AllAddresses)
	case listenAddress == AllAddresses:
		return engineHost, nil
	}
	return listenAddress, nil
}

// HostPorts chooses and checks the ports of the engine's host.
type HostPorts struct {
	// remote is set when no port of this machine plays a part.
	remote bool
	// onEngineHost is set when this process can try the ports and the addresses of the engine's host itself.
	onEngineHost bool
	// published are the ports that running containers hold. They are listed only where this process can't try them.
	published []int
}

// HostPorts returns what can be known now of the ports of the engine's host.
func (c Client) HostPorts(ctx context.Context) (HostPorts, error) {
	caller, err := c.Caller(ctx)
	if err != nil {
		return HostPorts{}, err
	}
	ports := HostPorts{remote: IsRemote(c.Program)}
	ports.onEngineHost = !ports.remote && !caller.HasOwnNetwork()
	if ports.onEngineHost {
		return ports, nil
	}

	running, err := c.findContainers(ctx, "status=running")
	for _, one := range running {
		for port := range one.publishedTCPPorts() {
			ports.published = append(ports.published, port)
		}
	}
	return ports, err
}

// Check fails if the port is in use on the loopback.
func (p HostPorts) Check(port int) error {
	if slices.Contains(p.published, port) {
		return fmt.Errorf("the port %d of the engine's host is in use by another container", port)
	}
	if p.remote {
		return nil
	}
	return CheckLoopbackPort(port)
}

// CheckIPv6 fails if the port is in use on IPv6's loopback.
func (p HostPorts) CheckIPv6(port int) error {
	if !p.onEngineHost {
		return nil
	}
	return CheckIPv6LoopbackPort(port)
}

// CheckListenAddress fails if the engine's host is known to lack the address, which may be "".
func (p HostPorts) CheckListenAddress(address string) error {
	if address == "" || !p.onEngineHost {
		return nil
	}
	if err := TryPort("tcp", address, "0"); errors.Is(err, syscall.EADDRNOTAVAIL) {
		return fmt.Errorf("listenAddress: this host does not have the address %s; give one of its own, or %s",
			address, AllAddresses)
	}
	return nil
}

// Choose returns a free port that is not among the excluded ones. The same seed gives the same port, as long as that
// port is available.
func (p HostPorts) Choose(seed string, excluded ...int) (int, error) {
	// No system gives these ports to outgoing connections, and Kubernetes' node ports lie above them.
	const first, count = 20000, 10000

	start := int(crc32.ChecksumIEEE([]byte(seed)) % count)
	for tried := range count {
		port := first + (start+tried)%count
		if !slices.Contains(excluded, port) && p.isFree(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no port from %d to %d is free", first, first+count-1)
}

func (p HostPorts) isFree(port int) bool {
	if !p.remote && TryPort("tcp", Loopback, strconv.Itoa(port)) != nil {
		return false
	}
	return p.Check(port) == nil && p.CheckIPv6(port) == nil
}

// CheckPortIsReleased is HostPorts.Check for a port that a container has had until a moment ago.
func (c Client) CheckPortIsReleased(ctx context.Context, port int) error {
	return AwaitRelease(ctx, func(ctx context.Context) error {
		ports, err := c.HostPorts(ctx)
		if err != nil {
			return err
		}
		return ports.Check(port)
	})
}

// bindFailure matches the messages with which an engine fails to publish a port that is in use.
var bindFailure = regexp.MustCompile(`(?i)already in use|already allocated|ports are not available`)

// RefusesPort reports whether the engine fails to publish a port for a container of the image. It tries that only where
// this process can't try the port itself.
func (c Client) RefusesPort(ctx context.Context, image string, port int) bool {
	ports, err := c.HostPorts(ctx)
	if err != nil || ports.onEngineHost {
		return false
	}
	publish := JoinHostPort(Loopback, port) + ":1"
	_, err = c.run(ctx, "run", "--rm", "--log-driver", "none", "--publish", publish, "--entrypoint", "true", image)
	return err != nil && bindFailure.MatchString(err.Error())
}

// JoinHostPort returns an address as HOST:PORT.
func JoinHostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
