package simulation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// droppable has a value for each input that shapes a container.
func droppable(t *testing.T) inputs {
	return inputs{
		"network": "shared", "subnet": "192.168.60.0/24", "staticIp": "192.168.60.9",
		"baseImage": "registry.test/base:1",
		"cpus":      3.0, "memory": "3g", "gpus": "all", "listenAddress": "127.0.0.1", "ports": list("30000"),
		"mountString": t.TempDir() + ":/app", "mounts": list(inputs{"hostPath": t.TempDir(), "nodePath": "/app"}),
	}
}

func TestACreateThatDropsAnInputFailsUntilItKeepsIt(t *testing.T) {
	for input, value := range droppable(t) {
		t.Run(input, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				s.dropped, s.inputs[input] = input, value
				for range 2 {
					_, err := s.up(nil)
					require.ErrorContains(t, err, input+": the node ours ")
				}
				s.dropped = ""
				s.upTo(nil)
			})
		})
	}
}

func TestANewContainerThatDropsAChangedInputIsTakenBack(t *testing.T) {
	values := droppable(t)
	values["listenAddress"] = "127.0.0.2"
	for _, input := range []string{"baseImage", "gpus", "listenAddress", "mountString", "mounts", "ports"} {
		t.Run(input, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				s.upTo(inputs{"containerRuntime": "docker"})
				planted, before := s.mark(), s.nodes["ours"].id
				s.dropped, s.inputs[input] = input, values[input]
				_, err := s.up(nil)
				require.ErrorContains(t, err, input+": the node ours ")
				require.Equal(t, before, s.nodes["ours"].id)
				s.dropped = ""
				s.upTo(nil)
				s.requireIntact(planted)
			})
		})
	}
}

func TestALostContainerMustComeBackOnItsNetwork(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"subnet": "192.168.60.0/24"})
		data := s.plant("ours")
		s.removeNode("ours")
		delete(s.networks, "ours")

		s.makeUsersNetwork("theirs", inputs{"Subnet": "192.168.60.0/25"})
		_, err := s.up(nil)
		require.ErrorContains(t, err, `subnet: 192.168.60.0/24 is taken by the docker network "theirs"`)

		s.usersNetworks, s.dropped = nil, "subnet"
		for range 2 {
			_, err = s.up(nil)
			require.ErrorContains(t, err, `subnet: the node ours is on the network "bridge"`)
		}
		s.dropped = ""
		s.upTo(nil)
		require.Equal(t, "192.168.60.2", s.nodes["ours"].address)
		require.Equal(t, "ours", s.holder(data))
	})
}

func TestAClusterThatHasDoneWithoutAnInputGoesOn(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"network": "shared"})
		s.dropped = "network"
		s.nodes["ours"].made.network, s.nodes["ours"].address = "bridge", "172.17.0.2"
		c, err := s.observe(t.Context())
		require.NoError(t, err)
		c.Config.Nodes[0].IP = "172.17.0.2"
		require.NoError(t, c.SaveConfig())
		s.upTo(nil)
		planted := s.mark()

		s.upTo(inputs{"ports": list("30000")})
		require.Contains(t, s.said.String(), `network: the node ours is on the network \"bridge\"`)
		s.requireIntact(planted)
	})
}

func TestAPreviewRefusesANetworkThatCannotTakeTheNodes(t *testing.T) {
	subnet := inputs{"Subnet": "192.168.49.0/24"}
	for want, prepare := range map[string]func(*stack){
		"network: .* has no IPv4 addresses": func(s *stack) { s.makeUsersNetwork("shared") },
		"network: .* is internal":           func(s *stack) { s.makeUsersNetwork("shared", subnet)["Internal"] = true },
		"network: .* has no room for a node at 192.168.49.255": func(s *stack) {
			s.makeUsersNetwork("shared", inputs{"Subnet": "192.168.49.0/24", "Gateway": "192.168.49.254"})
		},
		"the container db has the address 192.168.49.3 .* docker stop db": func(s *stack) {
			s.makeUsersNetwork("shared", subnet)
			s.runUsersContainer("db", "shared", "192.168.49.3")
			s.inputs["staticIp"] = "192.168.49.3"
		},
		`staticIp: has no effect on the network "bridge"`: func(s *stack) {
			s.makeUsersNetwork("bridge", subnet)
			s.change(inputs{"network": "bridge", "staticIp": "192.168.49.9"})
		},
	} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.inputs["network"] = "shared"
			prepare(s)
			_, err := s.preview()
			require.Error(t, err, want)
			require.Regexp(t, want, strings.ReplaceAll(err.Error(), "`", " "))
		})
	}
}

func TestAContainerThatTookANodesAddressIsNamed(t *testing.T) {
	for name, takeDown := range map[string]func(*stack){
		"stopped": func(s *stack) { s.halt("ours") },
		"removed": func(s *stack) { s.removeNode("ours") },
	} {
		t.Run(name, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				s.upTo(nil)
				takeDown(s)
				s.runUsersContainer("db", "ours", "192.168.49.2")
				_, err := s.up(nil)
				require.ErrorContains(t, err, `the container db has the address 192.168.49.2 on the network "ours"`)
				require.ErrorContains(t, err, "`docker stop db`")
				s.removeContainer("db")
				s.upTo(nil)
			})
		})
	}
}

func TestAPreviewRefusesALimitThatTheEngineCannotSet(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.lacksCPUCgroup = true
		s.upTo(nil)
		s.inputs["cpus"] = 4.0
		_, err := s.preview()
		require.ErrorContains(t, err, "cpus: this Docker can't limit CPUs")
	})
}
