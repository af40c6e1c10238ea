package addons

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// Read returns the declared addons and settings as the cluster has them now.
func Read(c *observe.Cluster, declared options.Values) options.Values {
	isDisabled := func(addon string) bool { return !c.Addons[addon] }
	return options.Values{
		options.Addons:        slices.DeleteFunc(slices.Clone(declared[options.Addons]), isDisabled),
		options.AddonSettings: currentSettings(c, declared[options.AddonSettings]),
	}
}

// Import adds the enabled addons that a new cluster would lack, and the settings that this provider has made. It leaves
// out the settings that were made with the minikube CLI, so that no later update removes them.
func Import(_ context.Context, c *observe.Cluster, values options.Values) {
	for _, addon := range set.Without(c.Site.Library.Addons, c.Site.Library.DefaultAddons...) {
		impliedByBalancer := addon == options.BalancerAddon && c.Record.Balancer != nil
		if c.Addons[addon] && !impliedByBalancer && c.HasKubernetes() {
			values[options.Addons] = append(values[options.Addons], addon)
		}
	}
	values[options.AddonSettings] = currentSettings(c, c.Record.AddonSettings)
}

// ImportBalancer adds loadBalancer, and its range if that was declared.
func ImportBalancer(_ context.Context, c *observe.Cluster, values options.Values) {
	record := c.Record.Balancer
	if record == nil {
		return
	}
	values[options.LoadBalancer] = options.Value{"true"}
	if record.Declared != "" {
		values[options.LoadBalancerRange] = options.Value{record.Declared}
	}
}

// currentSettings returns the declared KEY=VALUE entries, with the values that the profile has for those keys.
func currentSettings(c *observe.Cluster, declared options.Value) options.Value {
	var entries options.Value
	for key, value := range declared.Settings() {
		if stored, inProfile := c.AddonSetting(key); inProfile {
			value = stored
		}
		if value != "" {
			entries = append(entries, key+"="+value)
		}
	}
	slices.Sort(entries)
	return entries
}
