package provider

import (
	"cmp"
	"maps"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func forwardInputs(changed inputs) inputs {
	given := inputs{"clusterName": "dev", "service": "web", "port": 80}
	maps.Copy(given, changed)
	return given
}

func TestForwardInputsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for _, c := range []struct {
		given inputs
		want  string
	}{
		{inputs{"service": "a,exec:b"}, "service: .*Service's name"},
		{inputs{"namespace": "a b"}, "namespace: "},
		{inputs{"service": "shop/web", "namespace": "default"}, "namespace: contradicts"},
		{inputs{"port": 0}, "port: .*from 1 to 65535"},
		{inputs{"port": 80.5}, "port: "},
		{inputs{"port": true}, "port: "},
		{inputs{"port": "53/udp"}, "port: .*TCP"},
		{inputs{"port": "8080:80"}, "port: .*port: 80 and hostPort: 8080"},
		{inputs{"service": "svc/web", "namespace": "shop"}, ""},
		{inputs{"service": "Service/web", "namespace": "shop"}, ""},
		{inputs{"hostPort": 70000}, "hostPort: must be from 1"},
		{inputs{"service": " Shop/Web", "namespace": "shop", "port": " HTTP ", "hostPort": "8080"}, ""},
		{inputs{"service": unknown, "namespace": unknown, "port": unknown, "hostPort": unknown}, ""},
	} {
		require.Regexp(t, cmp.Or(c.want, "^$"), failures(t, plugin, forwardToken, forwardInputs(c.given)), c.given)
	}
}

func TestAForwardIsRefusedAtPreviewWhereItCannotWork(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	preview := func(cluster inputs) error {
		require.NoError(t, previewOnDev(t, plugin, clusterToken, cluster))
		_, err := previewCreate(t, plugin, forwardToken, "web", forwardInputs(inputs{"clusterId": unknown}))
		return err
	}
	require.NoError(t, preview(inputs{"driver": "docker"}))
	require.ErrorContains(t, preview(inputs{"driver": "ssh"}), "needs the docker or podman driver")
	require.ErrorContains(t, preview(inputs{"noKubernetes": true}), "no Kubernetes")
	t.Setenv("DOCKER_HOST", "tcp://192.0.2.1:2376")
	require.ErrorContains(t, preview(inputs{"driver": "docker"}), "listenAddress: is required")
}

func TestAForwardKeepsItsURLThroughEveryChangeOfCluster(t *testing.T) {
	plugin, home := newPlugin(t, "")
	forward := stored{urn: urn("dev", forwardToken, "web"), id: "token", inputs: properties(forwardInputs(nil))}
	forward.outputs = properties(inputs{
		"clusterName": "dev", "clusterId": "old", "minikubeHome": home, "driverInUse": "docker",
		"hostPort": 23456, "address": "127.0.0.1:23456", "url": "http://127.0.0.1:23456",
	})
	next := properties(forwardInputs(inputs{"clusterName": unknown, "clusterId": unknown, "service": unknown}))
	diff, err := plugin.Diff(t.Context(), forward.diff(next))
	require.NoError(t, err)
	require.True(t, diff.HasChanges)
	require.False(t, protocol.ChangeSet(diff.DetailedDiff).Replaces())

	preview, err := plugin.Update(t.Context(), forward.previewUpdate(next))
	require.NoError(t, err)
	require.Equal(t, property.New("http://127.0.0.1:23456"), preview.Properties.Get("url"))
	require.True(t, preview.Properties.Get("clusterId").IsComputed())
}

func TestTheClusterIDAloneIsEnough(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for token, given := range map[string]inputs{
		forwardToken:  {"service": "web", "port": 80},
		imageToken:    {"name": "app"},
		nodePoolToken: {},
		snapshotToken: {"path": "dev.snapshot"},
	} {
		require.Contains(t, failures(t, plugin, token, given), "clusterId: give", token)
		given["clusterId"] = "0123456789abcdef"
		require.Empty(t, failures(t, plugin, token, given), token)
		_, err := previewCreate(t, plugin, token, "it", given)
		require.ErrorContains(t, err, "has that ID", token)
	}

	require.NoError(t, previewOnDev(t, plugin, clusterToken, inputs{"noKubernetes": true}))
	_, err := previewCreate(t, plugin, forwardToken, "web", inputs{"clusterId": unknown, "service": "web", "port": 80})
	require.ErrorContains(t, err, "no Kubernetes", "the planned cluster is checked")
}
