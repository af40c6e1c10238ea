//go:build linux

package main

import (
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strconv"
	"time"
)

// loopbackInterval is short, because a real engine reaches a new server on the laptop at once.
const loopbackInterval = 100 * time.Millisecond

// listeningSocket matches a line of /proc/net/tcp for a listener on 127.0.0.1 or on all addresses, and captures its
// port.
var listeningSocket = regexp.MustCompile(`: (?:0100007F|00000000):([0-9A-F]{4}) 00000000:0000 0A `)

// loopbackRoutes returns a route from the host's address to each port that listens on the laptop's loopback. The other
// ports of that address refuse connections, as they do with a real engine.
func loopbackRoutes(hostAddress netip.Addr) ([]route, error) {
	table, err := os.ReadFile("/proc/self/net/tcp")
	if err != nil {
		return nil, err
	}

	var routes []route
	for _, match := range listeningSocket.FindAllSubmatch(table, -1) {
		port, err := strconv.ParseUint(string(match[1]), 16, 16)
		if err != nil {
			return nil, fmt.Errorf("reading the table of sockets: %w", err)
		}
		routes = append(routes, route{
			listen: netip.AddrPortFrom(hostAddress, uint16(port)),
			dial:   netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(port)),
		})
	}
	return routes, nil
}
