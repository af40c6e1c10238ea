package simulation

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
)

func TestANewClusterGetsContainerdUnlessAnInputNeedsDocker(t *testing.T) {
	m := newSite(t)
	for want, programs := range map[string][]inputs{
		"containerd": {
			{}, {"nodes": 2.0}, {"cni": "calico"}, {"noKubernetes": false}, {"driver": "kvm2"},
			{"insecureRegistry": list("a.test:5000")},
		},
		"docker": {
			{"gpus": "all"}, {"dockerEnv": list("A=1")}, {"dockerOpt": list("a=1")},
			{"registryMirror": list("https://a.test")}, {"cni": "false"},
			{"noKubernetes": true}, {"driver": "none"}, {"vmDriver": "ssh"},
			{"insecureRegistry": list("10.0.0.0/24")}, {"criSocket": "/run/cri-dockerd.sock"},
		},
		"crio": {{"containerRuntime": "cri-o", "dockerEnv": list("A=1")}},
	} {
		for _, program := range programs {
			checked := workflow.Check(m, program, nil)
			require.Equal(t, want, checked.Runtime, program)
			require.Contains(t, boot.CreateArgs(m.Library, checked.Values), "--container-runtime="+want, program)
		}
	}
	require.Empty(t, workflow.Check(m, inputs{"dockerEnv": options.Unknown{}}, nil).Runtime)
	t.Setenv("MINIKUBE_CONTAINER_RUNTIME", "docker")
	m = siteIn(t, filepath.Dir(m.Home.Dir))
	require.Equal(t, "docker", workflow.Check(m, inputs{}, nil).Runtime)
}

func TestAClusterIsCheckedForTheRuntimeThatItHas(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"containerRuntime": "docker"})
		id := s.cluster.ID
		require.Equal(t, update, s.upTo(inputs{"containerRuntime": nil}).cluster)
		require.Equal(t, same, s.upTo(nil).cluster)
		require.Equal(t, id, s.cluster.ID)
		require.Equal(t, "docker", workflow.Check(s.site, s.inputs, s.declaredLast()).Runtime)
		require.Equal(t, update, s.upTo(inputs{"dockerEnv": list("A=1")}).cluster)
	})
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.inputs["gpus"] = "all"
		require.ErrorContains(
			t,
			workflow.Check(s.site, s.inputs, s.declaredLast()).Err(),
			`gpus: needs containerRuntime: "docker"`,
		)
		s.inputs["cni"] = "false"
		require.Equal(t, "docker", workflow.Check(s.site, s.inputs, s.declaredLast()).Runtime, "that of its successor")
	})
}

func TestGivenCPUsAreALimitWhereMinikubeSetsNone(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.ignoresCPUs = true
		s.pool = batchPool(1)
		s.upTo(nil)
		limits := func() []int { return []int{s.nodes["ours"].size.CPUs, s.nodes["ours-m02"].size.CPUs} }
		require.Equal(t, []int{0, 0}, limits())
		undo := s.remember()
		s.change(inputs{"cpus": 4.0, "ports": list(busyPort)})
		_, err := s.up(nil)
		require.ErrorContains(t, err, "put back as they were")
		require.Equal(t, []int{0, 0}, limits())
		undo()
		s.pool.CPUs = options.Value{"2"}
		s.upTo(nil)
		require.Equal(t, []int{0, 2}, limits())
		s.pool.CPUs = nil
		s.upTo(inputs{"cpus": 2.0, "nodes": 2.0})
		require.Equal(t, []int{2, 2, 2}, append(limits(), s.nodes["ours-m03"].size.CPUs))
		s.upTo(inputs{"ports": list("30080")})
		require.Equal(t, []int{2, 2}, limits())
		s.upTo(inputs{"cpus": nil})
		require.Equal(t, []int{0, 0}, limits())
	})
}
