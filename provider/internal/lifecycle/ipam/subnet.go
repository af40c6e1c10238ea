package ipam

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Subnet is the range that a new cluster asks for, if any.
type Subnet struct {
	netip.Prefix
	// input asks for it, and network is the one that the cluster would join.
	input, network string
	staticIP       string
}

// SubnetOf takes the inputs as they count with the cluster's driver.
func SubnetOf(c *observe.Cluster, values options.Values) Subnet {
	setting := func(name string) options.Value {
		if !options.Named(name).UsedBy(cmp.Or(c.Driver, driver.Docker)) {
			return nil
		}
		return c.Site.Library.Effective(values, name)
	}
	s := Subnet{
		Prefix:   options.NodeNetwork(setting(options.StaticIp), setting(options.Subnet)),
		input:    options.Subnet,
		network:  cmp.Or(setting(options.Network).String(), c.Name),
		staticIP: setting(options.StaticIp).String(),
	}
	if setting(options.StaticIp) != nil {
		s.input = options.StaticIp
	}
	return s
}

// Hold keeps another create from finding the same range free until the steps have taken it.
func (s Subnet) Hold(ctx context.Context, log *oplog.Log, steps ...step.Step) error {
	if s.IsValid() {
		release, err := home.Lock(ctx, "_subnet_"+s.Addr().String(), func() { log.Progress("Waiting for another cluster with this subnet") })
		if err != nil {
			return err
		}
		defer release()
	}
	return step.Run(ctx, steps...)
}

// NetworkExists reports whether the engine has the network that a cluster of containers would join.
func (s Subnet) NetworkExists(ctx context.Context, c *observe.Cluster) (bool, error) {
	names, err := c.Machines.Engine().Networks().Names(ctx)
	return slices.Contains(names, s.network), err
}

// Check fails when the cluster can't have the range. minikube would take another, without a word.
func (s Subnet) Check(ctx context.Context, c *observe.Cluster) error {
	input, own, wanted, engine := s.input, s.network, s.Prefix, c.Machines.Engine()
	if !wanted.IsValid() || engine == nil {
		return nil
	}
	subnets, err := engine.Networks().Subnets(ctx)
	if err != nil {
		return err
	}
	if has, exists := subnets[own]; exists && has.Overlaps(wanted) {
		return nil
	} else if exists {
		return fmt.Errorf("%s: the cluster would join the network %q, which has %s; remove that network, or unset %[1]s", input, own, has)
	}
	holder := ""
	if c.Machines.Traits().Local {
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
