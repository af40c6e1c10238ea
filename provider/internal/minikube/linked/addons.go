package linked

import (
	"cmp"

	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// ReadSettingsOnce are the addons without data whose pods would keep their old settings.
var ReadSettingsOnce = []string{"registry-aliases", options.CredentialsAddon}

// fixedImages are those, as ADDON.NAME, whose manifest names their registry whatever the profile says.
var fixedImages = []string{
	"kubetail.KubetailClusterAPI", "kubetail.KubetailClusterAgent", "kubetail.KubetailDashboard",
	"nvidia-driver-installer.Pause", "registry-aliases.CoreDNSPatcher",
}

// AddonImages returns how the names of the images end that the addons run on a cluster.
func AddonImages(profile *config.ClusterConfig, addons []string) (images []string) {
	for _, addon := range addons {
		for name, image := range assets.Addons[addon].Images {
			images = append(images, cmp.Or(profile.CustomAddonImages[name], image))
		}
	}
	return images
}

// CredentialSecrets returns, by name, the Secrets that the registry-creds addon reads. Its pod needs them all.
func CredentialSecrets(settings map[string]string) map[string]map[string]string {
	given := func(name string) string { return settings[options.CredentialsAddon+"."+name] }
	needed := func(name string) string { return cmp.Or(given(name), UnusedCredential) }
	return map[string]map[string]string{
		"registry-creds-ecr": {
			"AWS_ACCESS_KEY_ID": needed("awsAccessKeyId"), "AWS_SECRET_ACCESS_KEY": needed("awsSecretAccessKey"),
			"AWS_SESSION_TOKEN": given("awsSessionToken"), "aws-region": needed("awsRegion"),
			"aws-account": needed("awsAccount"), "aws-assume-role": given("awsRole"),
		},
		"registry-creds-gcr": {"application_default_credentials.json": needed("gcrCredentials"), "gcrurl": cmp.Or(given("gcrUrl"), DefaultGCR)},
		"registry-creds-dpr": {
			"DOCKER_PRIVATE_REGISTRY_SERVER": needed("dockerServer"), "DOCKER_PRIVATE_REGISTRY_USER": needed("dockerUser"),
			"DOCKER_PRIVATE_REGISTRY_PASSWORD": needed("dockerPassword"),
		},
		"registry-creds-acr": {"ACR_URL": needed("acrUrl"), "ACR_CLIENT_ID": needed("acrClientId"), "ACR_PASSWORD": needed("acrPassword")},
	}
}
