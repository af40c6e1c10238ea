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

func TestANodeOfAnotherHomeIsAStranger(t *testing.T) {
	site := &observe.Site{Home: home.Home{Dir: t.TempDir()}}
	c := &observe.Cluster{Site: site, Profile: &home.Profile{Home: site.Home, Name: "ours", Record: &home.Record{}}}
	c.Config = &home.Config{ClusterConfig: config.ClusterConfig{Name: "ours", Nodes: []config.Node{{ControlPlane: true}}}}
	require.NoError(t, c.SaveConfig())
	labelled := func(label string) (one *container.Container) {
		one = &container.Container{}
		one.Config.Labels = map[string]string{label: "true"}
		return one
	}
	const byMinikube = "created_by.minikube.sigs.k8s.io"
	network := &container.Network{Members: map[string]*container.Container{
		"ours": labelled(byMinikube), "ours_spare": labelled(byMinikube), "ours_forward_a": labelled(machines.GuestLabel),
	}}
	_, stranger := claimsOf(c, network)
	require.Empty(t, stranger)
	network.Members["theirs"] = labelled(byMinikube)
	_, stranger = claimsOf(c, network)
	require.Equal(t, "theirs", stranger)
}
