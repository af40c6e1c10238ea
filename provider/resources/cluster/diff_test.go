package cluster

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func TestNoVersionFromBeforeAnOutsideUpgradeCountsAsADowngrade(t *testing.T) {
	library := linked.Library(t.TempDir())
	state := State{ServerVersion: "v1.34.3", UpgradedFrom: new("v1.32.2")}
	declaring := func(version string) property.Map {
		return property.Map{}.Set(options.KubernetesVersion, property.New(version))
	}

	for version, want := range map[string]bool{
		"1.32.2": true, "v1.33.4": true, "1.33": true, "1.32": true,
		"1.31.1": false, "1.34.3": false, "1.34": false, "1.35.0": false, "stable": false,
	} {
		call := &protocol.Call{OldInputs: declaring("v1.34.3"), Inputs: declaring(version)}
		inputs, upgradedOutside := parseInputs(library, call, state)
		require.Equal(t, want, upgradedOutside, version)
		if want {
			declared := inputs.Next.Values[options.KubernetesVersion]
			require.Equal(t, declared, inputs.Old[options.KubernetesVersion], version)
		}
	}
}
