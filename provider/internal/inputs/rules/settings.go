package rules

import (
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

func (c checker) runtime() {
	if c.Runtime == "" || c.Runtime == options.DockerRuntime {
		return
	}
	for _, name := range options.IgnoredBy(c.Runtime, c.Values) {
		if name == options.Gpus {
			c.Fail(options.Gpus, `needs containerRuntime: "docker", and the cluster's is %s; a change of that replaces a cluster`, c.Runtime)
		} else {
			c.Warn(name, "has a value for the docker runtime, which %s ignores; %s", c.Runtime, options.Instead(name))
		}
	}
}

func (c checker) loadBalancer() {
	if c.Values[options.LoadBalancer] == nil && !c.Unknown[options.LoadBalancer] && !c.Unknown[options.AddonSettings] && slices.Contains(c.Values[options.Addons], options.BalancerAddon) {
		c.Warn(options.Addons, "has metallb, which gives Services no address until it has a range; set loadBalancer: true, or false if you configure it yourself")
	}
	addresses, driver := c.Values[options.LoadBalancerRange].Range(), c.get(options.Driver).String()
	inContainers := slices.Contains(options.ContainerDrivers, driver)
	if !addresses.IsValid() {
		if c.Values[options.LoadBalancer].Bool() && !c.Unknown[options.LoadBalancerRange] && !c.Unknown[options.AddonSettings] && driver != "" && !inContainers {
			c.Fail(options.LoadBalancerRange, "%v", options.NeedsRange(driver))
		}
		return
	}
	if services, err := netip.ParsePrefix(c.get(options.ServiceClusterIpRange).String()); err == nil && addresses.Overlaps(netipx.RangeOfPrefix(services)) {
		c.Fail(options.LoadBalancerRange, "overlaps serviceClusterIpRange, %s; choose addresses on the nodes' network", services)
	}
	if network := options.NodeNetwork(c.get(options.StaticIp), c.get(options.Subnet)); network.IsValid() && (inContainers || driver == "") && c.get(options.Network) == nil {
		if err := options.CheckRangeIn(addresses, network); err != nil {
			c.Fail(options.LoadBalancerRange, "%v", err)
		}
	}
	// The gateway has the network's first address, and the nodes those after it.
	if network := options.NodeNetwork(c.get(options.StaticIp), c.library.WantedSubnet(c.Values)); network.IsValid() && (inContainers || driver == "") && c.get(options.Network) == nil {
		last := network.Addr().Next()
		for i := 0; i < c.Values.NodeCount() && c.get(options.StaticIp) == nil; i++ {
			last = last.Next()
		}
		if addresses.Overlaps(netipx.IPRangeFrom(network.Addr().Next(), last)) {
			c.Fail(options.LoadBalancerRange, "holds the address of the gateway or of a node, which go up to %s; start it higher", last)
		}
	}
	if node, err := netip.ParseAddr(c.get(options.StaticIp).String()); err == nil && addresses.Contains(node) {
		c.Fail(options.LoadBalancerRange, "holds the node's staticIp, %s; move one of them", node)
	}
}

func (c checker) addonSettings() {
	if c.Unknown[options.Addons] || c.Unknown[options.LoadBalancer] {
		return
	}
	enabled, settings := slices.Concat(c.Values.ListedAddons(), c.library.DefaultAddons), c.Values[options.AddonSettings].Settings()
	idle := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		addon, setting, image := options.SplitSetting(key)
		if !slices.Contains(enabled, addon) && !idle[addon] {
			idle[addon] = true
			c.WarnOfIdle(addon)
		}
		// minikube's profile has one place for each name, whichever addon uses it.
		for _, other := range c.library.Addons {
			theirs := settings[other+"."+setting+"."+image]
			if (theirs != "" || slices.Contains(enabled, other)) && slices.Contains(c.library.AddonImages[other], image) && theirs != settings[key] {
				c.Fail(options.AddonSettings, "%s would also change the addon %s, whose image has the same name; give both the same value", key, other)
			}
		}
	}
}

var inputFlag = regexp.MustCompile(`(file|config|certificate|authority|-key|-cert-key)$`)

func (c checker) files() {
	if c.Unknown[options.Files] {
		return
	}
	files := c.Values[options.Files].Files()
	if _, mounted, found := strings.Cut(c.get(options.MountString).String(), ":/"); found {
		mounted, _, _ = strings.Cut("/"+mounted, ":")
		for _, file := range files {
			if options.Nested(file.Path, path.Clean(mounted)) {
				c.Fail(options.Files, "has the path %s, which would be written into the host's folder of mountString; choose another", file.Path)
			}
		}
	}
	read := options.FilesRead(c.Values[options.ExtraConfig], files)
	for _, component := range c.library.Components {
		if read[component] != nil && component != options.Kubelet && !slices.Contains(options.ControlPlane, component) {
			c.Fail(options.ExtraConfig, "gives %s the file %s, but only %s and the kubelet can be given files", component, read[component][0], strings.Join(options.ControlPlane, ", "))
		}
	}
	for _, entry := range c.Values[options.ExtraConfig] {
		component, flag, paths := options.FlagPaths(entry)
		for _, named := range paths {
			provided := slices.Contains(read[component], named) || c.library.WritesFile(named)
			if !provided && slices.Contains(options.ControlPlane, component) && inputFlag.MatchString(flag) && flag != "log-file" {
				c.Warn(options.ExtraConfig, "has %s.%s name %s, which nothing in files provides; the component does not start without it", component, flag, named)
			}
		}
	}
}
