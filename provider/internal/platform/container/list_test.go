//go:build unix

package container

import (
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// listsEverything is an engine that ignores every filter. It prints labels both as Docker and as Podman does.
const listsEverything = `#!/bin/sh
case $1 in
  ps) echo 1 2 ;;
  container) echo '[{"Name":"/dev","Mounts":[{"Name":"dev"}]},
    {"Name":"other-dev","Mounts":[{"Name":"other-dev"}]}]' ;;
  *) printf '%s\n' 'dev a=b,created_by.minikube.sigs.k8s.io=true' \
    'dev-m02 map[a:b created_by.minikube.sigs.k8s.io:true]' \
    'dev-m03 not.created_by.minikube.sigs.k8s.io=true' 'dev-m04' \
    'other-dev created_by.minikube.sigs.k8s.io=true' ;;
esac`

func TestNoFilterIsTrusted(t *testing.T) {
	const nodes = `dev(-m[0-9]+)?`
	engine := Client{Program: filepath.Join(t.TempDir(), "engine")}
	require.NoError(t, os.WriteFile(engine.Program, []byte(listsEverything), 0o755))
	names := func(found map[string]*Container, err error) []string {
		require.NoError(t, err)
		return slices.Collect(maps.Keys(found))
	}
	require.Equal(t, []string{"dev"}, names(engine.Named(t.Context(), nodes)))
	require.Equal(t, []string{"dev"}, names(engine.Volumes().Users(t.Context(), "dev")))
	require.Empty(t, names(engine.Labelled(t.Context(), "a", "b")))

	volumes, err := engine.Volumes().OfMinikube(t.Context(), nodes)
	require.NoError(t, err)
	require.Equal(t, []string{"dev", "dev-m02"}, volumes)
	networks, err := engine.Networks().OfMinikube(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"dev", "dev-m02", "other-dev"}, networks)
}

func TestAnotherNetworkMayHoldAnything(t *testing.T) {
	engine := Client{Program: filepath.Join(t.TempDir(), "engine")}
	require.NoError(t, os.WriteFile(engine.Program, []byte(`#!/bin/sh
[ $2 = ls ] && printf 'dual\nodd\n' || echo '[
  {"Name": "dual", "IPAM": {"Config": [
    {"Subnet": "fd00::/64", "Gateway": "fd00::1/64"},
    {"Subnet": "10.1.0.0/16", "Gateway": "10.1.0.9/16"}]}},
  {"Name": "odd", "IPAM": {"Config": [{"Subnet": "invalid Prefix", "Gateway": "<nil>"}]}}]'`), 0o755))
	networks, err := engine.Networks().describe(t.Context(), "dual", "odd")
	require.NoError(t, err)
	require.Equal(t, "10.1.0.9", networks[0].Gateway.String())
	subnets, err := engine.Networks().Subnets(t.Context())
	require.NoError(t, err)
	require.Equal(t, map[string]netip.Prefix{"dual": netip.MustParsePrefix("10.1.0.0/16")}, subnets)
}
