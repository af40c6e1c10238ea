package provider

import (
	"cmp"
	"maps"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"
)

func hostServiceInputs(changed inputs) inputs {
	given := inputs{"clusterName": "dev", "clusterId": unknown, "service": "api", "port": 80}
	maps.Copy(given, changed)
	return given
}

func TestHostServiceInputsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for _, c := range []struct {
		given inputs
		want  string
	}{
		{inputs{"service": "a,exec:b"}, "service: .*Service's name"},
		{inputs{"service": "shop/api", "namespace": "default"}, "namespace: contradicts"},
		{inputs{"port": 0}, "^port: must be from 1 to 65535"},
		{inputs{"port": "http"}, "port: "},
		{inputs{"hostPort": 0}, "hostPort: must be from 1"},
		{inputs{"hostPort": 70000}, "hostPort: must be from 1"},
		{inputs{"service": " Shop/API", "port": "80", "hostPort": "3100"}, ""},
		{inputs{"service": unknown, "namespace": unknown, "port": unknown, "hostPort": unknown}, ""},
	} {
		found := failures(t, plugin, hostServiceToken, hostServiceInputs(c.given))
		require.Regexp(t, cmp.Or(c.want, "^$"), found, c.given)
	}
}

func TestAHostServiceIsRefusedAtPreviewWhereItCannotWork(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	preview := func(cluster inputs) error {
		require.NoError(t, previewOnDev(t, plugin, clusterToken, cluster))
		_, err := previewCreate(t, plugin, hostServiceToken, "api", hostServiceInputs(nil))
		return err
	}
	require.ErrorContains(t, preview(inputs{"driver": "ssh"}), "needs the docker or podman driver")
	require.ErrorContains(t, preview(inputs{"noKubernetes": true}), "no Kubernetes")
	t.Setenv("DOCKER_HOST", "tcp://192.0.2.1:2376")
	require.ErrorContains(t, preview(inputs{"driver": "docker"}), "a remote engine")
}

func TestAPreviewKnowsTheNamesOfAHostService(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	given := hostServiceInputs(inputs{"service": secretOf("Shop/API")})
	outputs, err := previewCreate(t, plugin, hostServiceToken, "api", given)
	require.NoError(t, err)
	require.Equal(t, property.New("api").WithSecret(true), outputs.Get("service"))
	require.Equal(t, property.New("shop").WithSecret(true), outputs.Get("namespace"))
	require.Equal(t, property.New(80.0), outputs.Get("hostPort"))
}
