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
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Subnet is the range of addresses that a new cluster asks for. Its Prefix is not valid if the cluster asks for none.
type Subnet struct {
	netip.Prefix
	// input names the input that asks for the range.
	input string
	// network names the network that the cluster would join.
	network  string
	staticIP string
}

// SubnetOf returns the range that the inputs ask for. It ignores the inputs that the cluster's driver does not use.
func SubnetOf(c *observe.Cluster, values options.Values) Subnet {
	setting := func(name string) options.Value {
		if !options.Named(name).UsedBy(cmp.Or(c.Driver, driver.Docker)) {
			return nil
		}
		return c.Site.Library.Effective(values, name)
	}

	staticIP := setting(options.StaticIp)
	s := Subnet{
		Prefix:   options.NodeNetwork(staticIP, setting(options.Subnet)),
		input:    options.Subnet,
		network:  cmp.Or(setting(options.Network).String(), c.Name),
		staticIP: staticIP.String(),
	}
	if staticIP != nil {
		s.input = options.StaticIp
	}
	return s
}

// Lock keeps another create from finding the same range free. Hold it from Check until the cluster has taken the range.
// For a cluster that asks for no range, it locks nothing.
func (s Subnet) Lock(ctx context.Context, log *oplog.Log) (release func(), err error) {
	if !s.IsValid() {
		return func() {}, nil
	}
	waiting := func() { log.Progress("Waiting for another cluster with this subnet") }
	return home.Lock(ctx, "_subnet_"+s.Addr().String(), waiting)
}

// NetworkExists reports whether the engine has the network that a cluster of containers would join.
func (s Subnet) NetworkExists(ctx context.Context, c *observe.Cluster) (bool, error) {
	names, err := c.Machines.Engine().Networks().Names(ctx)
	return slices.Contains(names, s.network), err
}

// Check fails when the cluster can't have the range. minikube would silently take another.
func (s Subnet) Check(ctx context.Context, c *observe.Cluster) error {
	engine := c.Machines.Engine()
	if !s.IsValid() || engine == nil {
		return nil
	}
	subnets, err := engine.Networks().Subnets(ctx)
	if err != nil {
		return err
	}

	if existing, exists := subnets[s.network]; exists {
		if existing.Overlaps(s.Prefix) {
			return nil
		}
		return fmt.Errorf("%s: the cluster would join the network %q, which has %s; "+
			"remove that network, or unset %[1]s", s.input, s.network, existing)
	}

	holder := ""
	if c.Machines.Traits().Local {
		holder = interfaceAt(s.Addr())
	}
	// A network of the engine is also an interface of the host, and is the more useful of the two to name.
	for name, existing := range subnets {
		if existing.Overlaps(s.Prefix) {
			holder = fmt.Sprintf("the %s network %q, with %s", engine.Program, name, existing)
		}
	}
	if holder != "" {
		return fmt.Errorf("%s: %s is taken by %s; choose another range, or free that one", s.input, s.Prefix, holder)
	}
	return nil
}

// interfaceAt describes the interface of this host whose network has the address, or returns "".
func interfaceAt(address netip.Addr) string {
	interfaces, _ := net.Interfaces() // if this fails, minikube fails on the same call and reports it
	for _, hostInterface := range interfaces {
		networks, _ := hostInterface.Addrs()
		for _, network := range networks {
			prefix, _ := netip.ParsePrefix(network.String())
			if prefix.Contains(address) {
				return fmt.Sprintf("this host's interface %s, with %s", hostInterface.Name, prefix)
			}
		}
	}
	return ""
}
