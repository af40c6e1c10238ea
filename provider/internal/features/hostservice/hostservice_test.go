package hostservice

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

func TestOnlyAnEngineInAVirtualMachineReachesTheHostByName(t *testing.T) {
	const byName = "host.docker.internal"
	for _, c := range []struct {
		system string
		host   container.DockerHost
		want   string
	}{
		{"linux", container.DockerHost{Name: "laptop", OperatingSystem: "Ubuntu 24.04 LTS"}, ""},
		{"linux", container.DockerHost{Name: "docker-desktop", OperatingSystem: "Docker Desktop"}, byName},
		{"linux", container.DockerHost{Name: "lima-docker-vm", OperatingSystem: "Ubuntu", Rootless: true}, byName},
		{"darwin", container.DockerHost{Name: "orbstack", OperatingSystem: "OrbStack"}, byName},
		{"windows", container.DockerHost{Name: "laptop", OperatingSystem: "Rancher Desktop WSL Distribution"}, byName},
	} {
		name, err := dockerHostName(c.system, c.host)
		require.NoError(t, err)
		require.Equal(t, c.want, name, c.host)
	}
}
