package linked

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThePreloadIsSkippedUntilTheNextCommand(t *testing.T) {
	flag := StartCommand().Flags().Lookup("preload")
	var skip PreloadSkip
	skip.Begin()
	skip.Begin()
	skip.Read("I0101 preload.go:1] Checking if preload exists\n")
	require.Equal(t, "false", flag.Value.String())
	skip.Read("I0101 cli_runner.go:1] Run: docker info\n")
	require.Equal(t, []any{"true", false}, []any{flag.Value.String(), flag.Changed})
}
