package container

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"slices"
	"strconv"
	"syscall"
	"time"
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

// FreeLoopbackPort returns a free port that is not among the excluded ones. The same seed gives the same port, as long
// as that port is available.
func FreeLoopbackPort(seed string, excluded ...int) (int, error) {
	// No system gives these ports to outgoing connections, and Kubernetes' node ports lie above them.
	const first, count = 20000, 10000

	start := int(crc32.ChecksumIEEE([]byte(seed)) % count)
	for tried := range count {
		port := first + (start+tried)%count
		if !slices.Contains(excluded, port) && isFreeOnLoopbacks(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no port from %d to %d is free", first, first+count-1)
}

func isFreeOnLoopbacks(port int) bool {
	if err := TryPort("tcp", Loopback, strconv.Itoa(port)); err != nil {
		return false
	}
	return CheckLoopbackPort(port) == nil && CheckIPv6LoopbackPort(port) == nil
}
