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
	given := inputs{
		"clusterName": "dev",
		"addons":      list("ingress"),
		"memory":      unknown,
		"dockerEnv":   secretOf(list("A=b")),
	}
	outputs, err := previewCreate(t, plugin, clusterToken, "dev", given)
	require.NoError(t, err)
	for name, input := range properties(given).All {
		require.Equal(t, input, outputs.Get(name), name)
	}
}

func TestAutonaming(t *testing.T) {
	const (
		propose = rpc.CheckRequest_AutonamingOptions_PROPOSE
		enforce = rpc.CheckRequest_AutonamingOptions_ENFORCE
		disable = rpc.CheckRequest_AutonamingOptions_DISABLE
	)
	plugin, _ := newPlugin(t, "")
	check := func(mode rpc.CheckRequest_AutonamingOptions_Mode, proposed string, state property.Map) p.CheckResponse {
		autonaming := &rpc.CheckRequest_AutonamingOptions{Mode: mode, ProposedName: proposed}
		ctx := context.WithValue(t.Context(), protocol.AutonamingKey{}, autonaming)
		resp, err := plugin.Check(ctx, p.CheckRequest{Urn: urn("dev", clusterToken, "dev"), State: state})
		require.NoError(t, err)
		return resp
	}
	var first property.Map
	require.Equal(t, "my-app-1", check(propose, "My_App-1", first).Inputs.Get("clusterName").AsString())
	require.Equal(t, "exact", check(enforce, "exact", first).Inputs.Get("clusterName").AsString())
	require.Contains(t, check(enforce, "my_app", first).Failures[0].Reason, "from pulumi:autonaming")
	require.Contains(t, check(disable, "", first).Failures[0].Reason, "is required")

	named := properties(inputs{"clusterName": "dev-0123abcd"})
	require.Equal(t, named, check(enforce, "other", named).Inputs)
}

func TestAClusterOnAnotherMachineIsForgottenOnlyForItsReplacement(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	resource := urn("dev", clusterToken, "dev")
	given := properties(inputs{"clusterName": "dev"})
	state := properties(inputs{
		"clusterName": "dev", "clusterId": "0123456789abcdef", "driverInUse": "docker", "status": "running",
		"minikubeHome": t.TempDir() + "/absent", "location": "someone@elsewhere",
		"kubeconfig": "", "clientCertificate": "", "clientKey": "", "clusterCaCertificate": "",
		"host": "", "ip": "", "serverVersion": "",
	})
	cluster := stored{urn: resource, id: "dev", inputs: given, outputs: state}
	diffAndDelete := func() error {
		diff, err := plugin.Diff(t.Context(), cluster.diff(given))
		require.NoError(t, err)
		require.True(t, protocol.ChangeSet(diff.DetailedDiff).Replaces())
		request := p.DeleteRequest{Urn: resource, ID: "dev", Properties: state, OldInputs: given}
		return plugin.Delete(t.Context(), request)
	}

	read, err := plugin.Read(t.Context(), cluster.refresh())
	require.NoError(t, err)
	require.Equal(t, "dev", read.ID)
	require.ErrorContains(t, diffAndDelete(), "made by someone@elsewhere", "a destroy with a refresh")

	_, err = plugin.Check(t.Context(), p.CheckRequest{Urn: resource, State: given, Inputs: given})
	require.NoError(t, err)
	require.NoError(t, diffAndDelete(), "an up that deletes first")
}
