package home

import (
	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// AddonSetting returns the value of one key of addonSettings. It reports false for a setting that no profile holds.
func (p *Profile) AddonSetting(key string) (value string, held bool) {
	switch _, setting, image := options.SplitSetting(key); {
	case key == options.IngressCertificate:
		return p.Config.KubernetesConfig.CustomIngressCert, true
	case key == options.RegistryAliases:
		return p.Config.KubernetesConfig.RegistryAliases, true
	case image != "":
		return (*p.imageSettings(setting))[image], true
	}
	return "", false
}

// SetAddonSetting stores a setting that the profile holds. "" takes it away.
func (p *Profile) SetAddonSetting(key, value string) {
	_, setting, image := options.SplitSetting(key)
	switch images := p.imageSettings(setting); {
	case key == options.IngressCertificate:
		p.Config.KubernetesConfig.CustomIngressCert = value
	case key == options.RegistryAliases:
		p.Config.KubernetesConfig.RegistryAliases = value
	case image == "" || value == "":
		delete(*images, image)
	case *images == nil:
		*images = map[string]string{image: value}
	default:
		(*images)[image] = value
	}
}

func (p *Profile) imageSettings(setting string) *map[string]string {
	if setting == options.ImagesSetting {
		return &p.Config.CustomAddonImages
	}
	return &p.Config.CustomAddonRegistries
}

// BalancerRange returns the addresses that the metallb addon gives. It is not valid when there are none.
func (p *Profile) BalancerRange() netipx.IPRange {
	return options.Value{p.Config.KubernetesConfig.LoadBalancerStartIP + "-" + p.Config.KubernetesConfig.LoadBalancerEndIP}.Range()
}

// SetBalancerRange stores those addresses, or none.
func (p *Profile) SetBalancerRange(addresses netipx.IPRange) {
	settings := &p.Config.KubernetesConfig
	if settings.LoadBalancerStartIP, settings.LoadBalancerEndIP = "", ""; addresses.IsValid() {
		settings.LoadBalancerStartIP, settings.LoadBalancerEndIP = addresses.From().String(), addresses.To().String()
	}
}

// Profiles returns the home's profiles that can be read.
func (h Home) Profiles() (profiles []*Profile) {
	for _, name := range h.Names() {
		if p, err := h.Load(name); err == nil && p.Config != nil {
			profiles = append(profiles, p)
		}
	}
	return profiles
}
