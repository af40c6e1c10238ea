//go:build linux

package worker

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// folderNode runs the script on a folder, with a systemctl that only notes its calls.
type folderNode struct {
	t    *testing.T
	root string
}

func newFolderNode(t *testing.T, saved string) folderNode {
	n := folderNode{t, t.TempDir()}
	paths := []string{
		"var/lib/kubelet/kubeadm-flags.env",
		"var/lib/kubelet/config.yaml",
		"var/lib/minikube/etcd",
		"run/systemd/system/other",
	}
	for _, path := range paths {
		n.write(path, "", -time.Minute)
	}
	n.write("var/tmp/minikube/kubeadm.yaml", saved, -time.Minute)
	n.write("var/tmp/minikube/kubeadm.yaml.new", "next", -time.Second)
	return n
}

func (n folderNode) write(path, content string, age time.Duration) {
	path = filepath.Join(n.root, path)
	require.NoError(n.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(n.t, os.WriteFile(path, []byte(content), 0o600))
	require.NoError(n.t, os.Chtimes(path, time.Time{}, time.Now().Add(age)))
}

func (n folderNode) run(script string, args ...string) error {
	command := append([]string{"-c", "systemctl() { echo \"$*\" >>/run/calls; }\n" + script, "bash"}, args...)
	for i := range command {
		command[i] = strings.NewReplacer("/run/", n.root+"/run/", "/var/", n.root+"/var/").Replace(command[i])
	}
	said, err := exec.Command("bash", command...).CombinedOutput()
	require.NoError(n.t, err, string(said))
	return nil
}

func (n folderNode) kubeletMayStart() bool {
	unit, _ := os.ReadFile(filepath.Join(n.root, "run/systemd/system/kubelet.service.d/40-pulumi-minikube.conf"))
	_, condition, _ := strings.Cut(string(unit), "ExecCondition=")
	return exec.Command("bash", "-c", condition).Run() == nil
}

const (
	startsKubelet   = "I0101 ssh_runner.go:194] Run: sudo systemctl start kubelet\n"
	writesManifests = "I0101 ssh_runner.go:194] Run: sudo /bin/bash -c " +
		"\"kubeadm init phase etcd local --config kubeadm.yaml\"\n"
	awaitsAPIServer = "I0101 api_server.go:51] waiting for apiserver process to appear ...\n"
)

func TestTheKubeletWaitsForNewManifests(t *testing.T) {
	for name, c := range map[string]struct {
		saved, lacks  string
		reapply, held bool
	}{
		"the same settings":        {saved: "next"},
		"other settings":           {saved: "former", held: true},
		"settings only saved":      {saved: "next", reapply: true, held: true},
		"no saved settings":        {lacks: "var/tmp/minikube/kubeadm.yaml", held: true},
		"a node that starts empty": {saved: "former", lacks: "var/lib/minikube/etcd"},
	} {
		t.Run(name, func(t *testing.T) {
			node := newFolderNode(t, c.saved)
			if c.lacks != "" {
				require.NoError(t, os.Remove(filepath.Join(node.root, c.lacks)))
			}
			r := reconfigurationOf(job.Job{Kind: job.Command, RefuseWipe: true, Reapply: c.reapply}, node.run)
			r.Read(startsKubelet)
			r.Read(writesManifests)
			require.Equal(t, c.held, !node.kubeletMayStart())
			r.Read(awaitsAPIServer)
			r.Read(startsKubelet)
			require.True(t, node.kubeletMayStart())
			calls, _ := os.ReadFile(filepath.Join(node.root, "run/calls"))
			want := "restart --no-block kubelet\n"
			if c.held {
				want = "daemon-reload\nstop kubelet\n" + want
			}
			require.Equal(t, want, string(calls))
		})
	}
}

func TestOnlyAStartOfAUsedClusterHoldsTheKubelet(t *testing.T) {
	for _, j := range []job.Job{{Kind: job.Command}, {Kind: job.StartNode, RefuseWipe: true}} {
		node := newFolderNode(t, "former")
		reconfigurationOf(j, node.run).Read(startsKubelet)
		require.True(t, node.kubeletMayStart(), j)
	}
}

func TestAReleaseOutlastsAFailureOfTheEngine(t *testing.T) {
	node := newFolderNode(t, "former")
	failures := 0
	r := reconfiguration{holdDue: true, run: func(script string, args ...string) error {
		if failures > 0 {
			failures--
			return os.ErrDeadlineExceeded
		}
		return node.run(script, args...)
	}}
	r.Read(startsKubelet)
	r.Read(writesManifests)
	failures = 2
	r.Read(awaitsAPIServer)
	require.True(t, node.kubeletMayStart())
}

func TestAHoldOfAKilledStartBindsNoLaterOne(t *testing.T) {
	node := newFolderNode(t, "former")
	(&reconfiguration{holdDue: true, run: node.run}).Read(startsKubelet)
	require.False(t, node.kubeletMayStart())
	node.write("var/tmp/minikube/kubeadm.yaml.new", "former", time.Second)
	require.True(t, node.kubeletMayStart())
}

func TestTheNetworkPluginWaitsUntilItWouldBeAdmitted(t *testing.T) {
	const apply = "/bin/kubectl apply --kubeconfig=/kubeconfig -f /var/tmp/minikube/cni.yaml"
	const appliesCNI = "I0101 ssh_runner.go:194] Run: sudo " + apply + "\n"
	synctest.Test(t, func(t *testing.T) {
		webhookUp := time.Now().Add(20 * time.Second)
		r := reconfiguration{run: func(script string, args ...string) error {
			isDryRun := strings.Contains(script, "--dry-run=server") && strings.Join(args, " ") == apply
			if isDryRun && time.Now().Before(webhookUp) {
				return os.ErrPermission
			}
			return nil
		}}

		r.Read(appliesCNI)
		require.True(t, time.Now().Before(webhookUp), "a new cluster has no webhooks to wait for")

		r.Read(writesManifests)
		r.Read(awaitsAPIServer)
		r.Read(appliesCNI)
		require.WithinRange(t, time.Now(), webhookUp, webhookUp.Add(time.Second))
	})
}
