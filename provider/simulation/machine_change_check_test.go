package simulation

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
)

// heldPort returns a port of this host that the test listens on, over TCP alone.
func heldPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port
}

func checkMachineChange(t *testing.T, c *observe.Cluster, old, next inputs) error {
	plan, err := planOf(t, c, parse(t, c.Site, old).Values, next)
	require.NoError(t, err)
	return plan.Check(t.Context())
}

func clusterOnHost(t *testing.T, m *observe.Site, given inputs, local bool) *observe.Cluster {
	t.Setenv("DOCKER_HOST", map[bool]string{false: "tcp://engine.test:2376"}[local])
	return madeFrom(t, m, parse(t, m, given).Values)
}

func TestWhatAPreviewRefusesOfAMachineChange(t *testing.T) {
	const foreignAddress = "203.0.113.1" // reserved for documentation
	m, folder := newSite(t), t.TempDir()
	held := fmt.Sprintf("127.0.0.1:%d:80", heldPort(t))
	for name, c := range map[string]struct {
		old, next inputs
		remote    bool
		// want is "" for a change that passes.
		want string
	}{
		"all the memory": {next: inputs{"memory": "16g", "cpus": "max"}},
		"more than the host has": {
			next: inputs{"memory": "17g", "cpus": 9.0},
			want: "(?s)cpus: 9 is more than the 8 .*memory: 17408 is more than the 16384",
		},
		"with a replacement": {next: inputs{"memory": "17g", "dnsDomain": "a.test"}},
		"a port in use": {
			next: inputs{"ports": list(held)},
			want: "ports: the host's port .*/tcp is in use",
		},
		"a port of its own":      {old: inputs{"ports": list(held)}, next: inputs{"ports": list(held, "81")}},
		"a port on another host": {next: inputs{"ports": list(held)}, remote: true},
		"a port at a foreign IP": {
			next: inputs{"ports": list(foreignAddress + ":8080:80")},
			want: "ports: this host does not have the address",
		},
		"a foreign listen address": {
			next: inputs{"listenAddress": foreignAddress},
			want: "listenAddress: this host does not have",
		},
		"its own listen address": {next: inputs{"listenAddress": "127.0.0.1"}},
		"a folder":               {next: inputs{"mountString": folder + ":/data"}},
		"a missing folder": {
			next: inputs{"mountString": filepath.Join(folder, "none") + ":/data"},
			want: "mountString: the folder .*none does not exist",
		},
		"a folder on another host": {
			next:   inputs{"mountString": filepath.Join(folder, "none") + ":/data"},
			remote: true,
		},
	} {
		err := checkMachineChange(t, clusterOnHost(t, m, c.old, !c.remote), c.old, c.next)
		if c.want == "" {
			require.NoError(t, err, name)
		} else {
			require.Regexp(t, c.want, fmt.Sprint(err), name)
		}
	}
}

func TestAPortThatAnInterruptedMachineChangeStillHoldsIsNotInUse(t *testing.T) {
	held := fmt.Sprintf("127.0.0.1:%d:80", heldPort(t))
	c := clusterOnHost(t, newSite(t), nil, true)
	c.Record.LastWorking = map[string]options.Value{options.Ports: {held}}
	require.NoError(t, checkMachineChange(t, c, nil, inputs{"ports": list(held)}))
}

func TestAFixedPortIsRefusedWhileAPoolHasNodes(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.pool = batchPool(1)
		s.upTo(nil)
		s.inputs["ports"] = list("8080:80")
		_, err := s.preview()
		require.ErrorContains(t, err, "one host port")
	})
}

func TestAPoolLargerThanTheHostIsRefused(t *testing.T) {
	c := clusterOnHost(t, newSite(t), nil, true)
	c.Record.Pools = map[string]*home.PoolRecord{"batch": {CPUs: c.CPUs, Memory: 2048}}
	check := func(pool spec.PoolInputs) error {
		pool.FormerName = pool.Name
		_, err := workflow.PreviewPool(t.Context(), spec.ResolvePool(c, pool, "pool", nil), c)
		return err
	}
	require.NoError(t, check(*batchPool(1)))
	require.ErrorContains(
		t,
		check(spec.PoolInputs{Name: "batch", Memory: options.Value{"20000mb"}}),
		"memory: 20000 is more",
	)
}

func TestAControlPlaneOfSeveralIsMadeAgainOnlyFromItsPackedFiles(t *testing.T) {
	c := clusterOnHost(t, newSite(t), inputs{"ha": true}, true)
	c.Nodes = append(c.Nodes, config.Node{Name: "m02", ControlPlane: true})
	f := plugFake(t, c.Site)
	f.volumes["ours-m02"] = &fakeVolume{}
	f.findMachines(c)
	require.ErrorContains(
		t,
		checkMachineChange(t, c, inputs{"ha": true}, inputs{"ha": true}),
		"Its data is in the volume ours-m02",
	)
	f.volumes["ours-m02"].packed = &fakeFiles{}
	require.NoError(t, checkMachineChange(t, c, inputs{"ha": true}, inputs{"ha": true}))
}
