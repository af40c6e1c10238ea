package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// setting returns an input as it counts with the cluster's driver.
func (n *creation) setting(name string) options.Value {
	if !options.Named(name).UsedBy(cmp.Or(n.c.Driver, driver.Docker)) {
		return nil
	}
	return n.c.manager.Library.Effective(n.Values, name)
}

func (n *creation) wantedSubnet() netip.Prefix {
	return options.NodeNetwork(n.setting(options.StaticIp), n.setting(options.Subnet))
}

// holdingSubnet keeps another create from finding the same range free until the steps have taken it.
func (n *creation) holdingSubnet(ctx context.Context, steps ...step) error {
	if wanted := n.wantedSubnet(); wanted.IsValid() {
		release, err := home.Lock(ctx, "_subnet_"+wanted.Addr().String(), func() { n.c.log.Progress("Waiting for another cluster with this subnet") })
		if err != nil {
			return err
		}
		defer release()
	}
	return inOrder(ctx, steps...)
}

// checkSubnet fails when a new cluster can't have the range that it asks for. minikube would take another, without a word.
func (n *creation) checkSubnet(ctx context.Context) error {
	c, input := n.c, options.Subnet
	if n.setting(options.StaticIp) != nil {
		input = options.StaticIp
	}
	wanted, engine := n.wantedSubnet(), c.machines.Engine()
	if !wanted.IsValid() || engine == nil {
		return nil
	}
	subnets, err := engine.Subnets(ctx)
	if err != nil {
		return err
	}
	own := cmp.Or(n.setting(options.Network).String(), c.Name)
	if has, exists := subnets[own]; exists && has.Overlaps(wanted) {
		return nil
	} else if exists {
		return fmt.Errorf("%s: the cluster would join the network %q, which has %s; remove that network, or unset %[1]s", input, own, has)
	}
	holder := ""
	if c.machines.Traits().Local {
		holder = interfaceAt(wanted.Addr())
	}
	for name, has := range subnets {
		if has.Overlaps(wanted) {
			holder = fmt.Sprintf("the %s network %q, with %s", engine.Program, name, has)
		}
	}
	if holder != "" {
		return fmt.Errorf("%s: %s is taken by %s; choose another range, or free that one", input, wanted, holder)
	}
	return nil
}

// interfaceAt names the interface of this host whose network has the address, or returns "".
func interfaceAt(address netip.Addr) string {
	interfaces, _ := net.Interfaces() // minikube then fails on the same question
	for _, one := range interfaces {
		networks, _ := one.Addrs()
		for _, network := range networks {
			if has, _ := netip.ParsePrefix(network.String()); has.Contains(address) {
				return fmt.Sprintf("this host's interface %s, with %s", one.Name, has)
			}
		}
	}
	return ""
}
