//go:build e2e

package tests

import (
	"bufio"
	"io"
	"net"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The pod echoes on port 7000, and sends floodSize on 7001.
const (
	echoAndFlood = `busybox nc -ll -p 7000 -e cat & ` +
		`exec busybox nc -ll -p 7001 -e dd if=/dev/zero bs=1M count=256 status=none`
	floodSize = 256 << 20
)

func TestBenchForward(t *testing.T) {
	h := newHost(t)
	s, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	s.up()
	h.kubectl(benchCluster, "run", "peer", "--image", webImage, "--command", "--", "sh", "-c", echoAndFlood)
	h.kubectl(benchCluster, "wait", "pod/peer", "--for=condition=Ready", "--request-timeout=0")
	addresses := map[string][]string{}
	for _, port := range []string{"7000", "7001"} {
		h.kubectl(benchCluster, "expose", "pod/peer", "--name=port-"+port, "--port="+port)
		s.resources[port] = object{
			"type":       "minikube:Forward",
			"properties": object{"clusterName": benchCluster, "service": "port-" + port, "port": port},
		}
		s.up()
		addresses["forward"] = append(addresses["forward"], s.state(port).text("address"))
		addresses["kubectl"] = append(addresses["kubectl"], h.portForward(benchCluster, "service/port-"+port, ":"+port))
	}
	for run := -1; run < *benchRuns; run++ {
		if run == 0 {
			clear(record)
		}
		for _, side := range []string{"forward", "kubectl"} {
			echo, flood := addresses[side][0], addresses[side][1]
			open := dialEcho(t, echo)
			record.add(side+" round trip, us", medianMicroseconds(1000, func() { exchange(t, open) }))
			require.NoError(t, open.Close())
			record.add(side+" connection with a round trip, us",
				medianMicroseconds(100, func() { require.NoError(t, dialEcho(t, echo).Close()) }))
			record.add(side+" 256 MB, ms", medianMicroseconds(1, func() { drain(t, flood) })/1000)
			record.add(side+" 200 connections at once, ms",
				medianMicroseconds(1, func() { holdAtOnce(t, echo, 200) })/1000)
		}
	}
	s.destroy()
	var comparisons []comparison
	measures := []string{
		"round trip, us", "connection with a round trip, us", "256 MB, ms", "200 connections at once, ms",
	}
	for _, name := range measures {
		comparisons = append(comparisons, comparison{name, "forward " + name, "kubectl " + name, 1})
	}
	record.report(t, "bench-forward.json", comparisons...)
}

// portForward runs kubectl's until the test ends, and returns its address.
func (h *host) portForward(cluster string, args ...string) string {
	command := h.command(
		"kubectl",
		append([]string{"--context", cluster, "port-forward", "--address=127.0.0.1"}, args...)...)
	printed, err := command.StdoutPipe()
	require.NoError(h.t, err)
	require.NoError(h.t, command.Start())
	h.t.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(h.t, err)
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(line)
}

func medianMicroseconds(times int, work func()) float64 {
	took := make([]time.Duration, times)
	for i := range took {
		began := time.Now()
		work()
		took[i] = time.Since(began)
	}
	slices.Sort(took)
	return float64(took[times/2].Microseconds())
}

func dial(t *testing.T, address string) net.Conn {
	connection, err := net.Dial("tcp", address)
	require.NoError(t, err)
	require.NoError(t, connection.SetDeadline(time.Now().Add(2*time.Minute)))
	return connection
}

func dialEcho(t *testing.T, address string) net.Conn {
	connection := dial(t, address)
	exchange(t, connection)
	return connection
}

func exchange(t *testing.T, connection net.Conn) {
	_, err := connection.Write([]byte("ping"))
	require.NoError(t, err)
	answer := make([]byte, 4)
	_, err = io.ReadFull(connection, answer)
	require.NoError(t, err)
	require.Equal(t, "ping", string(answer))
}

func drain(t *testing.T, address string) {
	connection := dial(t, address)
	defer connection.Close()
	_, err := io.CopyN(io.Discard, connection, floodSize)
	require.NoError(t, err)
}

// holdAtOnce has each connection answer while all are open.
func holdAtOnce(t *testing.T, address string, count int) {
	open := make([]net.Conn, count)
	for i := range open {
		open[i] = dialEcho(t, address)
		defer open[i].Close()
	}
	for _, connection := range open {
		exchange(t, connection)
	}
}
