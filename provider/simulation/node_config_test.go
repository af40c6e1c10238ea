package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

const (
	policyPath = "/etc/audit/policy.yaml"
	policyFlag = "apiserver.audit-policy-file=" + policyPath
)

func policy(content string) any { return list(inputs{"path": policyPath, "content": content}) }

// needFiles fails if the node lacks a file that the control plane mounts, since Kubernetes can't start without it.
func (w *fakeWorker) needFiles(machine string) error {
	_, hasPolicy := w.f.nodes[machine].bundle["files"+policyPath]
	mountsPolicy := strings.Contains(w.KubernetesConfig.ExtraOptions.String(), "extraVolumes")
	if mountsPolicy && !hasPolicy {
		return fmt.Errorf("%s lacks %s", machine, policyPath)
	}
	return nil
}

func (s *stack) requireNodeConfig(node *fakeNode, values options.Values) {
	wanted := ""
	for _, file := range values[options.Files].Files() {
		wanted = string(file.Content)
	}
	require.Equal(s.t, wanted, node.bundle["files"+policyPath])
}

func TestFilesAreOnEveryNodeBeforeKubernetes(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"files": policy("first"), "extraConfig": list(policyFlag)})
		s.pool = batchPool(1)
		s.upTo(inputs{"nodes": 2.0})
		planted, booted := s.mark(), s.nodes["ours"].booted

		source := filepath.Join(t.TempDir(), "policy.yaml")
		for _, content := range []string{"second", "third"} {
			require.NoError(t, os.WriteFile(source, []byte(content), 0o600))
			require.Equal(
				t,
				update,
				s.upTo(inputs{"files": list(inputs{"path": policyPath, "source": source})}).cluster,
			)
		}
		require.Equal(t, booted, s.nodes["ours"].booted, "an edit needs no restart")

		require.NoError(t, os.WriteFile(source, []byte("ignored"), 0o600))
		s.ignored = []string{"files"}
		shown, err := s.preview()
		require.NoError(t, err)
		require.Equal(t, same, shown.cluster)
		s.ignored, s.inputs["files"] = nil, nil
		_, err = s.preview()
		require.ErrorContains(t, err, "lacks "+policyPath, "it may be the last copy of a key")

		s.upTo(inputs{"extraConfig": nil})
		require.NoFileExists(t, s.site.Home.ProfilePath("ours", "pulumi-furnishing.json"))
		s.requireIntact(planted)
	})
}

func TestAFileThatAFlagAlreadyNamesTakesARestart(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"extraConfig": list(policyFlag)})
		booted := s.nodes["ours"].booted
		s.upTo(inputs{"files": policy("first")})
		require.NotEqual(t, booted, s.nodes["ours"].booted)

		s.nodes["ours"].bundle = nil
		require.Equal(t, update, s.upTo(nil).cluster, "a node that has lost them heals")
	})
}
