package ipam

import (
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

func TestChosenAddressesAreFreeAndOnTheNetwork(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	chosen := 0
	for range 500 {
		subnet := netip.PrefixFrom(netip.MustParseAddr("10.1.0.0"), 16+random.IntN(15))
		var taken reservations
		for range random.IntN(6) {
			nearTop := sizeOf(subnet) - 1 - random.IntN(min(100, sizeOf(subnet)))
			taken = append(taken, reservation{IPRange: single(offset(subnet.Addr(), nearTop))})
		}
		if addresses, err := freeRange(subnet, taken); err == nil {
			chosen++
			require.Nil(t, taken.overlapping(addresses))
			next := addresses.To().Next()
			require.True(t, hosts(subnet).Contains(next), "the last is for HA: %s in %s", addresses, subnet)
			require.False(t, addresses.From().Less(offset(subnet.Addr(), sizeOf(subnet)/2)), "nodes come from below")
			taken = append(taken, reservation{IPRange: addresses})
		}
		if guest, err := guestAddress(subnet, taken); err == nil {
			require.Nil(t, taken.overlapping(single(guest)))
			require.True(t, hosts(subnet).Contains(guest))
		} else {
			require.Greater(t, subnet.Bits(), 28)
		}
	}
	require.Greater(t, chosen, 300)
}

func TestANodeOfAnotherHomeIsForeign(t *testing.T) {
	site := &observe.Site{Home: home.Home{Dir: t.TempDir()}}
	c := &observe.Cluster{Site: site, Profile: &home.Profile{Home: site.Home, Name: "ours", Record: &home.Record{}}}
	nodes := []config.Node{{ControlPlane: true}}
	c.Config = &home.Config{Name: "ours", Nodes: nodes}
	require.NoError(t, c.SaveConfig())
	labelled := func(label string) *container.Container {
		one := &container.Container{}
		one.Config.Labels = map[string]string{label: "true"}
		return one
	}
	const byMinikube = "created_by.minikube.sigs.k8s.io"
	network := &container.Network{Members: map[string]*container.Container{
		"ours":           labelled(byMinikube),
		"ours_spare":     labelled(byMinikube),
		"ours_forward_a": labelled(machines.GuestLabel),
	}}
	_, foreignNode := reservationsOf(c, network)
	require.Empty(t, foreignNode)
	network.Members["theirs"] = labelled(byMinikube)
	_, foreignNode = reservationsOf(c, network)
	require.Equal(t, "theirs", foreignNode)
}
