//go:build e2e

package tests

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go4.org/netipx"
)

// composeFile takes an image. Its containers start before the cluster, so they get the network's first addresses.
const composeFile = `
services:
  db: {image: %[1]q, command: [sh, -c, "mkdir -p /www; echo compose >/www/index.html; exec httpd -f -h /www"]}
  client: {image: %[1]q, command: [sleep, 1d]}
networks:
  default:
    name: shared-compose
    ipam: {config: [{subnet: 192.168.100.0/24}]}
`

func TestE2ECompose(t *testing.T) {
	const name, network = "e2e-compose", "shared-compose"
	// This runs after the host's own clean-up, which takes the node off the network.
	var compose func(args ...string) (string, error)
	t.Cleanup(func() { _, _ = compose("down", "--timeout=0") })
	h := newHost(t)
	program := []string{"docker", "compose"}
	if inLab {
		program = []string{"docker-compose"}
	}
	program = append(program, "--project-name=shared", "--file=-")
	compose = func(args ...string) (string, error) {
		command := h.command(program[0], append(program[1:len(program):len(program)], args...)...)
		command.Stdin = strings.NewReader(fmt.Sprintf(composeFile, webImage))
		return output(command)
	}
	printed, err := compose("up", "--detach")
	require.NoError(t, err, printed)

	inputs := object{"clusterName": name, "network": network, "loadBalancer": true}
	s := h.clusterStack("compose", inputs)
	s.addWorkloads()
	s.addService("shop", object{"type": "LoadBalancer"})
	s.addForward("shop", "http")
	requireBothWays := func(t *testing.T) {
		require.Equal(t, "compose", s.answersInPod(name, "http://db"))
		require.Regexp(t, "^web-",
			h.run("docker", "exec", "shared-client-1", "wget", "-qO-", "http://"+h.balanced(name, "shop")+":8000"))
		require.Regexp(t, "^web-", page(s.url("shop")))
		require.Empty(t, s.preview("--refresh"))
	}

	h.step("pods reach a service by its name, and it reaches a LoadBalancer address", func(t *testing.T) {
		s.up()
		requireBothWays(t)
	})
	address := s.state("cluster").text("ip")
	h.step("so they do after Compose has made its containers again beside a stopped cluster", func(t *testing.T) {
		h.run("docker", "stop", name)
		printed, err := compose("up", "--detach", "--force-recreate", "--timeout=0")
		require.NoError(t, err, printed)
		s.up()
		requireBothWays(t)
	})
	h.step("a new container keeps the node's address", func(t *testing.T) {
		inputs["ports"] = []string{"30080"}
		s.up()
		require.Equal(t, address, s.state("cluster").text("ip"))
		requireBothWays(t)
	})
	h.step("a destroy leaves Compose whole", func(t *testing.T) {
		s.destroy()
		h.requireGone(name)
		require.Equal(t, "compose", h.run("docker", "exec", "shared-client-1", "wget", "-qO-", "http://db"))
	})
}

func TestNodesTwoClustersOnOneNetwork(t *testing.T) {
	const first, second, network = "nodes-east", "nodes-west", "shared-by-two"
	var h *host
	t.Cleanup(func() { _, _ = h.try("docker", "network", "rm", network) })
	h = newNodesHost(t)

	// No network has the name yet, so the first cluster makes it.
	stacks, ranges := map[string]*stack{}, map[string]netipx.IPRange{}
	for _, name := range []string{first, second} {
		s := h.clusterStack(name, object{"clusterName": name, "memory": "2g", "network": network, "loadBalancer": true})
		s.up()
		h.serveOn(name, name)
		h.kubectl(name, "expose", "pod/on-"+name, "--name=shop", "--port=80", "--type=LoadBalancer")
		h.eventually("the Service has an address", func() bool { return h.balanced(name, "shop") != "" })

		settings := h.get(name, "configmap/config", ".data.config", "--namespace=metallb-system")
		balancerRange, err := netipx.ParseIPRange(regexp.MustCompile(`[\d.]+-[\d.]+`).FindString(settings))
		require.NoError(t, err)
		require.True(t, balancerRange.Contains(netip.MustParseAddr(h.balanced(name, "shop"))))
		stacks[name], ranges[name] = s, balancerRange
	}
	ask := func(from, to string) string {
		return h.kubectl(from, "exec", "on-"+from, "--", "wget", "-qO-", "http://"+h.balanced(to, "shop"))
	}

	h.step("their ranges don't overlap, and each reaches the other's Service", func(t *testing.T) {
		require.False(t, ranges[first].Overlaps(ranges[second]), ranges)
		require.Equal(t, "on-"+second, ask(first, second))
		require.Equal(t, "on-"+first, ask(second, first))
	})
	h.step("destroying the one that made the network leaves it and the other whole", func(t *testing.T) {
		stacks[first].destroy()
		h.requireGone(first)
		require.Equal(t, "on-"+second,
			h.run("docker", "run", "--rm", "--network", network, webImage, "wget", "-qO-", h.balanced(second, "shop")))
		require.Empty(t, stacks[second].preview("--refresh"))
	})
	stacks[second].destroy()
	h.requireGone(second)
}
