package ingress

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

const (
	// lookupTimeout bounds all lookups together. A name for the loopback is answered on this machine, and so at once.
	lookupTimeout = time.Second
	maxLookups    = 16
)

type lookupFunc func(ctx context.Context, name string) ([]net.IPAddr, error)

// resolverWarning gives the line for the hosts file if any of the names resolves elsewhere, or returns "".
// Our own probe can't tell, because it dials that host. A hosts file can't hold a wildcard, so those are skipped.
func resolverWarning(ctx context.Context, lookup lookupFunc, host string, names []string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "*") })

	wanted := []net.IPAddr{{IP: net.ParseIP(host)}}
	if wanted[0].IP == nil {
		wanted, _ = lookup(ctx, host)
	}
	if len(wanted) == 0 {
		return "" // There is no address to give for the hosts file.
	}
	isWanted := func(found net.IPAddr) bool {
		if host == container.Loopback {
			return found.IP.IsLoopback()
		}
		return slices.ContainsFunc(wanted, func(address net.IPAddr) bool { return address.IP.Equal(found.IP) })
	}

	resolves := make([]bool, len(names))
	var group errgroup.Group
	group.SetLimit(maxLookups)
	for i, name := range names {
		group.Go(func() error {
			addresses, _ := lookup(ctx, name) // A failure leaves no address.
			resolves[i] = slices.ContainsFunc(addresses, isWanted)
			return nil
		})
	}
	_ = group.Wait()

	var missing []string
	for i, name := range names {
		if !resolves[i] {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	target := "itself"
	if host != container.Loopback {
		target = "the engine's host"
	}
	return fmt.Sprintf("This machine does not resolve %s to %s, so clients that ask the system, such as fetch and "+
		"urllib, can't reach it. Add this to %s:%s", missing[0], target, hostsFile(), hostsLines(wanted[0].IP, missing))
}

// hostsLines returns lines that map the names to the address, each after a newline. Windows reads only the first
// nine names of a line.
func hostsLines(address net.IP, names []string) string {
	var lines strings.Builder
	for chunk := range slices.Chunk(names, 9) {
		lines.WriteString("\n" + address.String() + " " + strings.Join(chunk, " "))
	}
	return lines.String()
}

func hostsFile() string {
	if runtime.GOOS == "windows" {
		return `C:\Windows\System32\drivers\etc\hosts`
	}
	return "/etc/hosts"
}
