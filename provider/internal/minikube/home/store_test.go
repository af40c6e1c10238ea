package home

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"
)

func TestAProfileThatWasHandedOutNeverChanges(t *testing.T) {
	first := &Profile{
		Home:   Home{t.TempDir()},
		Name:   "ours",
		Record: &Record{Format: RecordFormat, Pools: map[string]*PoolRecord{"a": {CPUs: 1}}},
		Config: &Config{config.ClusterConfig{Name: "ours", Nodes: []config.Node{{IP: "old"}}}},
	}
	store := &Store{Profile: first}
	editRecord := func(r *Record) { r.Pools["a"].CPUs = 2 }
	editConfig := func(c *Config) error {
		c.Nodes[0].IP = "new"
		return nil
	}
	require.NoError(t, store.Stage("cpus", editRecord, editConfig))

	require.Equal(t, 1, first.Record.Pools["a"].CPUs)
	require.Equal(t, "old", first.Nodes[0].IP)
	require.Empty(t, first.Record.Pending)

	saved, err := first.Home.Load("ours")
	require.NoError(t, err)
	require.Equal(t, store.Profile, saved)
	require.Equal(t, 2, saved.Record.Pools["a"].CPUs)
	require.Equal(t, "new", saved.Nodes[0].IP)
	require.Equal(t, []string{"cpus"}, saved.Record.Pending)
}
