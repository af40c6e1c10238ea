//go:build linux

package main

import (
	"net"
	"net/netip"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// namespace is the file of a network namespace. A socket stays in the namespace in which it was made.
type namespace string

func init() {
	// This keeps other goroutines off the main thread, whose namespace is the one that /proc/self shows.
	runtime.LockOSThread()
}

func (n namespace) listen(address netip.AddrPort) (listener net.Listener, err error) {
	network := "tcp6"
	if address.Addr().Is4() {
		network = "tcp4"
	}
	err = n.run(func() error {
		listener, err = net.Listen(network, address.String())
		return err
	})
	return listener, err
}

func (n namespace) dial(address netip.AddrPort) (connection *net.TCPConn, err error) {
	err = n.run(func() error {
		connection, err = net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(address))
		return err
	})
	return connection, err
}

// run calls the function on a thread that is in the namespace.
func (n namespace) run(function func() error) error {
	file, err := os.Open(string(n))
	if err != nil {
		return err
	}
	defer file.Close()

	result := make(chan error)
	go func() {
		// The thread is never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		if err := unix.Setns(int(file.Fd()), unix.CLONE_NEWNET); err != nil {
			result <- err
			return
		}
		result <- function()
	}()
	return <-result
}
