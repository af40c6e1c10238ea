package simulation

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

func metricsImage(image string) any {
	return inputs{"metrics-server": inputs{"images": inputs{"MetricsServer": image}}}
}

func (s *stack) editProfile(edit func(*home.Profile)) *home.Profile {
	profile, err := s.site.Home.Load(s.cluster.Name)
	require.NoError(s.t, err)
	edit(profile)
	require.NoError(s.t, profile.SaveConfig())
	return profile
}

func TestAddonSettingsChangeInPlaceAndLeaveOthersAlone(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"addons": list("metrics-server"), "addonSettings": metricsImage("a:1")})
		s.editProfile(func(p *home.Profile) { p.CustomAddonImages["Dashboard"] = "by-hand:1" })
		require.Equal(t, update, s.upTo(inputs{"addonSettings": metricsImage("b:1")}).cluster)

		s.editProfile(func(p *home.Profile) { p.CustomAddonImages["MetricsServer"] = "drifted:1" })
		s.ignored = []string{"addonSettings"}
		require.Equal(t, same, s.upTo(nil).cluster)
		s.ignored = nil
		require.Equal(t, update, s.upTo(nil).cluster)

		s.upTo(inputs{"running": false})
		s.upTo(inputs{"addonSettings": nil})
		require.Empty(t, s.controlPlane("ours").metricsImage, "on a stopped cluster too")
		profile := s.editProfile(func(*home.Profile) {})
		require.Equal(t, map[string]string{"Dashboard": "by-hand:1"}, profile.CustomAddonImages)
	})
}

func TestCredentialsGoToSecretsAndToNoFile(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		login := func(password string) inputs {
			login := inputs{"dockerServer": "a.test", "dockerUser": "me", "dockerPassword": password}
			return inputs{"addonSettings": inputs{"registry-creds": login}}
		}
		stored := func() string {
			found, err := s.controlPlane("ours").etcd.Get(secretsResource, "kube-system", "registry-creds-dpr")
			if err != nil {
				return ""
			}
			return string(found.(*corev1.Secret).Data["DOCKER_PRIVATE_REGISTRY_PASSWORD"])
		}
		s.change(inputs{"addons": list("registry-creds")})
		s.upTo(login("first-password"))
		require.Equal(t, "first-password", stored())

		s.changes = nil
		s.upTo(login("second-password"))
		require.Equal(t, "second-password", stored())
		require.Contains(t, s.changes, "set addon registry-creds false", "its pod reads them once")
		for _, file := range namesIn(s.site.Home.ProfilePath("ours")) {
			content, _ := os.ReadFile(s.site.Home.ProfilePath("ours", file))
			require.NotContains(t, string(content), "-password", file)
		}
		s.upTo(inputs{"addonSettings": nil})
		require.Equal(t, "changeme", stored(), "the addon's pod needs the Secret")

		byHand := &corev1.Secret{Data: map[string][]byte{"DOCKER_PRIVATE_REGISTRY_PASSWORD": []byte("by hand")}}
		byHand.Name, byHand.Namespace = "registry-creds-dpr", "kube-system"
		require.NoError(t, s.controlPlane("ours").etcd.Update(secretsResource, byHand, "kube-system"))
		s.upTo(inputs{"addonSettings": inputs{"registry-creds": inputs{"gcrCredentials": "{}"}}})
		require.Equal(t, "by hand", stored())
	})
}
