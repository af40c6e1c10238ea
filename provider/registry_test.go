package provider

import (
	"cmp"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func TestRegistryInputsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for _, c := range []struct {
		given inputs
		want  string
	}{
		{inputs{"name": "--all"}, "name: must be"},
		{inputs{"port": 70000}, "port: must be from 1"},
		{inputs{"image": "--privileged"}, "image: "},
		{
			inputs{"proxy": inputs{"remoteUrl": "https://me:hunter22@quay.io"}},
			`^: proxy: remoteUrl must be a registry's URL with no path or user, such as "https://quay.io"\n?$`,
		},
		{inputs{"proxy": inputs{"remoteUrl": "http://localhost:5000"}}, "is that container"},
		{inputs{"proxy": inputs{"remoteUrl": "quay.io", "username": "me"}}, "together"},
		{inputs{"name": " Images ", "port": "5001", "proxy": inputs{"remoteUrl": "Docker.io/"}}, ""},
		{inputs{"name": unknown, "port": unknown, "proxy": inputs{"remoteUrl": unknown}}, ""},
	} {
		require.Regexp(t, cmp.Or(c.want, "^$"), failures(t, plugin, registryToken, c.given), c.given)
	}
}

func TestARegistrysPasswordIsSecretWhateverTheProgramSays(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	given := properties(inputs{"proxy": inputs{"remoteUrl": "quay.io", "username": "me", "password": "hunter22"}})
	resp, err := plugin.Check(t.Context(), p.CheckRequest{Urn: urn("dev", registryToken, "images"), Inputs: given})
	require.NoError(t, err)
	require.Equal(t, []string{"hunter22"}, protocol.SecretTexts(property.New(resp.Inputs)))
	require.Regexp(t, "^images-[0-9a-f]{8}$", resp.Inputs.Get("name").AsString())
}

func TestWhatARuntimeOrADriverCannotDoWithARegistryIsRefusedAtPreview(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for name, remote := range map[string]string{"hub": "docker.io", "quay": "quay.io"} {
		require.Empty(t, failures(t, plugin, registryToken, inputs{"name": name, "proxy": inputs{"remoteUrl": remote}}))
	}
	for _, c := range []struct {
		given inputs
		want  string
	}{
		{inputs{"registries": list("quay")}, ""},
		{
			inputs{"registries": list("quay"), "dockerEnv": list("A=1")},
			`registries: "quay" mirrors quay.io, but the docker runtime`,
		},
		{inputs{"registries": list("hub"), "registryMirror": list("https://a.test")}, "beside registryMirror"},
		{
			inputs{"registries": list("hub"), "driver": "ssh", "sshIpAddress": "192.0.2.1"},
			"needs the docker or podman driver",
		},
		{
			inputs{"registries": list("hub"), "dockerOpt": list("registry-mirror=https://a.test")},
			"beside registryMirror",
		},
		{inputs{"registries": list("hub"), "driver": "podman"}, "set MINIKUBE_DRIVER=podman"},
		{inputs{"registries": list("localhost:5001")}, "give the Registry's name output"},
		{inputs{"registries": list("hub", "Hub")}, ""},
		{inputs{"registries": list("quay"), "containerRuntime": "crio"}, ""},
	} {
		require.Regexp(t, cmp.Or(c.want, "^$"), failures(t, plugin, clusterToken, c.given), c.given)
	}
}
