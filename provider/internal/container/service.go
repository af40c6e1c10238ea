package container

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Service is a program that runs in a container of its own until that is removed. It comes back with the engine.
type Service struct {
	Name, Image string
	Labels      map[string]string
	Network     string
	// Address may be left to the engine.
	Address netip.Addr
	// Port is published at HostPort of the host's loopback, and nowhere else.
	Port, HostPort int
	// Capabilities are the only ones that it gets.
	Capabilities []string
	Command      []string
}

// Loopback is where a Service's port is published.
const Loopback = "127.0.0.1"

// Serve starts a service. After an error its container may exist.
func (c Client) Serve(ctx context.Context, s Service) error {
	args := []string{
		"run", "--detach", "--name", s.Name, "--restart", "unless-stopped", "--stop-signal", "SIGKILL",
		"--publish", fmt.Sprintf("%s:%d:%d", Loopback, s.HostPort, s.Port), "--network", s.Network,
		"--cap-drop", "ALL", "--entrypoint", s.Command[0],
	}
	if s.Address.IsValid() {
		args = append(args, "--ip", s.Address.String())
	}
	for _, capability := range s.Capabilities {
		args = append(args, "--cap-add", capability)
	}
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		args = append(args, "--label", label+"="+s.Labels[label])
	}
	_, err := c.run(ctx, slices.Concat(args, []string{s.Image}, s.Command[1:])...)
	return err
}

// LastWords returns the end of what a container has printed, or why that can't be had.
func (c Client) LastWords(ctx context.Context, name string) string {
	output, _ := c.command(ctx, "logs", "--tail", "5", name).CombinedOutput()
	return strings.TrimSpace(string(output))
}
