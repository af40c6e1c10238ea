package options

import (
	"net/netip"
	"os"
	"slices"
	"strings"
)

// minikube's minimums, which force waives.
var minimums = []struct {
	name  string
	least int
	unit  string
}{{"cpus", 2, "CPUs"}, {"memory", 1800, "MB"}, {"diskSize", 2000, "MB"}}

// HANodes is the number of control planes in a cluster with ha.
const HANodes = 3

// NodeCount returns the number of nodes that the values ask for.
func (values Values) NodeCount() int {
	switch {
	case values["nodes"] != nil:
		return values["nodes"].Int()
	case values["ha"].Bool():
		return HANodes
	}
	return 1
}

// Running reports whether the cluster should be left running.
func (values Values) Running() bool { return values["running"].String() != "false" }

// Check parses the inputs and applies the rules between them. A rule that needs a value that is
// not known yet is skipped.
func (l *Library) Check(inputs map[string]any) *Parsed {
	c := checker{l, l.Parse(inputs)}
	c.minimums()
	c.nodes()
	c.network()
	c.kubernetes()
	c.driver()
	return c.Parsed
}

type checker struct {
	library *Library
	*Parsed
}

func (c checker) get(name string) Value { return c.library.Known(c.Parsed, name) }

func (c checker) mayBeForced() bool { return c.Unknown["force"] || c.get("force").Bool() }

func (c checker) minimums() {
	for _, m := range minimums {
		if amount := c.Values[m.name].Int(); amount > 0 && amount < m.least && !c.mayBeForced() {
			c.fail(m.name, "%d %s is below the minimum of %d %s; raise it, or set force", amount, m.unit, m.least, m.unit)
		}
	}
}

func (c checker) nodes() {
	if c.Unknown["nodes"] {
		return
	}
	count := c.Values.NodeCount()
	if c.Values["ha"].Bool() && count < HANodes {
		c.fail("nodes", "ha needs at least %d nodes; raise nodes, or leave it unset", HANodes)
	}
	if count > 1 {
		c.Failures = append(c.Failures, SingleNodeLimits(c.get)...)
	}
}

// SingleNodeLimits lists the options that keep a cluster to one node.
func SingleNodeLimits(get func(name string) Value) []Problem {
	var p Parsed
	if get("staticIp") != nil {
		p.fail("staticIp", "would give every node the same address; remove staticIp, or keep nodes at 1")
	}
	for _, spec := range get("ports") {
		if strings.Contains(spec, ":") {
			p.fail("ports", "%q would have every node claim one host port; give the node's port alone, or keep nodes at 1", spec)
		}
	}
	if get("cni").String() == "bridge" {
		p.fail("cni", `"bridge" can't carry a second node; use "kindnet" or another CNI, or keep nodes at 1`)
	}
	if driver := get("driver").String(); driver == "none" || driver == "ssh" {
		p.fail("driver", "%q has only one machine; use another driver, or keep nodes at 1", driver)
	}
	return p.Failures
}

func (c checker) network() {
	cni, runtime := c.get("cni").String(), c.get("containerRuntime").String()
	switch {
	case cni == "false" && runtime != "" && runtime != "docker" && !c.mayBeForced():
		c.fail("cni", `the %s runtime needs a CNI; remove cni: "false", or set force to install your own later`, runtime)
	case cni == "false" && c.Values["wait"] == nil && !c.Unknown["wait"]:
		c.fail("cni", `without a CNI no node becomes Ready; also set wait: ["apiserver"], and install one afterwards`)
	case cni != "" && !slices.Contains(namedCNIs, cni):
		if _, err := os.Stat(cni); err != nil {
			c.fail("cni", "is neither one of %s nor a manifest: %v", strings.Join(namedCNIs, ", "), err)
		}
	}
	if c.Values["staticIp"] != nil && c.Values["subnet"] != nil {
		c.fail("subnet", "has no effect beside staticIp, which decides the subnet; remove one of them")
	}
	services, _ := netip.ParsePrefix(c.get("serviceClusterIpRange").String())
	if nodes, _ := netip.ParsePrefix(c.get("subnet").String()); nodes.Overlaps(services) {
		c.fail("subnet", "overlaps serviceClusterIpRange, %s; move one of them", services)
	}
}

func (c checker) kubernetes() {
	if err := c.library.CheckVersion(c.Values["kubernetesVersion"], c.mayBeForced()); err != nil {
		c.fail("kubernetesVersion", "%v", err)
	}
	if wait := c.Values["wait"]; len(wait) > 1 && slices.Contains(wait, "none") {
		c.fail("wait", `"none" contradicts the other entries; remove it or them`)
	}
	if c.Values["dryRun"].Bool() && c.Values["downloadOnly"].Bool() {
		c.fail("dryRun", "ends before downloadOnly could download; set only one of them")
	}
	if !c.Values["noKubernetes"].Bool() {
		return
	}
	for _, name := range []string{"addons", "extraConfig", "featureGates", "ha", "kubernetesVersion"} {
		if value := c.Values[name]; value != nil && value.String() != "false" {
			c.fail(name, "needs Kubernetes; remove it, or remove noKubernetes")
		}
	}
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
	driver := c.get("driver").String()
	if runtime := c.get("containerRuntime").String(); c.Values["gpus"] != nil &&
		(runtime != "" && runtime != "docker" || driver != "" && driver != "docker") {
		c.fail("gpus", `needs driver: "docker" and containerRuntime: "docker"`)
	}
	for _, name := range []string{"dockerEnv", "dockerOpt", "registryMirror"} {
		if runtime := c.get("containerRuntime").String(); c.Values[name] != nil && runtime != "" && runtime != "docker" {
			c.warn(name, "has no effect on the pods of the %s runtime; it is for the docker runtime", runtime)
		}
	}
	if driver == "" {
		return
	}
	if usable := c.library.Drivers; usable != nil && !slices.Contains(usable, driver) {
		c.fail("driver", "%q is not available in this build for this system; use one of %s", driver, strings.Join(usable, ", "))
	}
	c.Warnings = append(c.Warnings, UnusedBy(driver, c.Values)...)
	for _, name := range []string{"noKubernetes", "dryRun", "downloadOnly"} {
		if driver == "none" && c.Values[name].Bool() {
			c.fail(name, "does not work with the none driver; remove it, or use another driver")
		}
	}
	if c.Values["vm"].Bool() {
		c.warn("vm", "only narrows the automatic choice of a driver, and the driver is %s", driver)
	}
	for _, name := range []string{"cpus", "memory"} {
		if c.Values[name].String() == "no-limit" && !slices.Contains(containerDrivers, driver) {
			c.fail(name, `"no-limit" needs the docker or podman driver; give an amount, or "max"`)
		}
	}
	if driver == "ssh" && c.get("sshIpAddress") == nil && !c.Unknown["sshIpAddress"] {
		c.fail("sshIpAddress", "is required by the ssh driver; give the machine's address")
	}
	if name := c.Values["clusterName"].String(); driver == "none" && name != "" && name != "minikube" {
		c.fail("clusterName", `the none driver allows one cluster, with a fixed name; set clusterName: "minikube"`)
	}
}
