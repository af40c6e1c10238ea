package linked

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/registry"
)

func TestAnAmendmentReachesEachContainerDriver(t *testing.T) {
	table := (*driverTable)(globalRegistry).drivers
	require.Len(t, table, len(registry.List()))
	defer maps.Copy(table, maps.Clone(table))
	AmendContainers(func(node *kic.Config) error {
		node.ExtraArgs = append(node.ExtraArgs, "for "+node.MachineName)
		return nil
	})
	for _, name := range []string{"docker", "podman"} {
		nodes := []config.Node{{ControlPlane: true}, {Name: "m02"}}
		profile := config.ClusterConfig{Name: "dev", Nodes: nodes, ExposedPorts: []string{"80"}}
		configured, err := registry.Driver(name).Config(profile, nodes[1])
		require.NoError(t, err)
		require.Equal(t, []string{"-p", "80", "for dev-m02"}, configured.(*kic.Driver).NodeConfig.ExtraArgs)
	}
}

func TestTheForwardingVariableMakesMinikubeUsePublishedPorts(t *testing.T) {
	t.Setenv(ForwardingVariable, "")
	UsePublishedPorts()
	require.True(t, driver.NeedsPortForward("docker"))
}
