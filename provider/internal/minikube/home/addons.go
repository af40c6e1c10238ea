package home

import "github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"

// AddonSetting returns the value of one key of addonSettings. It reports false for a setting that no profile holds.
func (c *Config) AddonSetting(key string) (value string, held bool) {
	switch _, setting, image := options.SplitSetting(key); {
	case key == options.IngressCertificate:
		return c.KubernetesConfig.CustomIngressCert, true
	case key == options.RegistryAliases:
		return c.KubernetesConfig.RegistryAliases, true
	case image != "":
		return (*c.imageSettings(setting))[image], true
	}
	return "", false
}

// SetAddonSetting stores a setting that the profile holds. "" takes it away.
func (c *Config) SetAddonSetting(key, value string) {
	_, setting, image := options.SplitSetting(key)
	switch images := c.imageSettings(setting); {
	case key == options.IngressCertificate:
		c.KubernetesConfig.CustomIngressCert = value
	case key == options.RegistryAliases:
		c.KubernetesConfig.RegistryAliases = value
	case image == "" || value == "":
		delete(*images, image)
	case *images == nil:
		*images = map[string]string{image: value}
	default:
		(*images)[image] = value
	}
}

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
