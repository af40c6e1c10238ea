package provider

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// withNewImageOutputs takes an Image that lacks the outputs repository and tag through the one update that adds them.
// It requires that the update changes nothing else. Any other resource is returned as it is.
func withNewImageOutputs(t *testing.T, plugin p.Provider, r stored) stored {
	if r.urn.Type() != imageToken || !r.outputs.Get("repository").IsNull() {
		return r
	}
	diff, err := plugin.Diff(t.Context(), r.diff(r.inputs))
	require.NoError(t, err)
	require.Equal(t, map[string]p.PropertyDiff{"repository": {Kind: p.Update, InputDiff: true}}, diff.DetailedDiff)

	before := protocol.PlainMap(r.outputs)
	request := p.UpdateRequest{Urn: r.urn, ID: r.id, State: r.outputs, OldInputs: r.inputs, Inputs: r.inputs}
	for _, request.DryRun = range []bool{true, false} {
		updated, err := plugin.Update(t.Context(), request)
		require.NoError(t, err)
		after := protocol.PlainMap(updated.Properties)
		require.Subset(t, after, before)
		require.Equal(t, before["ref"], after["repository"].(string)+":"+after["tag"].(string))
		r.outputs = updated.Properties
	}
	return r
}
