package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The engines are put in by replacing text, which would silently do nothing if the generator changed its layout.
func TestTheNodeJSSDKAsksForTheProjectsReleaseOfNodeJS(t *testing.T) {
	t.Chdir("../../../..")
	release, err := os.ReadFile(".node-version")
	require.NoError(t, err)
	pkg, err := bindSchema()
	require.NoError(t, err)

	generated, err := generateNodeJS(pkg)
	require.NoError(t, err)

	var manifest struct{ Engines map[string]string }
	require.NoError(t, json.Unmarshal(generated["package.json"], &manifest))
	require.Equal(t, ">="+strings.TrimSpace(string(release)), manifest.Engines["node"])
}
