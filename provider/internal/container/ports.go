package container

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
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
func CheckLoopbackPort(port int) error {
	// macOS lets a listener on the loopback stand in front of one on every address.
	connection, err := net.DialTimeout("tcp", net.JoinHostPort(Loopback, strconv.Itoa(port)), 200*time.Millisecond)
	if err == nil {
		_ = connection.Close()
	}
	if err == nil || errors.Is(TryPort("tcp", Loopback, strconv.Itoa(port)), syscall.EADDRINUSE) {
		return fmt.Errorf("the port %d of %s is in use", port, Loopback)
	}
	return nil
}

// FreeLoopbackPort returns the same port for the same seed, as long as that one is free.
func FreeLoopbackPort(seed string) (port int, err error) {
	// No system gives these to outgoing connections, and Kubernetes' node ports lie above them.
	const first, count = 20000, 10000
	start := int(crc32.ChecksumIEEE([]byte(seed)) % count)
	for tried := range count {
		port = first + (start+tried)%count
		if err = TryPort("tcp", Loopback, strconv.Itoa(port)); err == nil && CheckLoopbackPort(port) == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no port from %d to %d is free", first, first+count-1)
}
