package image

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheProbeStartsAsAProgramForItsCPUDoes(t *testing.T) {
	// These are the first 20 bytes of a program, which are all that the kernel reads to choose an emulator.
	for architecture, want := range map[string]string{
		"amd64":   "7f454c4602010100000000000000000002003e00",
		"x86_64":  "7f454c4602010100000000000000000002003e00",
		"arm64":   "7f454c460201010000000000000000000200b700",
		"arm":     "7f454c4601010100000000000000000002002800",
		"s390x":   "7f454c4602020100000000000000000000020016",
		"unknown": "7f454c4600000100000000000000000002000000",
	} {
		header, err := hex.DecodeString(strings.ReplaceAll(cpuScriptArgs(architecture)[0], `\x`, ""))
		require.NoError(t, err)
		require.Equal(t, want, hex.EncodeToString(header[:20]), architecture)
	}
}
