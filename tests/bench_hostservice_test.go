//go:build e2e

package tests

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestBenchHostService times the `up` that moves a Service to the host, and the one that moves it back. Its round trips
// start on the host, and go through a NodePort. So, like those of a Forward, they pass kube-proxy's rules once.
func TestBenchHostService(t *testing.T) {
	h := newHost(t)
	s, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	timeUp := func(name string) {
		seconds, _ := h.measure(s.pulumiCommand("up"))
		record.add(name, seconds)
	}
	s.up() // to warm the caches
	for range min(*benchRuns, 3) {
		s.destroy()
		timeUp("create")
	}

	h.kubectl(benchCluster, "run", "peer", "--image", webImage, "--command", "--", "sh", "-c", echoAndFlood)
	h.kubectl(benchCluster, "wait", "pod/peer", "--for=condition=Ready", "--request-timeout=0")
	h.kubectl(benchCluster, "expose", "pod/peer", "--name=stays", "--port=7000")
	h.kubectl(benchCluster, "expose", "pod/peer", "--name=moves", "--port=7000", "--type=NodePort")
	s.addForward("stays", 7000)["service"] = "stays"
	s.up()
	addresses := map[string]string{
		"forward": s.state("to-stays").text("address"),
		"host service": s.state("cluster").
			text("ip") +
			":" + h.get(
			benchCluster,
			"service/moves",
			".spec.ports[0].nodePort",
		),
	}
	port := echoOnHost(t)

	for range *benchRuns {
		s.addHostService("moves", 7000, port)
		timeUp("switch to the host")
		for side, address := range addresses {
			open := dialEcho(t, address)
			record.add(side+" round trip, us", medianMicroseconds(1000, func() { exchange(t, open) }))
			require.NoError(t, open.Close())
			record.add(side+" connection with a round trip, us",
				medianMicroseconds(100, func() { require.NoError(t, dialEcho(t, address).Close()) }))
		}
		delete(s.resources, "host-moves")
		timeUp("switch back")
	}
	s.destroy()
	record.report(t, "bench-hostservice.json",
		comparison{"switch to the host", "switch to the host", "create", 0.3},
		comparison{"switch back", "switch back", "create", 0.3},
		comparison{"round trip", "host service round trip, us", "forward round trip, us", 1})
}

// echoOnHost returns the port of a server that sends back what it gets.
func echoOnHost(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer connection.Close()
				_, _ = io.Copy(connection, connection)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}
