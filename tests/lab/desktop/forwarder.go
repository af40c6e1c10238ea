//go:build linux

package main

import (
	"io"
	"log"
	"net"
	"net/netip"
	"slices"
	"time"
)

// route leads from an address in one namespace to an address in the other.
type route struct{ listen, dial netip.AddrPort }

// forwarder keeps a listener for each of the routes that list returns.
type forwarder struct {
	from, to namespace
	interval time.Duration
	list     func() ([]route, error)
}

func (f *forwarder) run() {
	listeners := map[route]net.Listener{}
	for range time.Tick(f.interval) {
		wanted, err := f.list()
		if err != nil {
			log.Print(err)
			continue
		}

		for r, listener := range listeners {
			if !slices.Contains(wanted, r) {
				_ = listener.Close()
				delete(listeners, r)
			}
		}
		for _, r := range wanted {
			if listeners[r] != nil {
				continue
			}
			// Like Lima, the forwarder passes over a port that is in use, and tells nobody.
			if listener, err := f.from.listen(r.listen); err == nil {
				listeners[r] = listener
				go f.accept(listener, r.dial)
			}
		}
	}
}

func (f *forwarder) accept(listener net.Listener, target netip.AddrPort) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go f.relay(client.(*net.TCPConn), target)
	}
}

// relay carries a connection until both sides have finished sending.
func (f *forwarder) relay(client *net.TCPConn, target netip.AddrPort) {
	defer client.Close()
	server, err := f.to.dial(target)
	if err != nil {
		return
	}
	defer server.Close()

	requestSent := make(chan struct{})
	go func() {
		copyAndFinish(server, client)
		close(requestSent)
	}()
	copyAndFinish(client, server)
	<-requestSent
}

func copyAndFinish(to, from *net.TCPConn) {
	_, _ = io.Copy(to, from)
	_ = to.CloseWrite()
}
