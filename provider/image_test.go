package provider

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPullThatCannotWorkIsRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for want, given := range map[string]inputs{
		"pull: can't be used with archive": {"archive": "app.tar"},
		"pull: needs a name such as":       {"name": "sha256:" + strings.Repeat("1", 64)},
		"give name, archive, or both":      {},
	} {
		given["clusterName"] = "dev"
		given["pull"] = true
		require.Contains(t, failures(t, plugin, imageToken, given), want)
	}
	require.Empty(t, failures(t, plugin, imageToken, inputs{"clusterName": "dev", "name": unknown, "pull": true}))
}
