package home

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALockHoldsAcrossProcessesAndLeavesNoFile(t *testing.T) {
	if counter := os.Getenv("COUNT_IN"); counter != "" {
		for range 50 {
			release, err := Lock(t.Context(), "counter", func() {})
			require.NoError(t, err)
			content, _ := os.ReadFile(counter)
			count, _ := strconv.Atoi(string(content))
			require.NoError(t, os.WriteFile(counter, []byte(strconv.Itoa(count+1)), 0o600))
			release()
		}
		return
	}
	counter := filepath.Join(t.TempDir(), "counter")
	t.Setenv("TMPDIR", filepath.Dir(counter))
	t.Setenv("COUNT_IN", counter)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	var processes sync.WaitGroup
	for range 3 {
		processes.Go(func() {
			printed, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
			assert.NoError(t, err, "%s", printed)
		})
	}
	processes.Wait()
	content, err := os.ReadFile(counter)
	require.NoError(t, err)
	require.Equal(t, "150", string(content))
	left, err := os.ReadDir(filepath.Dir(lockPath("any")))
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestWaitingForALockCanBeCancelled(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	release, err := Lock(t.Context(), "busy", func() {})
	require.NoError(t, err)
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	_, err = Lock(ctx, "busy", cancel)
	require.ErrorIs(t, err, context.Canceled)
}
