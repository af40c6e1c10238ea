//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A create with an empty cache, whose preload comes from a local server. The base image is already in the engine,
// because the lab has no registry to serve it from.
func TestBenchFirstRun(t *testing.T) {
	const bytesPerSecond = 50e6
	if !inLab {
		t.Skip("it serves the lab's own preload")
	}
	h := newHost(t)
	cache := filepath.Join(h.home, "cache")
	filled, err := filepath.EvalSymlinks(cache)
	require.NoError(t, err)
	preload := "preloaded-tarball/preloaded-images-k8s-v18-" + newRelease + "-containerd-overlay2-amd64.tar.lz4"
	info, err := os.Stat(filepath.Join(filled, preload))
	require.NoError(t, err)
	downloadSeconds := float64(info.Size()) / bytesPerSecond

	m := h.serveMirror(filled, map[string]time.Duration{"preload": time.Duration(downloadSeconds * 1e9)})
	m.steady = true
	s, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	s.extraEnv = []string{"HTTPS_PROXY=http://" + m.upstream, "SSL_CERT_FILE=" + m.caFile}
	create := func() float64 {
		seconds, _ := h.measure(s.pulumiCommand("up", "--yes"))
		require.FileExists(t, filepath.Join(cache, preload))
		s.destroy()
		return seconds
	}

	// The first run is a warm-up.
	for run := -1; run < *benchRuns; run++ {
		if run == 0 {
			clear(record)
		}
		require.NoError(t, os.RemoveAll(cache)) // at first, this is only a link to the filled cache
		firstRun := create()
		record.add("the first run", firstRun)
		record.add("the download", downloadSeconds)
		record.add("the first run without the download", firstRun-downloadSeconds)
		record.add("create", create())
	}
	record.report(
		t,
		"bench-first-run.json",
		comparison{"first run", "the first run without the download", "create", 0.6},
	)
}
