package container

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var jobID, databaseID = strings.Repeat("a", 64), strings.Repeat("b", 64)

func TestAContainerIsKnownByItsHostsFile(t *testing.T) {
	require.Nil(t, enclosureOf([]mountPoint{{path: "/", root: "/"}}))

	ofDocker := enclosureOf([]mountPoint{{path: "/etc/hosts", root: "/docker/containers/" + jobID + "/hosts"}})
	require.Equal(t, jobID, ofDocker.NetworkOwner)

	pod := enclosureOf([]mountPoint{
		{path: "/etc/hosts", root: "/var/lib/kubelet/pods/1234/etc-hosts"},
		{path: "/mnt/hosts", root: "/docker/containers/" + jobID + "/hosts"},
	})
	require.Empty(t, pod.NetworkOwner)
}

func TestADevContainerOnItsDatabasesNetworkHasItsOwnMounts(t *testing.T) {
	database := &Container{ID: databaseID, Mounts: []Mount{{Source: "/volumes/db", Destination: "/db-data"}}}
	job := &Container{ID: jobID, Mounts: []Mount{{Source: "/home/shop", Destination: "/workspaces/shop"}}}
	job.HostConfig.NetworkMode = "container:" + databaseID
	enclosure := &Enclosure{NetworkOwner: databaseID, MountPoints: []string{"/etc/hosts", "/workspaces/shop"}}

	caller := identifyCaller(enclosure, map[string]*Container{"db": database, "job": job})
	require.Equal(t, "container:"+databaseID, caller.LoopbackNetwork())
	require.Equal(t, job.Mounts, caller.mounts)

	require.Nil(t, identifyCaller(enclosure, map[string]*Container{"job": job}), "another engine's container")
}

func TestPathsAreTranslatedByTheInnermostMount(t *testing.T) {
	caller := &Caller{mounts: []Mount{
		{Source: "/home/shop", Destination: "/workspaces/shop"},
		{Source: "/volumes/modules", Destination: "/workspaces/shop/node_modules"},
		{Destination: "/workspaces/shop/tmpfs"},
	}}
	for own, onHost := range map[string]string{
		"/workspaces/shop":                  "/home/shop",
		"/workspaces/shop/a b/src":          "/home/shop/a b/src",
		"/workspaces/shop/node_modules/lib": "/volumes/modules/lib",
	} {
		translated, err := caller.EnginePath(own)
		require.NoError(t, err)
		require.Equal(t, onHost, translated)
		require.Equal(t, own, caller.OwnPath(onHost))
	}

	for _, own := range []string{"/workspaces/shop2", "/workspaces", "/workspaces/shop/tmpfs/file"} {
		_, err := caller.EnginePath(own)
		require.ErrorContains(t, err, own+" exists only inside the container")
	}
}

func TestARemoteEngineNeedsAListenAddress(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix:///var/run/docker.sock")
	host, err := ConnectHost("docker", "192.0.2.7")
	require.NoError(t, err)
	require.Equal(t, Loopback, host)

	t.Setenv("DOCKER_HOST", "tcp://docker:2376")
	_, err = ConnectHost("docker", "")
	require.ErrorContains(t, err, "listenAddress: is required")
	for listenAddress, want := range map[string]string{AllAddresses: "docker", "192.0.2.7": "192.0.2.7"} {
		host, err := ConnectHost("docker", listenAddress)
		require.NoError(t, err)
		require.Equal(t, want, host)
	}
}

func TestOnlyAListenAddressOpensAPortBeyondTheLoopback(t *testing.T) {
	for listenAddress, want := range map[string][]string{
		"":           {Loopback},
		"192.0.2.7":  {Loopback, "192.0.2.7"},
		AllAddresses: {AllAddresses},
	} {
		require.Equal(t, want, Service{Port: 80, ListenAddress: listenAddress}.publishedAddresses())
	}
}
