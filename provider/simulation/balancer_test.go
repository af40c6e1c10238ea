package simulation

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/require"
	"go4.org/netipx"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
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
		neighbour := &home.Profile{
			Home:   s.site.Home,
			Name:   "neighbour",
			Config: &home.Config{Name: "neighbour", Nodes: []config.Node{{}}},
		}
		neighbour.SetBalancerRange(netipx.MustParseIPRange("192.168.49.240-192.168.49.250"))
		require.NoError(t, neighbour.SaveConfig())
		for addresses, want := range map[string]string{
			"192.168.50.10-192.168.50.20": "not within the cluster's network, 192.168.49.0/24",
			"192.168.49.0/28":             "the address of the gateway or of a node",
			"192.168.49.255":              "no usable host address",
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
		require.ErrorContains(t, err, "loadBalancerRange: is required with the virtualbox driver")
	})
}

func TestANewClusterAsksForTheNetworkOfItsRange(t *testing.T) {
	m := newSite(t)
	given := inputs{"loadBalancerRange": "192.168.60.200-192.168.60.220"}
	require.Contains(t, boot.CreateArgs(m.Library, parse(t, m, given).Values), "--subnet=192.168.60.0/24")
	given["network"] = "shared"
	require.NotContains(t, boot.CreateArgs(m.Library, parse(t, m, given).Values), "--subnet=192.168.60.0/24")
}

func TestARangeFromTheCLIStaysOnlyIfItIsFree(t *testing.T) {
	for byHand, want := range map[string]string{
		"192.168.49.50-192.168.49.60": "",
		"192.168.49.1-192.168.49.60":  "192.168.49.222-192.168.49.253",
	} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.upTo(nil)
			s.editProfile(func(p *home.Profile) { p.SetBalancerRange(netipx.MustParseIPRange(byHand)) })
			s.upTo(inputs{"loadBalancer": true})
			require.Equal(t, cmp.Or(want, byHand), s.balancerRange())
		})
	}
}
