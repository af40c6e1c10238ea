package simulation

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

func TestUnsetOptionsSendNothing(t *testing.T) {
	m := newSite(t)
	for _, name := range []string{"PROFILE", "DRY_RUN", "HA", "DELETE_ON_FAILURE", "INTERACTIVE"} {
		t.Setenv("MINIKUBE_"+name, "true")
	}
	t.Setenv("MINIKUBE_MEMORY", "5g")
	saved := inputs{"nodes": 3, "no-kubernetes": true, "download-only": true, "cpus": 3}
	require.NoError(t, home.WriteJSON(filepath.Join(m.Home.Dir, "config", "config.json"), saved))
	given := inputs{"driver": "qemu", "network": "socket_vmnet", "ports": []any{}, "subnet": " ", "vm": nil}
	values := parse(t, m, given).Values

	want := []string{"start", "--container-runtime=containerd", "--driver=qemu2", "--network=socket_vmnet"}
	require.Equal(t, want, boot.CreateArgs(m.Library, values))
	require.Equal(t, options.Value{"5120mb"}, m.Library.HostDefault(options.Named("memory")))
	require.Equal(t, options.Value{"3"}, m.Library.HostDefault(options.Named("cpus")))
}
