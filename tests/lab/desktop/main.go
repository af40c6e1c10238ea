//go:build linux

// Command desktop makes the lab's Docker daemon look like an engine in a virtual machine, to the programs in another
// network namespace. That namespace plays the user's laptop, and the daemon's plays the virtual machine.
package main

import (
	"flag"
	"log"
	"net/netip"
)

func main() {
	engineSocket := flag.String("engine", "", "the daemon's socket")
	laptopSocket := flag.String("socket", "", "the socket to offer to the laptop")
	machine := flag.String("machine", "", "the file of the daemon's network namespace")
	hostAddress := flag.String("host-address", "", "the daemon's address for host.docker.internal")
	flag.Parse()

	// This program itself runs in the laptop's namespace.
	const laptop = namespace("/proc/self/ns/net")
	engine := newEngine(*engineSocket)

	toContainers := &forwarder{from: laptop, to: namespace(*machine), interval: publishInterval, list: engine.routes}
	toLaptop := &forwarder{from: namespace(*machine), to: laptop, interval: loopbackInterval}
	toLaptop.list = func() ([]route, error) { return loopbackRoutes(netip.MustParseAddr(*hostAddress)) }

	go toContainers.run()
	go toLaptop.run()
	log.Fatal(engine.serve(*laptopSocket))
}
