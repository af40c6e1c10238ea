package rules

import (
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

func (c checker) checkCNI() {
	cni := c.known(options.Cni).String()
	isManifest := cni != "" && !slices.Contains(options.NamedCNIs, cni)
	switch {
	case cni == "false" && c.hasNonDockerRuntime() && !c.mayBeForced():
		c.Fail(options.Cni, `the %s runtime needs a CNI; remove cni: "false", or set force to install your own later`,
			c.Runtime)
	case cni == "false" && c.isOmitted(options.Wait):
		c.Fail(options.Cni,
			`without a CNI no node becomes Ready; also set wait: ["apiserver"], and install one afterwards`)
	case isManifest:
		if err := userfile.Check(cni); err != nil {
			c.Fail(options.Cni, "is neither one of %s nor a manifest: %v", strings.Join(options.NamedCNIs, ", "), err)
		}
	}
}

func (c checker) checkSubnet() {
	if c.Values[options.StaticIp] != nil && c.Values[options.Subnet] != nil {
		c.Fail(options.Subnet, "has no effect beside staticIp, which decides the subnet; remove one of them")
	}

	// A range that is unset or unknown is not valid, and overlaps nothing.
	services, _ := netip.ParsePrefix(c.known(options.ServiceClusterIpRange).String())
	nodes, _ := netip.ParsePrefix(c.known(options.Subnet).String())
	if nodes.Overlaps(services) {
		c.Fail(options.Subnet, "overlaps serviceClusterIpRange, %s; move one of them", services)
	}
}

// checkLoadBalancer checks that the load balancer has a range where it needs one, and that the range can work.
func (c checker) checkLoadBalancer() {
	// Settings that are not known yet may turn out to give a range.
	settingsAreKnown := !c.Unknown[options.AddonSettings]

	listsAddon := slices.Contains(c.Values[options.Addons], options.BalancerAddon)
	if listsAddon && c.isOmitted(options.LoadBalancer) && settingsAreKnown {
		c.Warn(options.Addons, "has metallb, which gives Services no address until it has a range; "+
			"set loadBalancer: true, or false if you configure it yourself")
	}

	addresses := c.Values[options.LoadBalancerRange].Range()
	if addresses.IsValid() {
		c.checkBalancerRange(addresses)
		return
	}

	needsRange := c.Values[options.LoadBalancer].Bool() && c.hasNonContainerDriver()
	if needsRange && !c.Unknown[options.LoadBalancerRange] && settingsAreKnown {
		c.Fail(options.LoadBalancerRange, "%v", options.NeedsRange(c.driver()))
	}
}

// checkBalancerRange checks that the addresses are on the nodes' network, and that nothing else uses them.
func (c checker) checkBalancerRange(addresses netipx.IPRange) {
	services, err := netip.ParsePrefix(c.known(options.ServiceClusterIpRange).String())
	if err == nil && addresses.Overlaps(netipx.RangeOfPrefix(services)) {
		c.Fail(options.LoadBalancerRange, "overlaps serviceClusterIpRange, %s; choose addresses on the nodes' network",
			services)
	}

	// The inputs tell the nodes' addresses only if minikube creates a container network for the cluster.
	getsOwnNetwork := !c.hasNonContainerDriver() && c.known(options.Network) == nil
	if getsOwnNetwork {
		c.checkRangeInNetwork(addresses)
		c.checkRangeAboveNodes(addresses)
	}

	node, err := netip.ParseAddr(c.known(options.StaticIp).String())
	if err == nil && addresses.Contains(node) {
		c.Fail(options.LoadBalancerRange, "holds the node's staticIp, %s; move one of them", node)
	}
}

func (c checker) checkRangeInNetwork(addresses netipx.IPRange) {
	network := options.NodeNetwork(c.known(options.StaticIp), c.known(options.Subnet))
	if !network.IsValid() {
		return
	}
	if err := options.CheckRangeIn(addresses, network); err != nil {
		c.Fail(options.LoadBalancerRange, "%v", err)
	}
}

// checkRangeAboveNodes keeps the range off the start of the network. The gateway has the network's first address, and
// nodes without a static address have those after it.
func (c checker) checkRangeAboveNodes(addresses netipx.IPRange) {
	staticIP := c.known(options.StaticIp)
	network := options.NodeNetwork(staticIP, c.library.WantedSubnet(c.Values))
	if !network.IsValid() {
		return
	}

	gateway := network.Addr().Next()
	lastTaken := gateway
	if staticIP == nil {
		for range c.Values.NodeCount() {
			lastTaken = lastTaken.Next()
		}
	}
	if addresses.Overlaps(netipx.IPRangeFrom(gateway, lastTaken)) {
		c.Fail(options.LoadBalancerRange,
			"holds the address of the gateway or of a node, which go up to %s; start it higher", lastTaken)
	}
}
