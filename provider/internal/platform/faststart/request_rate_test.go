//go:build linux

package faststart

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheRateIsRaisedOnceAndNeverAgainstTheUser(t *testing.T) {
	const head = "    component: kube-controller-manager\n  - command:\n    - kube-controller-manager\n"
	const tail = "    - --leader-elect=false\n"
	for own, want := range map[string]string{
		"":                           "    - --kube-api-qps=200\n    - --kube-api-burst=300\n",
		"    - --kube-api-qps=5\n":   "    - --kube-api-qps=5\n",
		"    - --kube-api-burst=5\n": "    - --kube-api-burst=5\n",
	} {
		node := t.TempDir()
		intoTempDir := strings.NewReplacer("/etc/kubernetes/manifests/", node+"/", "/run/", node+"/")
		script := intoTempDir.Replace(requestRateScript)
		require.NoError(t, exec.Command("bash", "-c", script).Run())
		dropIn := filepath.Join(node, "systemd/system/kubelet.service.d/30-pulumi-minikube.conf")
		unit, err := os.ReadFile(dropIn)
		require.NoError(t, err)
		_, beforeKubelet, _ := strings.Cut(string(unit), "ExecStartPre=-")
		// The kubelet is also started before kubeadm has written anything.
		require.NoError(t, exec.Command("bash", "-c", beforeKubelet).Run())

		manifest := filepath.Join(node, "kube-controller-manager.yaml")
		require.NoError(t, os.WriteFile(manifest, []byte(head+own+tail), 0o600))
		require.NoError(t, exec.Command("bash", "-c", beforeKubelet).Run())
		require.NoFileExists(t, dropIn)
		edited, err := os.ReadFile(manifest)
		require.NoError(t, err)
		require.Equal(t, head+want+tail, string(edited))
	}
}
