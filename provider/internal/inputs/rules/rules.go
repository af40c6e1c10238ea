// Package rules holds what must be true between a Cluster's inputs, and between them and a snapshot.
package rules

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

// minikube's minimums, which force waives.
var minimums = []struct {
	name  string
	least int
	unit  string
}{{options.Cpus, 2, "CPUs"}, {options.Memory, 1800, "MB"}, {options.DiskSize, 2000, "MB"}}

// Check parses the inputs and applies the rules between them. A rule that needs a value that is
// not known yet is skipped.
func Check(l *options.Library, inputs map[string]any) *options.Parsed {
	return CheckFor(l, inputs, func(options.Values) string { return "" })
}

// CheckFor is Check for a cluster that may have its runtime already, which inherited returns. That counts unless the inputs name one.
func CheckFor(l *options.Library, inputs map[string]any, inherited func(options.Values) string) *options.Parsed {
	c := checker{l, l.Parse(inputs)}
	if c.Values[options.ContainerRuntime] == nil && !c.Unknown[options.ContainerRuntime] {
		c.Runtime = inherited(c.Values)
	}
	if c.Runtime == "" && (c.Values[options.ContainerRuntime] != nil || !c.Unknown[options.FromSnapshot]) {
		c.Runtime = c.get(options.ContainerRuntime).String()
	}
	c.runtime()
	c.minimums()
	c.nodes()
	c.network()
	c.kubernetes()
	c.driver()
	c.mount()
	c.mounts()
	c.hostFiles()
	c.loadBalancer()
	c.addonSettings()
	c.files()
	c.registries()
	return c.Parsed
}

type checker struct {
	library *options.Library
	*options.Parsed
}

func (c checker) get(name string) options.Value { return c.library.Known(c.Parsed, name) }

func (c checker) mayBeForced() bool { return c.Unknown[options.Force] || c.get(options.Force).Bool() }

func (c checker) minimums() {
	for _, m := range minimums {
		if amount := c.Values[m.name].Int(); amount > 0 && amount < m.least && !c.mayBeForced() {
			c.Fail(m.name, "%d %s is below the minimum of %d %s; raise it, or set force", amount, m.unit, m.least, m.unit)
		}
	}
}

func (c checker) nodes() {
	if c.Unknown[options.Nodes] {
		return
	}
	count := c.Values.NodeCount()
	if c.Values[options.Ha].Bool() && count < options.HANodes {
		c.Fail(options.Nodes, "ha needs at least %d nodes; raise nodes, or leave it unset", options.HANodes)
	}
	if count > 1 {
		c.Failures = append(c.Failures, SingleNodeLimits(c.get)...)
	}
}

// SingleNodeLimits lists the options that keep a cluster to one node.
func SingleNodeLimits(get func(name string) options.Value) []options.Problem {
	var p options.Parsed
	if get(options.StaticIp) != nil {
		p.Fail(options.StaticIp, "would give every node the same address; remove staticIp, or keep nodes at 1")
	}
	for _, spec := range get(options.Ports) {
		if strings.Contains(spec, ":") {
			p.Fail(options.Ports, "%q would have every node claim one host port; give the node's port alone, or keep nodes at 1", spec)
		}
	}
	if get(options.Cni).String() == "bridge" {
		p.Fail(options.Cni, `"bridge" can't carry a second node; use "kindnet" or another CNI, or keep nodes at 1`)
	}
	if driver := get(options.Driver).String(); driver == "none" || driver == "ssh" {
		p.Fail(options.Driver, "%q has only one machine; use another driver, or keep nodes at 1", driver)
	}
	return p.Failures
}

func (c checker) network() {
	switch cni := c.get(options.Cni).String(); {
	case cni == "false" && c.Runtime != "" && c.Runtime != options.DockerRuntime && !c.mayBeForced():
		c.Fail(options.Cni, `the %s runtime needs a CNI; remove cni: "false", or set force to install your own later`, c.Runtime)
	case cni == "false" && c.Values[options.Wait] == nil && !c.Unknown[options.Wait]:
		c.Fail(options.Cni, `without a CNI no node becomes Ready; also set wait: ["apiserver"], and install one afterwards`)
	case cni != "" && !slices.Contains(options.NamedCNIs, cni):
		if err := userfile.Check(cni); err != nil {
			c.Fail(options.Cni, "is neither one of %s nor a manifest: %v", strings.Join(options.NamedCNIs, ", "), err)
		}
	}
	if c.Values[options.StaticIp] != nil && c.Values[options.Subnet] != nil {
		c.Fail(options.Subnet, "has no effect beside staticIp, which decides the subnet; remove one of them")
	}
	services, _ := netip.ParsePrefix(c.get(options.ServiceClusterIpRange).String())
	if nodes, _ := netip.ParsePrefix(c.get(options.Subnet).String()); nodes.Overlaps(services) {
		c.Fail(options.Subnet, "overlaps serviceClusterIpRange, %s; move one of them", services)
	}
}

func (c checker) kubernetes() {
	if err := c.library.CheckVersion(c.Values[options.KubernetesVersion], c.mayBeForced()); err != nil {
		c.Fail(options.KubernetesVersion, "%v", err)
	}
	if wait := c.Values[options.Wait]; len(wait) > 1 && slices.Contains(wait, "none") {
		c.Fail(options.Wait, `"none" contradicts the other entries; remove it or them`)
	}
	if c.Values[options.DryRun].Bool() && c.Values[options.DownloadOnly].Bool() {
		c.Fail(options.DryRun, "ends before downloadOnly could download; set only one of them")
	}
	// The flags reconciler refuses those that a cluster does not have already.
	for _, unusable := range options.UnusableSettings(c.Values) {
		c.Warn(options.ExtraConfig, "has %s, which %s", unusable.Setting, unusable.Reason)
	}
	if !c.Values[options.NoKubernetes].Bool() {
		return
	}
	for _, name := range []string{options.Addons, options.AddonSettings, options.ExtraConfig, options.FeatureGates, options.Ha, options.KubernetesVersion, options.LoadBalancer} {
		if value := c.Values[name]; value != nil && value.String() != "false" {
			c.Fail(name, "needs Kubernetes; remove it, or remove noKubernetes")
		}
	}
}

func (c checker) registries() {
	if driver := c.get(options.Driver).String(); c.Values[options.Registries] != nil && driver != "" && !slices.Contains(options.ContainerDrivers, driver) {
		c.Fail(options.Registries, "%v", NeedsContainers(driver))
	}
}

// NeedsContainers says why a driver can't have registries.
func NeedsContainers(driver string) error {
	return fmt.Errorf("needs the docker or podman driver: a node of the %s driver can't reach the host's loopback. Use an Image, or insecureRegistry", driver)
}

// UnusedBy returns a warning for each of the values that the driver has no use for.
func UnusedBy(driver string, values options.Values) []options.Problem {
	var p options.Parsed
	for _, o := range options.All {
		if values[o.Name] != nil && !o.UsedBy(driver) {
			p.Warn(o.Name, "has no effect with the %s driver; it is for %s", driver, strings.Join(o.Drivers, ", "))
		}
	}
	return p.Warnings
}

func (c checker) driver() {
	driver := c.get(options.Driver).String()
	if driver == "" {
		return
	}
	if c.Values[options.Gpus] != nil && driver != "docker" {
		c.Fail(options.Gpus, `needs driver: "docker"`)
	}
	if usable := c.library.Drivers; usable != nil && !slices.Contains(usable, driver) {
		c.Fail(options.Driver, "%q is not available in this build for this system; use one of %s", driver, strings.Join(usable, ", "))
	}
	c.Warnings = append(c.Warnings, UnusedBy(driver, c.Values)...)
	for _, name := range []string{options.NoKubernetes, options.DryRun, options.DownloadOnly} {
		if driver == "none" && c.Values[name].Bool() {
			c.Fail(name, "does not work with the none driver; remove it, or use another driver")
		}
	}
	if driver == "podman" && c.get(options.Rootless).Bool() {
		c.Fail(options.Rootless, "does not work with the podman driver here; set it to false and allow `sudo -n podman`, or use rootless Docker")
	}
	if c.Values[options.Vm].Bool() {
		c.Warn(options.Vm, "only narrows the automatic choice of a driver, and the driver is %s", driver)
	}
	for _, name := range []string{options.Cpus, options.Memory} {
		if c.Values[name].String() == "no-limit" && !slices.Contains(options.ContainerDrivers, driver) {
			c.Fail(name, `"no-limit" needs the docker or podman driver; give an amount, or "max"`)
		}
	}
	if driver == "ssh" && c.get(options.SshIpAddress) == nil && !c.Unknown[options.SshIpAddress] {
		c.Fail(options.SshIpAddress, "is required by the ssh driver; give the machine's address")
	}
	if name := c.Values[options.ClusterName].String(); driver == "none" && name != "" && name != "minikube" {
		c.Fail(options.ClusterName, `the none driver allows one cluster, with a fixed name; set clusterName: "minikube"`)
	}
}

func (c checker) mount() {
	mount, driver := c.Values[options.MountString], c.get(options.Driver).String()
	if mount == nil || c.Unknown[options.Driver] || driver != "" && !slices.Contains(options.ContainerDrivers, driver) {
		return
	}
	target := options.MountTarget(mount.String())
	// The host's devices take the place of the node's without harm.
	if needed := slices.IndexFunc(c.library.NeededPaths, func(needed string) bool { return target == "/" || options.Within(needed, target) }); needed >= 0 && target != "/dev" {
		c.Fail(options.MountString, "would hide %s, which the node needs; choose another folder, such as %s", c.library.NeededPaths[needed], path.Join("/host", target))
	}
	if folder := c.library.Covers(c.get(options.BaseImage).String(), target); folder != "" {
		c.Fail(options.MountString, "would look empty, because minikube's base image mounts a folder of its own over %s; choose another, such as /host%s", folder, target)
	}
}

// hostFiles is for those that minikube reads itself. They need not exist before the update.
func (c checker) hostFiles() {
	for _, name := range []string{options.SshKey, options.QemuFirmwarePath} {
		if file, _ := homedir.Expand(c.Values[name].String()); errors.Is(userfile.Check(file), userfile.ErrIrregular) {
			c.Fail(name, "%v; give the path of one", userfile.ErrIrregular)
		}
	}
}
