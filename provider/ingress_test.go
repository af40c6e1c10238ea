package provider

import (
	"cmp"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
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
			request := p.CreateRequest{Urn: urn("dev", token, name), Properties: properties(given), DryRun: true}
			_, err := plugin.Create(t.Context(), request)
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

func TestAnIngressControllerKeepsItsURLAndAuthorityThroughAChangeOfCluster(t *testing.T) {
	plugin, home := newPlugin(t, "")
	authority, err := ingress.NewCA("edge.localhost", time.Now())
	require.NoError(t, err)
	resource, old, next := urn("dev", ingressToken, "edge"), properties(inputs{"clusterId": "old"}), properties(inputs{"clusterId": unknown})
	state := properties(inputs{
		"clusterName": "dev", "clusterId": "old", "minikubeHome": home, "driverInUse": "docker", "url": "https://edge.localhost:23457", "domain": "edge.localhost",
		"httpPort": 23456, "httpsPort": 23457, "caCertificate": authority.Certificate, "caKey": authority.Key, "ingressClassName": "", "gatewayName": "", "gatewayNamespace": "",
	})
	diff, err := plugin.Diff(t.Context(), p.DiffRequest{Urn: resource, ID: "token", State: state, OldInputs: old, Inputs: next})
	require.NoError(t, err)
	require.True(t, diff.HasChanges)
	require.False(t, protocol.ChangeSet(diff.DetailedDiff).Replaces())

	preview, err := plugin.Update(t.Context(), p.UpdateRequest{Urn: resource, ID: "token", State: state, OldInputs: old, Inputs: next, DryRun: true})
	require.NoError(t, err)
	require.Equal(t, property.New("https://edge.localhost:23457"), preview.Properties.Get("url"))
	require.Equal(t, property.New(authority.Certificate), preview.Properties.Get("caCertificate"))

	refreshed, err := plugin.Read(t.Context(), p.ReadRequest{Urn: resource, ID: "token", Properties: state, Inputs: old})
	require.NoError(t, err)
	require.True(t, refreshed.Properties.Get("caKey").Secret())
}
