package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Loopback is the host's address at which a Service's port is published.
const Loopback = "127.0.0.1"

const ipv6Loopback = "::1"

// TryPort listens on a port of this host and closes it again, to learn whether that is possible.
func TryPort(protocol, address, port string) error {
	hostPort := net.JoinHostPort(address, port)
	if protocol == "udp" {
		socket, err := net.ListenPacket(protocol, hostPort)
		if err != nil {
			return err
		}
		return socket.Close()
	}

	listener, err := net.Listen("tcp", hostPort)
	if err != nil {
		return err
	}
	return listener.Close()
}

// CheckLoopbackPort fails if a program listens on a port of 127.0.0.1. A port that this user has no right to open
// passes, since the engine may have that right.
func CheckLoopbackPort(port int) error { return checkPort(Loopback, port) }

// CheckIPv6LoopbackPort fails if a program listens on a port of ::1.
func CheckIPv6LoopbackPort(port int) error { return checkPort(ipv6Loopback, port) }

// HasIPv6Loopback reports whether this host has the address ::1.
func HasIPv6Loopback() bool { return TryPort("tcp", ipv6Loopback, "0") == nil }

func checkPort(address string, port int) error {
	if portInUse(address, strconv.Itoa(port)) {
		return fmt.Errorf("the port %d of %s is in use", port, address)
	}
	return nil
}

func portInUse(address, port string) bool {
	// Trying to listen is not enough, because macOS allows that on the loopback even while another program listens on
	// all addresses.
	connection, err := net.DialTimeout("tcp", net.JoinHostPort(address, port), 200*time.Millisecond)
	if err == nil {
		_ = connection.Close()
		return true
	}
	return errors.Is(TryPort("tcp", address, port), syscall.EADDRINUSE)
}

// An engine in a virtual machine opens and closes a published port on the host some seconds after its container does.
const (
	publishTimeout = 20 * time.Second
	releaseTimeout = 5 * time.Second
)

// AwaitPort waits until a port that a running container has published accepts a connection from this process.
func AwaitPort(ctx context.Context, host string, port int) error {
	address := JoinHostPort(host, port)
	var dialErr error
	accepts := func(context.Context) (bool, error) {
		var connection net.Conn
		connection, dialErr = net.DialTimeout("tcp", address, 2*time.Second)
		if dialErr != nil {
			return false, nil
		}
		_ = connection.Close()
		return true, nil
	}

	err := wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, publishTimeout, true, accepts)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("the published port %s does not answer on this machine: %w", address, dialErr)
	}
	return nil
}

// AwaitRelease repeats a check that a port is free for some seconds, and returns its last result. The port may have
// belonged to a container that was removed just before, even by an earlier run.
func AwaitRelease(ctx context.Context, check func(context.Context) error) error {
	var checkErr error
	passes := func(context.Context) (bool, error) {
		checkErr = check(ctx)
		return checkErr == nil, nil
	}
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, releaseTimeout, true, passes)
	return checkErr
}
