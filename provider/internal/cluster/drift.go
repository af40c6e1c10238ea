package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func (m *Manager) drift(c *Cluster, next *options.Parsed) string {
	values := next.Values
	switch {
	case c.Damaged:
		return "its profile is damaged"
	case c.handover != nil:
		return "it has made way for another cluster, and is brought back"
	case slices.ContainsFunc(c.members(), func(n config.Node) bool { return c.stateOf(n) == job.Removed }):
		return "a node's container is gone, and is made again on its data"
	case c.Record.Unfinished:
		return "an earlier operation did not finish"
	case !values.Running() && c.Status != Stopped:
		return "it is not stopped"
	case !values.Running():
		return ""
	case c.needsStart(values):
		return c.Trouble
	case !next.Unknown[options.Nodes] && len(c.members()) != values.NodeCount():
		return fmt.Sprintf("its count of nodes is %d, and is to be %d", len(c.members()), values.NodeCount())
	case c.Access != nil && m.kubeconfig.Lacks(c.Name, c.contextServer()):
		return "its context is missing from the kubeconfig, or out of date"
	}
	if c.nodeConfigDrift != "" {
		return c.nodeConfigDrift
	}
	if slices.ContainsFunc([]string{options.AddonSettings, options.LoadBalancer, options.LoadBalancerRange}, func(name string) bool { return next.Unknown[name] }) {
		return ""
	}
	for _, addon := range values.ListedAddons() {
		if !c.Config.Addons[addon] {
			return fmt.Sprintf("the addon %s is disabled", addon)
		}
	}
	if addons := c.departedSettings(values[options.AddonSettings].Settings()); addons != nil {
		return fmt.Sprintf("the addon %s has other settings", addons[0])
	}
	return c.balancerDrift(values)
}

// KeepIgnored returns the values with those of the ignored inputs that can change outside Pulumi as
// the cluster has them, so that they count as no drift.
func (c *Cluster) KeepIgnored(values options.Values, ignored []string) options.Values {
	kept := options.Values{}
	maps.Copy(kept, values)
	ignores := func(name string) bool { return slices.Contains(ignored, name) || slices.Contains(ignored, "*") }
	// What an operation of ours has left undone was not changed outside.
	if c.Presence != Present || c.Record.Unfinished {
		return kept
	}
	if ignores(options.Addons) {
		kept[options.Addons] = slices.DeleteFunc(slices.Clone(values[options.Addons]), func(addon string) bool { return !c.Config.Addons[addon] })
	}
	if ignores(options.AddonSettings) {
		kept[options.AddonSettings] = c.heldSettings(values[options.AddonSettings])
	}
	if slices.ContainsFunc(nodeConfigOptions, ignores) {
		nodeConfig, _ := c.NodeConfig() // an update then fails on writing it
		for name, value := range nodeConfigValues(nodeConfig) {
			if ignores(name) {
				kept[name] = value
			}
		}
	}
	if ignores(options.Nodes) {
		kept[options.Nodes] = options.Value{strconv.Itoa(len(c.members()))}
	}
	if ignores(options.Running) {
		kept[options.Running] = options.Value{strconv.FormatBool(c.Status != Stopped)}
	}
	return kept
}
