package options

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/userfile"
)

// minikube's minimums, which force waives.
var minimums = []struct {
	name  string
	least int
	unit  string
}{{Cpus, 2, "CPUs"}, {Memory, 1800, "MB"}, {DiskSize, 2000, "MB"}}

// HANodes is the number of control planes in a cluster with ha.
const HANodes = 3

// Check parses the inputs and applies the rules between them. A rule that needs a value that is
// not known yet is skipped.
func (l *Library) Check(inputs map[string]any) *Parsed {
	return l.CheckFor(inputs, func(Values) string { return "" })
}

// CheckFor is Check for a cluster that may have its runtime already, which inherited returns. That counts unless the inputs name one.
func (l *Library) CheckFor(inputs map[string]any, inherited func(Values) string) *Parsed {
	c := checker{l, l.Parse(inputs)}
	if c.Values[ContainerRuntime] == nil && !c.Unknown[ContainerRuntime] {
		c.Runtime = inherited(c.Values)
	}
	if c.Runtime == "" && (c.Values[ContainerRuntime] != nil || !c.Unknown[FromSnapshot]) {
		c.Runtime = c.get(ContainerRuntime).String()
	}
	c.runtime()
	c.minimums()
	c.nodes()
	c.network()
	c.kubernetes()
	c.driver()
	c.mount()
	c.hostFiles()
	c.loadBalancer()
	c.addonSettings()
	c.files()
	c.registries()
	return c.Parsed
}

type checker struct {
	library *Library
	*Parsed
}

func (c checker) get(name string) Value { return c.library.Known(c.Parsed, name) }

func (c checker) mayBeForced() bool { return c.Unknown[Force] || c.get(Force).Bool() }

func (c checker) minimums() {
	for _, m := range minimums {
		if amount := c.Values[m.name].Int(); amount > 0 && amount < m.least && !c.mayBeForced() {
			c.fail(m.name, "%d %s is below the minimum of %d %s; raise it, or set force", amount, m.unit, m.least, m.unit)
		}
	}
}

func (c checker) nodes() {
	if c.Unknown[Nodes] {
		return
	}
	count := c.Values.NodeCount()
	if c.Values[Ha].Bool() && count < HANodes {
		c.fail(Nodes, "ha needs at least %d nodes; raise nodes, or leave it unset", HANodes)
	}
	if count > 1 {
		c.Failures = append(c.Failures, SingleNodeLimits(c.get)...)
	}
}

// SingleNodeLimits lists the options that keep a cluster to one node.
func SingleNodeLimits(get func(name string) Value) []Problem {
	var p Parsed
	if get(StaticIp) != nil {
		p.fail(StaticIp, "would give every node the same address; remove staticIp, or keep nodes at 1")
	}
	for _, spec := range get(Ports) {
		if strings.Contains(spec, ":") {
			p.fail(Ports, "%q would have every node claim one host port; give the node's port alone, or keep nodes at 1", spec)
		}
	}
	if get(Cni).String() == "bridge" {
		p.fail(Cni, `"bridge" can't carry a second node; use "kindnet" or another CNI, or keep nodes at 1`)
	}
	if driver := get(Driver).String(); driver == "none" || driver == "ssh" {
		p.fail(Driver, "%q has only one machine; use another driver, or keep nodes at 1", driver)
	}
	return p.Failures
}

func (c checker) network() {
	switch cni := c.get(Cni).String(); {
	case cni == "false" && c.Runtime != "" && c.Runtime != dockerRuntime && !c.mayBeForced():
		c.fail(Cni, `the %s runtime needs a CNI; remove cni: "false", or set force to install your own later`, c.Runtime)
	case cni == "false" && c.Values[Wait] == nil && !c.Unknown[Wait]:
		c.fail(Cni, `without a CNI no node becomes Ready; also set wait: ["apiserver"], and install one afterwards`)
	case cni != "" && !slices.Contains(namedCNIs, cni):
		if err := userfile.Check(cni); err != nil {
			c.fail(Cni, "is neither one of %s nor a manifest: %v", strings.Join(namedCNIs, ", "), err)
		}
	}
	if c.Values[StaticIp] != nil && c.Values[Subnet] != nil {
		c.fail(Subnet, "has no effect beside staticIp, which decides the subnet; remove one of them")
	}
	services, _ := netip.ParsePrefix(c.get(ServiceClusterIpRange).String())
	if nodes, _ := netip.ParsePrefix(c.get(Subnet).String()); nodes.Overlaps(services) {
		c.fail(Subnet, "overlaps serviceClusterIpRange, %s; move one of them", services)
	}
}

func (c checker) kubernetes() {
	if err := c.library.CheckVersion(c.Values[KubernetesVersion], c.mayBeForced()); err != nil {
		c.fail(KubernetesVersion, "%v", err)
	}
	if wait := c.Values[Wait]; len(wait) > 1 && slices.Contains(wait, "none") {
		c.fail(Wait, `"none" contradicts the other entries; remove it or them`)
	}
	if c.Values[DryRun].Bool() && c.Values[DownloadOnly].Bool() {
		c.fail(DryRun, "ends before downloadOnly could download; set only one of them")
	}
	if !c.Values[NoKubernetes].Bool() {
		return
	}
	for _, name := range []string{Addons, AddonSettings, ExtraConfig, FeatureGates, Ha, KubernetesVersion, LoadBalancer} {
		if value := c.Values[name]; value != nil && value.String() != "false" {
			c.fail(name, "needs Kubernetes; remove it, or remove noKubernetes")
		}
	}
}

func (c checker) registries() {
	if driver := c.get(Driver).String(); c.Values[Registries] != nil && driver != "" && !slices.Contains(containerDrivers, driver) {
		c.fail(Registries, "%v", NeedsContainers(driver))
	}
}

// NeedsContainers says why a driver can't have registries.
func NeedsContainers(driver string) error {
	return fmt.Errorf("needs the docker or podman driver: a node of the %s driver can't reach the host's loopback. Use an Image, or insecureRegistry", driver)
}

// UnusedBy returns a warning for each of the values that the driver has no use for.
func UnusedBy(driver string, values Values) []Problem {
	var p Parsed
	for _, o := range All {
		if values[o.Name] != nil && !o.UsedBy(driver) {
			p.warn(o.Name, "has no effect with the %s driver; it is for %s", driver, strings.Join(o.Drivers, ", "))
		}
	}
	return p.Warnings
}

func (c checker) driver() {
	driver := c.get(Driver).String()
	if driver == "" {
		return
	}
	if c.Values[Gpus] != nil && driver != "docker" {
		c.fail(Gpus, `needs driver: "docker"`)
	}
	if usable := c.library.Drivers; usable != nil && !slices.Contains(usable, driver) {
		c.fail(Driver, "%q is not available in this build for this system; use one of %s", driver, strings.Join(usable, ", "))
	}
	c.Warnings = append(c.Warnings, UnusedBy(driver, c.Values)...)
	for _, name := range []string{NoKubernetes, DryRun, DownloadOnly} {
		if driver == "none" && c.Values[name].Bool() {
			c.fail(name, "does not work with the none driver; remove it, or use another driver")
		}
	}
	if driver == "podman" && c.get(Rootless).Bool() {
		c.fail(Rootless, "does not work with the podman driver here; set it to false and allow `sudo -n podman`, or use rootless Docker")
	}
	if c.Values[Vm].Bool() {
		c.warn(Vm, "only narrows the automatic choice of a driver, and the driver is %s", driver)
	}
	for _, name := range []string{Cpus, Memory} {
		if c.Values[name].String() == "no-limit" && !slices.Contains(containerDrivers, driver) {
			c.fail(name, `"no-limit" needs the docker or podman driver; give an amount, or "max"`)
		}
	}
	if driver == "ssh" && c.get(SshIpAddress) == nil && !c.Unknown[SshIpAddress] {
		c.fail(SshIpAddress, "is required by the ssh driver; give the machine's address")
	}
	if name := c.Values[ClusterName].String(); driver == "none" && name != "" && name != "minikube" {
		c.fail(ClusterName, `the none driver allows one cluster, with a fixed name; set clusterName: "minikube"`)
	}
}

func (c checker) mount() {
	mount, driver := c.Values[MountString], c.get(Driver).String()
	if mount == nil || c.Unknown[Driver] || driver != "" && !slices.Contains(containerDrivers, driver) {
		return
	}
	target := mountTarget(mount.String())
	// The host's devices take the place of the node's without harm.
	if needed := slices.IndexFunc(c.library.NeededPaths, func(needed string) bool { return target == "/" || within(needed, target) }); needed >= 0 && target != "/dev" {
		c.fail(MountString, "would hide %s, which the node needs; choose another folder, such as %s", c.library.NeededPaths[needed], path.Join("/host", target))
	}
	if folder := c.library.Covers(c.get(BaseImage).String(), target); folder != "" {
		c.fail(MountString, "would look empty, because minikube's base image mounts a folder of its own over %s; choose another, such as /host%s", folder, target)
	}
}

// hostFiles is for those that minikube reads itself. They need not exist before the update.
func (c checker) hostFiles() {
	for _, name := range []string{SshKey, QemuFirmwarePath} {
		if file, _ := homedir.Expand(c.Values[name].String()); errors.Is(userfile.Check(file), userfile.ErrIrregular) {
			c.fail(name, "%v; give the path of one", userfile.ErrIrregular)
		}
	}
}
