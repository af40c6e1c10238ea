package options

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
)

// BalancerAddon is the addon that loadBalancer stands for.
const BalancerAddon = "metallb"

// addressRange reads FIRST-LAST in either order, a CIDR range, or one address.
func addressRange(text string, _ *Library) (string, error) {
	text = strings.ReplaceAll(text, " ", "")
	one, other, _ := strings.Cut(text, "-")
	first, _ := netip.ParseAddr(one)
	last, _ := netip.ParseAddr(cmp.Or(other, text))
	addresses := netipx.IPRangeFrom(first, last)
	if prefix, err := netip.ParsePrefix(text); err == nil {
		addresses = netipx.RangeOfPrefix(prefix)
	} else if last.Less(first) {
		addresses = netipx.IPRangeFrom(last, first)
	}
	if !addresses.IsValid() || !addresses.From().Is4() {
		return "", errors.New(`must be a range of IPv4 addresses, such as "192.168.49.200-192.168.49.220" or "192.168.49.224/28"`)
	}
	return addresses.String(), nil
}

// Range returns the addresses of a range. It is not valid when the value is not set.
func (v Value) Range() netipx.IPRange {
	addresses, _ := netipx.ParseIPRange(v.String())
	return addresses
}

// NodeNetwork returns the network that a container node gets with that staticIp or subnet, if either is set.
func NodeNetwork(staticIP, subnet Value) netip.Prefix {
	wanted := cmp.Or(staticIP.String(), subnet.String())
	// minikube gives an address the mask of its class: /8 for 10, /16 for 172 and /24 for 192.
	if address := net.ParseIP(wanted); address != nil {
		wanted = (&net.IPNet{IP: address, Mask: address.DefaultMask()}).String()
	}
	network, _ := netip.ParsePrefix(wanted)
	return network.Masked()
}

// WantedSubnet returns the subnet, or else the one that holds a range which nothing else places.
func (l *Library) WantedSubnet(values Values) Value {
	addresses := values[LoadBalancerRange].Range()
	network := netip.PrefixFrom(addresses.From(), 24).Masked()
	placed := slices.ContainsFunc([]string{Subnet, StaticIp, Network}, func(name string) bool { return l.Effective(values, name) != nil })
	if placed || !network.Contains(addresses.To()) || l.ValidateSubnet(network.String()) != nil ||
		!Named(Subnet).UsedBy(cmp.Or(l.Effective(values, Driver).String(), "docker")) {
		return values[Subnet]
	}
	return Value{network.String()}
}

// CheckRangeIn fails unless this host can reach the addresses on the nodes' network.
func CheckRangeIn(addresses netipx.IPRange, network netip.Prefix) error {
	if network.Contains(addresses.From()) && network.Contains(addresses.To()) {
		return nil
	}
	return fmt.Errorf("%s is not within the cluster's network, %s. Choose addresses there, or leave the range unset; "+
		"subnet fixes a cluster's network", addresses, network)
}

// NeedsRange says why a driver can't do without loadBalancerRange.
func NeedsRange(driver string) error {
	return fmt.Errorf("is required with the %s driver, where the provider can't tell which addresses are free; "+
		"give some on the nodes' network that nothing else hands out", driver)
}

func implyLoadBalancer(p *Parsed) {
	switch on := p.Values[LoadBalancer]; {
	case on != nil && !on.Bool():
		if p.Values[LoadBalancerRange] != nil {
			p.Warn(LoadBalancerRange, "has no effect while loadBalancer is false")
		}
		delete(p.Values, LoadBalancerRange)
	case on != nil || p.Unknown[LoadBalancer]:
	case p.Unknown[LoadBalancerRange]:
		p.Unknown[LoadBalancer] = true
	case p.Values[LoadBalancerRange] != nil:
		p.Values[LoadBalancer] = Value{"true"}
	}
}
