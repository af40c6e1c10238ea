package container

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// Service is a long-running program in a container of its own. The engine restarts it, also after the engine's own
// restart, until the container is stopped or removed.
type Service struct {
	Name, Image string
	Labels      map[string]string
	Network     string
	// Address is the container's address on Network. If it is the zero Addr, the engine chooses one.
	Address netip.Addr
	// Port is the container's port. It is published at HostPort of 127.0.0.1. With the Port 0, nothing is published.
	Port, HostPort int
	// ListenAddress, unless "", is one more address to publish the port at, or AllAddresses.
	ListenAddress string
	// DualStack also publishes the port at ::1.
	DualStack bool
	// RunsOnce keeps the engine from restarting the container.
	RunsOnce bool
	// Capabilities, unless nil, are the only Linux capabilities that the container gets.
	Capabilities []string
	// Volume is optional, and is written as SOURCE:TARGET. A TARGET alone gives a volume that goes with the container.
	Volume string
	// VolumesFrom optionally names a container whose volumes this one gets too.
	VolumesFrom string
	// SharesSocket lets the container talk through a Unix socket to another, which may be on the host's network.
	// SELinux and a remapped user namespace would each prevent that.
	SharesSocket bool
	// Environment has NAME=VALUE entries of one line each. They go through a file, to stay off the command line.
	Environment []string
	// Command, unless nil, replaces the image's entry point. Stopping the container kills this command at once.
	Command []string
}

// StartService creates and starts the container of a service. The container may exist even after an error.
func (c Client) StartService(ctx context.Context, s Service) error {
	args := append([]string{"run"}, s.flags()...)

	if s.Environment != nil {
		file, err := os.CreateTemp("", "pulumi-minikube-*.env")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())

		_, writeErr := file.WriteString(strings.Join(s.Environment, "\n"))
		closeErr := file.Close()
		if err := errors.Join(writeErr, closeErr); err != nil {
			return err
		}
		args = append(args, "--env-file", file.Name())
	}

	if s.Command == nil {
		args = append(args, s.Image)
	} else {
		args = append(args, "--stop-signal", "SIGKILL", "--entrypoint", s.Command[0], s.Image)
		args = append(args, s.Command[1:]...)
	}
	_, err := c.run(ctx, args...)
	return err
}

// flags returns the service's flags for `docker run`, except those for Environment and Command.
func (s Service) flags() []string {
	flags := []string{
		"--detach",
		"--name", s.Name,
		"--network", s.Network,
	}
	if !s.RunsOnce {
		flags = append(flags, "--restart", "unless-stopped")
	}
	for _, address := range s.publishedAddresses() {
		flags = append(flags, "--publish", fmt.Sprintf("%s:%d", JoinHostPort(address, s.HostPort), s.Port))
	}
	if s.Address.IsValid() {
		flags = append(flags, "--ip", s.Address.String())
	}
	if s.Volume != "" {
		flags = append(flags, "--volume", s.Volume)
	}
	if s.VolumesFrom != "" {
		flags = append(flags, "--volumes-from", s.VolumesFrom)
	}
	if s.SharesSocket {
		flags = append(flags, "--security-opt", "label=disable", "--userns=host")
	}
	if s.Capabilities != nil {
		flags = append(flags, "--cap-drop", "ALL")
	}
	for _, capability := range s.Capabilities {
		flags = append(flags, "--cap-add", capability)
	}
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		flags = append(flags, "--label", label+"="+s.Labels[label])
	}
	return flags
}

// publishedAddresses returns the addresses of the engine's host at which the port is published.
func (s Service) publishedAddresses() []string {
	if s.Port == 0 {
		return nil
	}
	var addresses []string
	if s.ListenAddress != AllAddresses {
		addresses = append(addresses, Loopback)
	}
	if s.ListenAddress != "" {
		addresses = append(addresses, s.ListenAddress)
	}
	if s.DualStack {
		addresses = append(addresses, ipv6Loopback)
	}
	return addresses
}
