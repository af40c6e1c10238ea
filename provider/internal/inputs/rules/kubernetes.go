package rules

import (
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// checkKubernetes checks the inputs that configure Kubernetes and its start.
func (c checker) checkKubernetes() {
	if err := c.library.CheckVersion(c.Values[options.KubernetesVersion], c.mayBeForced()); err != nil {
		c.Fail(options.KubernetesVersion, "%v", err)
	}
	if wait := c.Values[options.Wait]; len(wait) > 1 && slices.Contains(wait, "none") {
		c.Fail(options.Wait, `"none" contradicts the other entries; remove it or them`)
	}
	if c.Values[options.DryRun].Bool() && c.Values[options.DownloadOnly].Bool() {
		c.Fail(options.DryRun, "ends before downloadOnly could download; set only one of them")
	}
	// This is only a warning, because an existing cluster may have the setting. The reconciler flags refuses a new one.
	for _, unusable := range options.UnusableSettings(c.Values) {
		c.Warn(options.ExtraConfig, "has %s, which %s", unusable.Setting, unusable.Reason)
	}
	if c.Values[options.NoKubernetes].Bool() {
		c.checkNothingNeedsKubernetes()
	}
}

// needKubernetes lists the options that noKubernetes rules out.
var needKubernetes = []string{
	options.Addons,
	options.AddonSettings,
	options.ExtraConfig,
	options.FeatureGates,
	options.Ha,
	options.KubernetesVersion,
	options.LoadBalancer,
}

func (c checker) checkNothingNeedsKubernetes() {
	for _, name := range needKubernetes {
		if value := c.Values[name]; value != nil && value.String() != "false" {
			c.Fail(name, "needs Kubernetes; remove it, or remove noKubernetes")
		}
	}
}

// checkAddonSettings warns of settings for an addon that is not enabled, and refuses one that would affect two addons.
func (c checker) checkAddonSettings() {
	if c.Unknown[options.Addons] || c.Unknown[options.LoadBalancer] {
		return
	}
	enabled := slices.Concat(c.Values.ListedAddons(), c.library.DefaultAddons)
	settings := c.Values[options.AddonSettings].Settings()

	warned := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		addon, _, _ := options.SplitSetting(key)
		if !slices.Contains(enabled, addon) && !warned[addon] {
			warned[addon] = true
			c.WarnOfUnlistedAddon(addon)
		}
		c.checkSharedImageName(key, settings, enabled)
	}
}

// checkSharedImageName refuses an image's setting if another addon in use has an image of the same name, and is not
// given the same value. minikube's profile has only one place for each name, whichever addon uses it.
func (c checker) checkSharedImageName(key string, settings map[string]string, enabled []string) {
	_, setting, image := options.SplitSetting(key)
	for _, other := range c.library.Addons {
		if !slices.Contains(c.library.AddonImages[other], image) {
			continue
		}
		othersValue := settings[other+"."+setting+"."+image]
		otherIsInUse := othersValue != "" || slices.Contains(enabled, other)
		if otherIsInUse && othersValue != settings[key] {
			c.Fail(options.AddonSettings,
				"%s would also change the addon %s, whose image has the same name; give both the same value",
				key, other)
		}
	}
}
