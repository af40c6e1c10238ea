package cluster

import (
	"cmp"
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
	"go4.org/netipx"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

func (s *stack) balancerRange() string {
	return s.controlPlane(s.cluster.Name).balancer.loaded.String()
}

func TestTheLoadBalancerChangesInPlace(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"loadBalancer": true})
		require.Equal(t, "192.168.49.222-192.168.49.253", s.balancerRange())
		planted := s.mark()
		s.upTo(inputs{"loadBalancerRange": "192.168.49.100-192.168.49.110"})
		s.upTo(inputs{"loadBalancerRange": nil})
		require.Equal(t, "192.168.49.222-192.168.49.253", s.balancerRange())

		s.disableOutside("ours", "metallb")
		require.Equal(t, update, s.upTo(nil).cluster)
		s.controlPlane("ours").balancer = fakeBalancer{}
		require.Equal(t, update, s.upTo(nil).cluster, "its namespace was deleted")

		s.upTo(inputs{"loadBalancer": false, "addons": list("metallb")})
		s.upTo(inputs{"addons": nil})
		s.requireIntact(planted)
	})
}

func TestARangeThatCannotWorkIsRefusedAtPreview(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		neighbour := &home.Profile{Home: s.manager.Home, Name: "neighbour", Config: &config.ClusterConfig{Name: "neighbour", Nodes: []config.Node{{}}}}
		neighbour.SetBalancerRange(netipx.MustParseIPRange("192.168.49.240-192.168.49.250"))
		require.NoError(t, neighbour.SaveConfig())
		for addresses, want := range map[string]string{
			"192.168.50.10-192.168.50.20": "not within the cluster's network, 192.168.49.0/24",
			"192.168.49.0/28":             "overlaps the network's gateway",
			"192.168.49.255":              "no address that a host can have",
			"192.168.49.224/27":           "the load balancer of the cluster neighbour",
		} {
			s.change(inputs{"loadBalancerRange": addresses})
			_, err := s.preview()
			require.ErrorContains(t, err, want)
		}
		s.upTo(inputs{"loadBalancerRange": nil, "loadBalancer": true})
		require.Equal(t, "192.168.49.208-192.168.49.239", s.balancerRange())
	})
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.change(inputs{"loadBalancer": true})
		_, err := s.preview()
		require.ErrorContains(t, err, "loadBalancerRange: is required with the kvm2 driver")
	})
}

func TestANewClusterAsksForTheNetworkOfItsRange(t *testing.T) {
	m := newManager(t)
	given := inputs{"loadBalancerRange": "192.168.60.200-192.168.60.220"}
	require.Contains(t, createArgs(m.Library, parse(t, m, given).Values), "--subnet=192.168.60.0/24")
	given["network"] = "shared"
	require.NotContains(t, createArgs(m.Library, parse(t, m, given).Values), "--subnet=192.168.60.0/24")
}

func TestARangeFromTheCLIStaysOnlyIfItIsFree(t *testing.T) {
	for byHand, want := range map[string]string{"192.168.49.50-192.168.49.60": "", "192.168.49.1-192.168.49.60": "192.168.49.222-192.168.49.253"} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.upTo(nil)
			s.editProfile(func(p *home.Profile) { p.SetBalancerRange(netipx.MustParseIPRange(byHand)) })
			s.upTo(inputs{"loadBalancer": true})
			require.Equal(t, cmp.Or(want, byHand), s.balancerRange())
		})
	}
}

func TestANodeNeverGetsOneOfTheLoadBalancersAddresses(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.editProfile(func(p *home.Profile) { p.Config.Nodes[0].IP = "192.168.49.2" })
		s.upTo(inputs{"loadBalancerRange": "192.168.49.3-192.168.49.9"})
		s.change(inputs{"nodes": 2.0})
		_, err := s.up(nil)
		require.ErrorContains(t, err, "the next node would have the address 192.168.49.3")
		s.upTo(inputs{"loadBalancerRange": nil, "loadBalancer": true})
	})
}

func TestANodeOfAnotherHomeIsAStranger(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		c, err := s.observe(t.Context())
		require.NoError(t, err)
		labelled := func(label string) (one *container.Container) {
			one = &container.Container{}
			one.Config.Labels = map[string]string{label: "true"}
			return one
		}
		const byMinikube = "created_by.minikube.sigs.k8s.io"
		network := &container.Network{Members: map[string]*container.Container{
			"ours": labelled(byMinikube), "ours_spare": labelled(byMinikube), "ours_forward_a": labelled(machines.GuestLabel),
		}}
		_, stranger := c.claims(network)
		require.Empty(t, stranger)
		network.Members["theirs"] = labelled(byMinikube)
		_, stranger = c.claims(network)
		require.Equal(t, "theirs", stranger)
	})
}

func TestChosenAddressesAreFreeAndOnTheNetwork(t *testing.T) {
	random, chosen := rand.New(rand.NewPCG(1, 0)), 0
	for range 500 {
		subnet := netip.PrefixFrom(netip.MustParseAddr("10.1.0.0"), 16+random.IntN(15))
		var taken claims
		for range random.IntN(6) {
			taken = append(taken, claim{IPRange: single(offset(subnet.Addr(), sizeOf(subnet)-1-random.IntN(min(100, sizeOf(subnet)))))})
		}
		if addresses, err := freeRange(subnet, taken); err == nil {
			chosen++
			require.Nil(t, taken.on(addresses))
			require.True(t, hosts(subnet).Contains(addresses.To().Next()), "the last is for HA: %s in %s", addresses, subnet)
			require.False(t, addresses.From().Less(offset(subnet.Addr(), sizeOf(subnet)/2)), "nodes come from below")
			taken = append(taken, claim{IPRange: addresses})
		}
		if guest, err := guestAddress(subnet, taken); err == nil {
			require.Nil(t, taken.on(single(guest)))
			require.True(t, hosts(subnet).Contains(guest))
		} else {
			require.Greater(t, subnet.Bits(), 28)
		}
	}
	require.Greater(t, chosen, 300)
}
