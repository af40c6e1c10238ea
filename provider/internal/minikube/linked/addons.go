package linked

import (
	"cmp"

	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// ReadSettingsOnce lists the addons whose pods read their settings only when they start, and so would keep old ones.
// These addons hold no data.
var ReadSettingsOnce = []string{"registry-aliases", options.CredentialsAddon}

// fixedImages lists the addon images, as ADDON.NAME, whose manifest ignores the registry that the profile sets.
var fixedImages = []string{
	"kubetail.KubetailClusterAPI", "kubetail.KubetailClusterAgent", "kubetail.KubetailDashboard",
	"nvidia-driver-installer.Pause", "registry-aliases.CoreDNSPatcher",
}

// AddonImages returns the images that the addons run on a cluster. The names lack the registry, so each is the end of
// a pod's image name.
func AddonImages(profile *config.ClusterConfig, addons []string) []string {
	var images []string
	for _, addon := range addons {
		for name, defaultImage := range assets.Addons[addon].Images {
			images = append(images, cmp.Or(profile.CustomAddonImages[name], defaultImage))
		}
	}
	return images
}

// CredentialSecrets returns the data of each Secret that the registry-creds addon reads, by the Secret's name. The
// addon's pod needs all of them, including those for registries that are not used.
func CredentialSecrets(settings map[string]string) map[string]map[string]string {
	optional := func(name string) string { return settings[options.CredentialsAddon+"."+name] }
	required := func(name string) string { return cmp.Or(optional(name), UnusedCredential) }
	return map[string]map[string]string{
		"registry-creds-ecr": {
			"AWS_ACCESS_KEY_ID":     required("awsAccessKeyId"),
			"AWS_SECRET_ACCESS_KEY": required("awsSecretAccessKey"),
			"AWS_SESSION_TOKEN":     optional("awsSessionToken"),
			"aws-region":            required("awsRegion"),
			"aws-account":           required("awsAccount"),
			"aws-assume-role":       optional("awsRole"),
		},
		"registry-creds-gcr": {
			"application_default_credentials.json": required("gcrCredentials"),
			"gcrurl":                               cmp.Or(optional("gcrUrl"), DefaultGCR),
		},
		"registry-creds-dpr": {
			"DOCKER_PRIVATE_REGISTRY_SERVER":   required("dockerServer"),
			"DOCKER_PRIVATE_REGISTRY_USER":     required("dockerUser"),
			"DOCKER_PRIVATE_REGISTRY_PASSWORD": required("dockerPassword"),
		},
		"registry-creds-acr": {
			"ACR_URL":       required("acrUrl"),
			"ACR_CLIENT_ID": required("acrClientId"),
			"ACR_PASSWORD":  required("acrPassword"),
		},
	}
}
