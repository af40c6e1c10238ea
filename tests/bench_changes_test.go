//go:build e2e

package tests

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The CLI's only way to more memory or another port is to delete the cluster and start a new one.
func TestBenchChanges(t *testing.T) {
	h := newHost(t)
	inputs := object{"clusterName": benchCluster, "memory": 2500}
	s, record := h.clusterStack("bench", inputs), samples{}
	untilUsable := func(name string, commands ...*exec.Cmd) {
		began := time.Now()
		for _, command := range commands {
			h.measure(command)
		}
		booted, err := time.Parse(time.RFC3339, h.inspect(benchCluster, "{{.State.StartedAt}}"))
		require.NoError(t, err)
		for client := h.client(benchCluster); !usable(client, booted); time.Sleep(100 * time.Millisecond) {
			require.Less(t, time.Since(began), 5*time.Minute)
		}
		record.add(name, time.Since(began).Seconds())
	}
	cli := func(args ...string) *exec.Cmd {
		return h.command("minikube", append(args, "--profile", benchCluster)...)
	}

	s.up()
	for run := range *benchRuns {
		inputs["memory"] = 2600 + 100*run
		untilUsable("pulumi more memory", s.pulumiCommand("up", "--yes"))
		inputs["ports"] = []string{fmt.Sprint(18080+run, ":30080")}
		untilUsable("pulumi a new port", s.pulumiCommand("up", "--yes"))
	}
	for run := range *benchRuns {
		inputs["dnsDomain"] = fmt.Sprint("run", run, ".test")
		untilUsable("pulumi replacement", s.pulumiCommand("up", "--yes"))
		record.add("replacement: stopping the old cluster",
			h.between("Stopping the cluster", "Setting the old cluster aside"))
		record.add("replacement: setting it aside",
			h.between("Setting the old cluster aside", "the old cluster is set aside"))
	}
	s.destroy()
	h.measure(cli("start", sameRuntime))
	for run := range *benchRuns {
		untilUsable(
			"cli delete and start",
			cli("delete"),
			cli("start", sameRuntime, fmt.Sprint("--memory=", 2600+100*run),
				fmt.Sprint("--ports=", 18080+run, ":30080")),
		)
	}
	h.measure(cli("delete"))
	record.report(
		t,
		"bench-changes.json",
		comparison{
			"more memory",
			"pulumi more memory",
			"cli delete and start",
			0.15,
		},
		comparison{"a new port", "pulumi a new port", "cli delete and start", 0.6},
	)
}

// between returns the seconds from one line of the last create's log to another.
func (h *host) between(first, second string) float64 {
	logs, _ := filepath.Glob(filepath.Join(h.home, "logs", "pulumi", "*-create-*"))
	at := map[string]float64{}
	for _, line := range logStep.FindAllStringSubmatch(h.read(logs[len(logs)-1]), -1) {
		at[line[2]], _ = strconv.ParseFloat(line[1], 64)
	}
	require.Contains(h.t, at, first)
	require.Contains(h.t, at, second)
	return at[second] - at[first]
}
