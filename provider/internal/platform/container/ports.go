package container

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// TryPort listens on a port of this host for a moment.
func TryPort(protocol, address, port string) (err error) {
	var socket io.Closer
	if protocol == "udp" {
		socket, err = net.ListenPacket(protocol, net.JoinHostPort(address, port))
	} else {
		socket, err = net.Listen("tcp", net.JoinHostPort(address, port))
	}
	if err != nil {
		return err
	}
	return socket.Close()
}

// CheckLoopbackPort fails when a program listens there. The engine may get a port that this user may not.
func CheckLoopbackPort(port int) error { return checkPort(Loopback, port) }

// CheckIPv6LoopbackPort is the same for ::1.
func CheckIPv6LoopbackPort(port int) error { return checkPort(ipv6Loopback, port) }

// HasIPv6Loopback reports whether this host has ::1.
func HasIPv6Loopback() bool { return TryPort("tcp", ipv6Loopback, "0") == nil }

func checkPort(address string, port int) error {
	// macOS lets a listener on the loopback stand in front of one on every address.
	connection, err := net.DialTimeout("tcp", net.JoinHostPort(address, strconv.Itoa(port)), 200*time.Millisecond)
	if err == nil {
		_ = connection.Close()
	}
	if err == nil || errors.Is(TryPort("tcp", address, strconv.Itoa(port)), syscall.EADDRINUSE) {
		return fmt.Errorf("the port %d of %s is in use", port, address)
	}
	return nil
}

// FreeLoopbackPort returns the same port for the same seed, as long as that one is free and not among the others.
func FreeLoopbackPort(seed string, others ...int) (int, error) {
	// No system gives these to outgoing connections, and Kubernetes' node ports lie above them.
	const first, count = 20000, 10000
	start := int(crc32.ChecksumIEEE([]byte(seed)) % count)
	for tried := range count {
		port := first + (start+tried)%count
		if !slices.Contains(others, port) && TryPort("tcp", Loopback, strconv.Itoa(port)) == nil && CheckLoopbackPort(port) == nil && CheckIPv6LoopbackPort(port) == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no port from %d to %d is free", first, first+count-1)
}
