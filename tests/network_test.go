//go:build e2e

package tests

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFaultsTheUsersNetwork(t *testing.T) {
	const name, network, neighbour = "faults-network", "users-network", "users-neighbour"
	// This runs after the host's own clean-up, which takes the node off the network.
	var h *host
	removeNetwork := func() {
		_, _ = h.try("docker", "rm", "--force", neighbour)
		_, _ = h.try("docker", "network", "rm", network)
	}
	t.Cleanup(removeNetwork)
	h = newHost(t)
	makeNetwork := func(flags ...string) {
		removeNetwork()
		h.run("docker", append([]string{"network", "create", network}, flags...)...)
	}
	runNeighbour := func() { h.run("docker", "run", "--detach", "--name", neighbour, "--network", network, webImage) }
	requireOnNetwork := func() {
		const places = "{{range $name, $place := .NetworkSettings.Networks}}{{$name}} {{$place.IPAddress}}{{end}}"
		require.Equal(h.t, network+" 192.168.100.2", h.inspect(name, places))
		h.requireUsable(name, "cluster.local")
	}
	const taken = "the container " + neighbour + " has the address 192.168.100.2 .*`docker stop " + neighbour + "`"
	inputs := object{"clusterName": name, "network": "host"}
	s := h.clusterStack("network", inputs)

	h.step("a preview refuses a network that can't take the node", func(t *testing.T) {
		require.Contains(t, s.fails("preview"), `network: the network "host" has no IPv4 addresses`)
		inputs["network"] = network
		makeNetwork("--internal", "--subnet=192.168.100.0/25")
		require.Contains(t, s.fails("preview"), "is internal")
		makeNetwork("--subnet=192.168.100.0/25")
		runNeighbour()
		inputs["staticIp"] = "192.168.100.2"
		require.Regexp(t, taken, s.fails("preview"))
		delete(inputs, "staticIp")
	})
	h.step("a create says that a network needs a subnet", func(t *testing.T) {
		makeNetwork()
		tenth := h.run("docker", "network", "inspect", network, "--format", "{{(index .IPAM.Config 0).Gateway}}0")
		_, err := h.try("docker", "run", "--rm", "--network", network, "--ip", tenth, "--entrypoint=true", webImage)
		if err == nil {
			t.Skip("this Docker gives fixed addresses on any network")
		}
		require.Contains(t, s.upFails(), "make it again with `docker network create --subnet RANGE`")
		s.destroy()
	})
	h.step("a network without a gateway gets the node", func(t *testing.T) {
		makeNetwork("--subnet=192.168.100.0/25")
		s.up()
		requireOnNetwork()
		require.Empty(t, s.preview("--refresh"))
	})
	requireIntact := h.markData(name)
	h.step("a container that took the stopped node's address is named", func(t *testing.T) {
		h.run("docker", "stop", name)
		runNeighbour()
		require.Regexp(t, taken, s.upFails())
		h.run("docker", "stop", "--time=0", neighbour)
	})
	h.step("a new container is on the network too", func(t *testing.T) {
		inputs["ports"] = []string{"127.0.0.1:18080:30080", "30000-30001:30000-30001/udp"}
		inputs["memory"], inputs["cpus"] = "2500mb", 2
		inputs["listenAddress"], inputs["mountString"] = "127.0.0.1", h.folder+":/app:ro"
		require.NotRegexp(t, `\w+: the node `+name+" ", s.up(), "a warning of an input that the container lacks")
		requireOnNetwork()
		requireIntact()
	})
	s.destroy()
	h.requireGone(name)
	h.run("docker", "network", "inspect", network)
}
