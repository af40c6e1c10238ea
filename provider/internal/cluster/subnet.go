package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// checkSubnet fails when a new cluster can't have the range that it asks for. minikube would take another, without a word.
func (n *creation) checkSubnet(ctx context.Context) error {
	c, library := n.c, n.c.manager.Library
	input, staticIP := options.Subnet, library.Effective(n.Values, options.StaticIp)
	if staticIP != nil {
		input = options.StaticIp
	}
	wanted, engine := options.NodeNetwork(staticIP, library.Effective(n.Values, options.Subnet)), c.machines.Engine()
	if !wanted.IsValid() || engine == nil {
		return nil
	}
	subnets, err := engine.Subnets(ctx)
	if err != nil {
		return err
	}
	own := cmp.Or(library.Effective(n.Values, options.Network).String(), c.Name)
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
