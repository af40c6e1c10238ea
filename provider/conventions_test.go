package provider

import (
	"context"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func TestInputsAreOutputsWithTheirSecretMarks(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	given := properties(inputs{"clusterName": "dev", "addons": []any{"ingress"}, "memory": unknown, "dockerEnv": protocol.FromPlain([]any{"A=b"}).WithSecret(true)})
	resp, err := plugin.Create(t.Context(), p.CreateRequest{Urn: urn("dev", clusterToken, "dev"), Properties: given, DryRun: true})
	require.NoError(t, err)
	for name, input := range given.All {
		require.Equal(t, input, resp.Properties.Get(name), name)
	}
}

func TestAutonaming(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	check := func(mode rpc.CheckRequest_AutonamingOptions_Mode, proposed string, state property.Map) p.CheckResponse {
		ctx := context.WithValue(t.Context(), protocol.AutonamingKey{}, &rpc.CheckRequest_AutonamingOptions{Mode: mode, ProposedName: proposed})
		resp, err := plugin.Check(ctx, p.CheckRequest{Urn: urn("dev", clusterToken, "dev"), State: state})
		require.NoError(t, err)
		return resp
	}
	var first property.Map
	require.Equal(t, "my-app-1", check(rpc.CheckRequest_AutonamingOptions_PROPOSE, "My_App-1", first).Inputs.Get("clusterName").AsString())
	require.Equal(t, "exact", check(rpc.CheckRequest_AutonamingOptions_ENFORCE, "exact", first).Inputs.Get("clusterName").AsString())
	require.Contains(t, check(rpc.CheckRequest_AutonamingOptions_ENFORCE, "my_app", first).Failures[0].Reason, "from pulumi:autonaming")
	require.Contains(t, check(rpc.CheckRequest_AutonamingOptions_DISABLE, "", first).Failures[0].Reason, "is required")

	named := properties(inputs{"clusterName": "dev-0123abcd"})
	require.Equal(t, named, check(rpc.CheckRequest_AutonamingOptions_ENFORCE, "other", named).Inputs)
}

func TestAClusterOnAnotherMachineIsForgottenOnlyForItsReplacement(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	resource, given := urn("dev", clusterToken, "dev"), properties(inputs{"clusterName": "dev"})
	state := properties(inputs{
		"clusterName": "dev", "clusterId": "0123456789abcdef", "driverInUse": "docker", "status": "running",
		"minikubeHome": t.TempDir() + "/absent", "location": "someone@elsewhere",
		"kubeconfig": "", "clientCertificate": "", "clientKey": "", "clusterCaCertificate": "", "host": "", "ip": "", "serverVersion": "",
	})
	diffAndDelete := func() error {
		diff, err := plugin.Diff(t.Context(), p.DiffRequest{Urn: resource, ID: "dev", State: state, OldInputs: given, Inputs: given})
		require.NoError(t, err)
		require.True(t, protocol.ChangeSet(diff.DetailedDiff).Replaces())
		return plugin.Delete(t.Context(), p.DeleteRequest{Urn: resource, ID: "dev", Properties: state, OldInputs: given})
	}

	read, err := plugin.Read(t.Context(), p.ReadRequest{Urn: resource, ID: "dev", Properties: state, Inputs: given})
	require.NoError(t, err)
	require.Equal(t, "dev", read.ID)
	require.ErrorContains(t, diffAndDelete(), "made by someone@elsewhere", "a destroy with a refresh")

	_, err = plugin.Check(t.Context(), p.CheckRequest{Urn: resource, State: given, Inputs: given})
	require.NoError(t, err)
	require.NoError(t, diffAndDelete(), "an up that deletes first")
}
