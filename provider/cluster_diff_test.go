package provider

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func TestNoVersionFromBeforeAnOutsideUpgradeCountsAsADowngrade(t *testing.T) {
	newPlugin(t, "")
	manager, err := (&Config{}).manager("")
	require.NoError(t, err)
	state := ClusterState{ServerVersion: "v1.34.3", UpgradedFrom: new("v1.32.2")}
	for version, want := range map[string]bool{
		"1.32.2": true, "v1.33.4": true, "1.33": true, "1.32": true, "1.31.1": false, "1.34.3": false, "1.34": false, "1.35.0": false, "stable": false,
	} {
		c := &call{oldInputs: properties(inputs{"kubernetesVersion": "v1.34.3"}), inputs: properties(inputs{"kubernetesVersion": version})}
		old, next, upgradedOutside := declared(manager.Library, c, state)
		require.Equal(t, want, upgradedOutside, version)
		if want {
			require.Equal(t, next.Values[options.KubernetesVersion], old[options.KubernetesVersion], version)
		}
	}
}
