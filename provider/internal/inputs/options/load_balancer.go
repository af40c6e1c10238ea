package options

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"go4.org/netipx"
)

// BalancerAddon is the addon that loadBalancer stands for.
const BalancerAddon = "metallb"

// addressRange parses a range of IPv4 addresses. Its canonical form is FIRST-LAST.
func addressRange(text string, _ *Library) (string, error) {
	addresses := parseRange(strings.ReplaceAll(text, " ", ""))
	if !addresses.IsValid() || !addresses.From().Is4() {
		return "", errors.New(
			`must be a range of IPv4 addresses, such as "192.168.49.200-192.168.49.220" or "192.168.49.224/28"`)
	}
	return addresses.String(), nil
}

// parseRange reads a CIDR range, FIRST-LAST in either order, or one address. Any other text gives a range that is not
// valid.
func parseRange(text string) netipx.IPRange {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return netipx.RangeOfPrefix(prefix)
	}

	firstText, lastText, hasDash := strings.Cut(text, "-")
	if !hasDash {
		lastText = firstText
	}
	first, _ := netip.ParseAddr(firstText)
	last, _ := netip.ParseAddr(lastText)
	if last.Less(first) {
		return netipx.IPRangeFrom(last, first)
	}
	return netipx.IPRangeFrom(first, last)
}

// Range decodes a value of loadBalancerRange. The range is not valid when the value is not set.
func (v Value) Range() netipx.IPRange {
	addresses, _ := netipx.ParseIPRange(v.String())
	return addresses
}

// NodeNetwork returns the network that a container node gets with that staticIp or subnet. The network is not valid
// when neither is set.
func NodeNetwork(staticIP, subnet Value) netip.Prefix {
	wanted := cmp.Or(staticIP.String(), subnet.String())
	// minikube gives an address the mask of its class: /8 for 10, /16 for 172 and /24 for 192.
	if address := net.ParseIP(wanted); address != nil {
		wanted = (&net.IPNet{IP: address, Mask: address.DefaultMask()}).String()
	}
	network, _ := netip.ParsePrefix(wanted)
	return network.Masked()
}

// WantedSubnet returns the subnet to ask for when the cluster is created. That is the value of subnet, unless no input
// decides the cluster's network and there is a loadBalancerRange. Then it is the /24 that holds the range, if that can
// be a cluster's network.
func (l *Library) WantedSubnet(values Values) Value {
	for _, name := range []string{Subnet, StaticIp, Network} {
		if l.Effective(values, name) != nil {
			return values[Subnet]
		}
	}
	driver := cmp.Or(l.Effective(values, Driver).String(), "docker")
	if !Named(Subnet).UsedBy(driver) {
		return nil
	}

	addresses := values[LoadBalancerRange].Range()
	network := netip.PrefixFrom(addresses.From(), 24).Masked()
	if !network.Contains(addresses.To()) || l.ValidateSubnet(network.String()) != nil {
		return nil
	}
	return Value{network.String()}
}

// CheckRangeIn fails unless the addresses lie in the nodes' network, where this host can reach them.
func CheckRangeIn(addresses netipx.IPRange, network netip.Prefix) error {
	if network.Contains(addresses.From()) && network.Contains(addresses.To()) {
		return nil
	}
	return fmt.Errorf("%s is not within the cluster's network, %s. Choose addresses there, or leave the range unset; "+
		"subnet fixes a cluster's network", addresses, network)
}

// NeedsRange returns the error for a driver that can't have a load balancer without loadBalancerRange.
func NeedsRange(driver string) error {
	return fmt.Errorf("is required with the %s driver, where the provider can't tell which addresses are free; "+
		"give some on the nodes' network that nothing else hands out", driver)
}
