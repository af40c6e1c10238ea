package home

import (
	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// AddonSetting returns the value of one key of addonSettings. held is false for a setting that minikube does not
// keep in its profile.
func (c *Config) AddonSetting(key string) (value string, held bool) {
	switch key {
	case options.IngressCertificate:
		return c.KubernetesConfig.CustomIngressCert, true
	case options.RegistryAliases:
		return c.KubernetesConfig.RegistryAliases, true
	}

	_, setting, image := options.SplitSetting(key)
	if image == "" {
		return "", false
	}
	byImage := *c.imageSettings(setting)
	return byImage[image], true
}

// SetAddonSetting stores one key of addonSettings, if minikube keeps it in its profile. An empty value removes it.
func (c *Config) SetAddonSetting(key, value string) {
	switch key {
	case options.IngressCertificate:
		c.KubernetesConfig.CustomIngressCert = value
		return
	case options.RegistryAliases:
		c.KubernetesConfig.RegistryAliases = value
		return
	}

	_, setting, image := options.SplitSetting(key)
	byImage := c.imageSettings(setting)
	if image == "" || value == "" {
		delete(*byImage, image)
		return
	}
	if *byImage == nil {
		*byImage = map[string]string{}
	}
	(*byImage)[image] = value
}

// imageSettings returns the profile's map for the setting "images" or "registries".
func (c *Config) imageSettings(setting string) *map[string]string {
	if setting == options.ImagesSetting {
		return &c.CustomAddonImages
	}
	return &c.CustomAddonRegistries
}

// SetAddon records an addon as enabled.
func (c *Config) SetAddon(addon string) {
	if c.Addons == nil {
		c.Addons = map[string]bool{}
	}
	c.Addons[addon] = true
}

// BalancerRange returns the addresses that the metallb addon gives to Services. The range is not valid when the
// profile has none.
func (c *Config) BalancerRange() netipx.IPRange {
	settings := c.KubernetesConfig
	return options.Value{settings.LoadBalancerStartIP + "-" + settings.LoadBalancerEndIP}.Range()
}

// SetBalancerRange stores the addresses for the metallb addon. A range that is not valid removes them.
func (c *Config) SetBalancerRange(addresses netipx.IPRange) {
	settings := &c.KubernetesConfig
	if !addresses.IsValid() {
		settings.LoadBalancerStartIP = ""
		settings.LoadBalancerEndIP = ""
		return
	}
	settings.LoadBalancerStartIP = addresses.From().String()
	settings.LoadBalancerEndIP = addresses.To().String()
}
