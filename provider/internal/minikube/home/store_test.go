package home

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"
)

func TestAProfileThatWasHandedOutNeverChanges(t *testing.T) {
	first := &Profile{Home: Home{t.TempDir()}, Name: "ours", Record: &Record{Format: RecordFormat, Pools: map[string]*PoolRecord{"a": {CPUs: 1}}}}
	first.Config = &Config{config.ClusterConfig{Name: "ours", Nodes: []config.Node{{IP: "old"}}}}
	store := &Store{Profile: first}
	require.NoError(t, store.Stage("cpus", func(r *Record) { r.Pools["a"].CPUs = 2 }, func(c *Config) error { c.Nodes[0].IP = "new"; return nil }))
	require.Equal(t, []any{1, "old", 0}, []any{first.Record.Pools["a"].CPUs, first.Nodes[0].IP, len(first.Record.Pending)})

	saved, err := first.Home.Load("ours")
	require.NoError(t, err)
	require.Equal(t, store.Profile, saved)
	require.Equal(t, []any{2, "new", []string{"cpus"}}, []any{saved.Record.Pools["a"].CPUs, saved.Nodes[0].IP, saved.Record.Pending})
}
