package provider

import (
	"cmp"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func TestIngressControllerInputsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for want, given := range map[string]inputs{
		"domain: .*no DNS name":     {"domain": "my shop.localhost"},
		"domain: .*host.minikube":   {"domain": "Minikube.Internal"},
		"httpPort: must be from 1":  {"httpPort": 70000},
		"httpsPort: is the same as": {"httpPort": 8080, "httpsPort": "8080"},
		"hosts: .*is outside":       {"hosts": list("api.other.localhost")},
		"hosts: .*no DNS name":      {"domain": unknown, "hosts": list("a.*.shop.localhost")},
		"^$":                        {"domain": unknown, "hosts": list("*.s3.shop.localhost")},
		"image: ":                   {"image": "two words"},
		"":                          {"domain": unknown, "httpPort": " 80", "httpsPort": unknown},
	} {
		given["clusterName"] = "dev"
		require.Regexp(t, cmp.Or(want, "^$"), failures(t, plugin, ingressToken, given), given)
	}
}

func TestADomainThatHidesAPlannedClustersNamesIsRefusedAtPreview(t *testing.T) {
	for _, c := range []struct {
		clusters []inputs
		domain   any
		refused  bool
	}{
		{[]inputs{{}}, "cluster.local", true},
		{[]inputs{{}}, " *.SVC.Cluster.Local. ", true},
		{[]inputs{{}}, "my-cluster.local", false},
		{[]inputs{{}}, unknown, false},
		{[]inputs{{"dnsDomain": "k8s.shop.test"}}, "shop.test", true},
		{[]inputs{{"dnsDomain": "k8s.shop.test"}}, "cluster.local", false},
		{[]inputs{{"dnsDomain": unknown}}, "cluster.local", false},
		{[]inputs{{"fromSnapshot": unknown}}, "cluster.local", false},
		{[]inputs{{"fromSnapshot": "saved"}}, "saved.test", true},
		{[]inputs{{}, {}}, "cluster.local", true},
		{[]inputs{{}, {"dnsDomain": "other.test"}}, "cluster.local", false},
	} {
		plugin, _ := newPlugin(t, "")
		preview := func(token, name string, given inputs) error {
			_, err := previewCreate(t, plugin, token, name, given)
			return err
		}
		for i, given := range c.clusters {
			given["clusterName"] = fmt.Sprint("dev-", i)
			if given["fromSnapshot"] == "saved" {
				path := filepath.Join(t.TempDir(), "dev.snapshot")
				writeSnapshot(t, path, nil)
				given["fromSnapshot"] = path
			}
			require.NoError(t, preview(clusterToken, fmt.Sprint("dev-", i), given))
		}
		err := preview(ingressToken, "edge", inputs{"clusterId": unknown, "domain": c.domain})
		if c.refused {
			require.ErrorContains(t, err, "would hide the cluster's own names", c)
		} else {
			require.NoError(t, err, c)
		}
	}
}

func TestAnIngressControllerKeepsItsURLAndCAThroughAChangeOfCluster(t *testing.T) {
	plugin, home := newPlugin(t, "")
	ca, err := ingress.NewCA("edge.localhost", time.Now())
	require.NoError(t, err)
	edge := stored{urn: urn("dev", ingressToken, "edge"), id: "token", inputs: properties(inputs{"clusterId": "old"})}
	edge.outputs = properties(inputs{
		"clusterName": "dev", "clusterId": "old", "minikubeHome": home, "driverInUse": "docker",
		"url": "https://edge.localhost:23457", "domain": "edge.localhost", "httpPort": 23456, "httpsPort": 23457,
		"caCertificate": ca.Certificate, "caKey": ca.Key,
		"ingressClassName": "", "gatewayName": "", "gatewayNamespace": "",
	})

	next := properties(inputs{"clusterId": unknown})
	diff, err := plugin.Diff(t.Context(), edge.diff(next))
	require.NoError(t, err)
	require.True(t, diff.HasChanges)
	require.False(t, protocol.ChangeSet(diff.DetailedDiff).Replaces())

	preview, err := plugin.Update(t.Context(), edge.previewUpdate(next))
	require.NoError(t, err)
	require.Equal(t, property.New("https://edge.localhost:23457"), preview.Properties.Get("url"))
	require.Equal(t, property.New(ca.Certificate), preview.Properties.Get("caCertificate"))

	refreshed, err := plugin.Read(t.Context(), edge.refresh())
	require.NoError(t, err)
	require.True(t, refreshed.Properties.Get("caKey").Secret())
}
