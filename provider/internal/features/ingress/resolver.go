package ingress

import (
	"context"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// lookupTimeout bounds all lookups together. A name for the loopback is answered on this machine, and so at once.
	lookupTimeout = time.Second
	maxLookups    = 16
)

type lookupFunc func(ctx context.Context, name string) ([]net.IPAddr, error)

// resolverWarning gives the line for the hosts file if any of the names does not lead to the loopback, or returns "".
// Our own probe can't tell, because it dials the loopback. A hosts file can't hold a wildcard, so those are skipped.
func resolverWarning(ctx context.Context, lookup lookupFunc, names []string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "*") })

	resolves := make([]bool, len(names))
	var group errgroup.Group
	group.SetLimit(maxLookups)
	for i, name := range names {
		group.Go(func() error {
			addresses, _ := lookup(ctx, name) // A failure leaves no address.
			resolves[i] = slices.ContainsFunc(addresses, func(a net.IPAddr) bool { return a.IP.IsLoopback() })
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
	return "This machine does not resolve " + missing[0] + " to itself, so clients that ask the system, " +
		"such as fetch and urllib, can't reach it. Add this to " + hostsFile() + ":" + hostsLines(
		missing,
	)
}

// hostsLines returns lines that lead the names to the loopback, each after a newline. Windows reads only the first
// nine names of a line.
func hostsLines(names []string) string {
	var lines strings.Builder
	for chunk := range slices.Chunk(names, 9) {
		lines.WriteString("\n127.0.0.1 " + strings.Join(chunk, " "))
	}
	return lines.String()
}

func hostsFile() string {
	if runtime.GOOS == "windows" {
		return `C:\Windows\System32\drivers\etc\hosts`
	}
	return "/etc/hosts"
}
