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

// Service is a program that runs in a container of its own until that is removed. It comes back with the engine.
type Service struct {
	Name, Image string
	Labels      map[string]string
	Network     string
	// Address may be left to the engine.
	Address netip.Addr
	// Port is published at HostPort of the host's loopback, with DualStack also that of IPv6, and nowhere else.
	Port, HostPort int
	DualStack      bool
	// Capabilities, unless nil, are the only ones that it gets.
	Capabilities []string
	// Volume, if not "", is written as SOURCE:TARGET.
	Volume string
	// Environment has NAME=VALUE entries of one line, which stay off the command line.
	Environment []string
	// Command, if not nil, takes the place of the image's own, and is killed at a stop.
	Command []string
}

// Loopback is where a Service's port is published.
const Loopback = "127.0.0.1"

const ipv6Loopback = "::1"

// StartService starts a service. After an error its container may exist.
func (c Client) StartService(ctx context.Context, s Service) error {
	args := []string{"run", "--detach", "--name", s.Name, "--restart", "unless-stopped", "--publish", fmt.Sprintf("%s:%d:%d", Loopback, s.HostPort, s.Port)}
	add := func(needed bool, flags ...string) {
		if needed {
			args = append(args, flags...)
		}
	}
	args = append(args, "--network", s.Network)
	add(s.DualStack, "--publish", fmt.Sprintf("[%s]:%d:%d", ipv6Loopback, s.HostPort, s.Port))
	add(s.Address.IsValid(), "--ip", s.Address.String())
	add(s.Volume != "", "--volume", s.Volume)
	add(s.Capabilities != nil, "--cap-drop", "ALL")
	for _, capability := range s.Capabilities {
		args = append(args, "--cap-add", capability)
	}
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		args = append(args, "--label", label+"="+s.Labels[label])
	}
	if s.Environment != nil {
		file, err := os.CreateTemp("", "pulumi-minikube-*.env")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		_, err = file.WriteString(strings.Join(s.Environment, "\n"))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		args = append(args, "--env-file", file.Name())
	}
	if s.Command == nil {
		args = append(args, s.Image)
	} else {
		args = slices.Concat(args, []string{"--stop-signal", "SIGKILL", "--entrypoint", s.Command[0], s.Image}, s.Command[1:])
	}
	_, err := c.run(ctx, args...)
	return err
}

// Start runs a container that is stopped.
func (c Client) Start(ctx context.Context, name string) error {
	_, err := c.query(ctx, "start", name)
	return err
}

// LastOutput returns the end of what a container has printed, or why that can't be had.
func (c Client) LastOutput(ctx context.Context, name string) string {
	var output strings.Builder
	_ = command(ctx, c, nil, &output, &output, "logs", "--tail", "40", name)
	// A Go program's panic says what matters before its stack.
	words, _, _ := strings.Cut(output.String(), "\ngoroutine ")
	lines := strings.Split(strings.TrimSpace(words), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], "\n")
}
