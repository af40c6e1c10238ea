package rules

import (
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// minimums are minikube's smallest sizes for a node. force waives them.
var minimums = []struct {
	name  string
	least int
	unit  string
}{
	{options.Cpus, 2, "CPUs"},
	{options.Memory, 1800, "MB"},
	{options.DiskSize, 2000, "MB"},
}

func (c checker) checkMinimums() {
	for _, m := range minimums {
		amount := c.Values[m.name].Int() // It is 0 for an option that is unset, or is a word such as "max".
		if amount > 0 && amount < m.least && !c.mayBeForced() {
			c.Fail(m.name, "%d %s is below the minimum of %d %s; raise it, or set force",
				amount, m.unit, m.least, m.unit)
		}
	}
}

// checkNodes checks that the other inputs allow the number of nodes.
func (c checker) checkNodes() {
	if c.Unknown[options.Nodes] {
		return
	}
	count := c.Values.NodeCount()
	if c.Values[options.Ha].Bool() && count < options.HANodes {
		c.Fail(options.Nodes, "ha needs at least %d nodes; raise nodes, or leave it unset", options.HANodes)
	}
	if count > 1 {
		c.Failures = append(c.Failures, SingleNodeLimits(c.known)...)
	}
}

// SingleNodeLimits returns a problem for each value that limits a cluster to one node. get returns an option's value.
func SingleNodeLimits(get func(name string) options.Value) []options.Problem {
	var p options.Parsed
	if get(options.StaticIp) != nil {
		p.Fail(options.StaticIp, "would give every node the same address; remove staticIp, or keep nodes at 1")
	}
	for _, spec := range get(options.Ports) {
		namesHostPort := strings.Contains(spec, ":")
		if namesHostPort {
			p.Fail(options.Ports,
				"%q would have every node claim one host port; give the node's port alone, or keep nodes at 1", spec)
		}
	}
	if get(options.Cni).String() == "bridge" {
		p.Fail(options.Cni, `"bridge" does not support a second node; use "kindnet" or another CNI, or keep nodes at 1`)
	}
	if driver := get(options.Driver).String(); driver == "none" || driver == "ssh" {
		p.Fail(options.Driver, "%q has only one machine; use another driver, or keep nodes at 1", driver)
	}
	return p.Failures
}
