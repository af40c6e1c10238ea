//go:build linux

package machines

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// bash runs a real script on folders of this machine. replacements are pairs of old and new text, which point the
// script's fixed paths to those folders.
func bash(script string, input io.Reader, args []string, replacements ...string) ([]byte, error) {
	line := container.Bash(strings.NewReplacer(replacements...).Replace(script), args...)
	var stderr bytes.Buffer
	command := exec.Command(line[0], line[1:]...)
	command.Stdin = input
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return output, err
}

func writeFiles(t *testing.T, folder string, files ...string) {
	for _, file := range files {
		require.NoError(t, home.WriteFile(filepath.Join(folder, file), []byte("in "+file), 0o640))
	}
}

// tree describes each file under a folder by all that a copy must keep: mode, content, link target and link count.
func tree(t *testing.T, folder string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			content, _ := os.ReadFile(path)
			target, _ := os.Readlink(path)
			links := info.Sys().(*syscall.Stat_t).Nlink
			found[strings.TrimPrefix(path, folder+"/")] = fmt.Sprint(info.Mode(), string(content), target, links)
		}
		return err
	}))
	return found
}

type volumePair struct{ own, kept string }

func newVolumePair(t *testing.T) (volumePair, map[string]string) {
	folder := t.TempDir()
	v := volumePair{folder + "/node/_data", folder + "/kept/_data"}
	writeFiles(t, v.own, "lib/etcd/db", ".hidden", "data/a b")
	require.NoError(t, os.Symlink("/nowhere", v.own+"/link"))
	require.NoError(t, os.Link(v.own+"/.hidden", v.own+"/twin"))
	require.NoError(t, os.MkdirAll(v.kept, 0o755))
	return v, tree(t, v.own)
}

// move runs move.sh and kills it before its nth command, unless nth is 0. It reports whether the script finished.
func (v volumePair) move(t *testing.T, way, how string, nth int) bool {
	killer := fmt.Sprintf("trap '((++count != %d)) || kill -9 $$' DEBUG\n", nth)
	_, err := bash(killer+moveScript, nil, []string{way, how, v.own, v.kept})
	if err != nil {
		require.ErrorContains(t, err, "killed")
	}
	return err == nil
}

func TestAVolumeComesBackWholeWhereverAMoveWasKilled(t *testing.T) {
	for _, how := range []string{"rename", "copy"} {
		for name, moves := range map[string][]string{
			"away, then again":    {"away", "away", "back"},
			"away, then given up": {"away", "back"},
			"back, then again":    {"back", "back"},
		} {
			nth := 1
			for through := false; !through; nth++ {
				v, data := newVolumePair(t)
				if moves[0] == "back" {
					v.move(t, "away", how, 0)
				}
				through = v.move(t, moves[0], how, nth)
				for _, way := range moves[1:] {
					v.move(t, way, how, 0)
					if way == "away" { // the node's own volume is removed, and made again
						require.NoError(t, os.RemoveAll(v.own))
						require.NoError(t, os.Mkdir(v.own, 0o755))
					}
				}
				require.Equal(t, data, tree(t, v.own), "%s by %s, at command %d", name, how, nth)
			}
			require.Greater(t, nth, 6, "no kill struck")
		}
	}
}

func TestARenameLeavesVolumesThatItCannotReach(t *testing.T) {
	v, data := newVolumePair(t)
	unreachable := filepath.Join(t.TempDir(), "elsewhere", "_data")
	_, err := bash(moveScript, nil, []string{"away", "rename", v.own, unreachable})
	require.Error(t, err)
	require.Equal(t, data, tree(t, v.own))
}

func TestPackingTakesNamesAsTheyAreAndLeavesNoTemporaryFile(t *testing.T) {
	node := t.TempDir()
	archive := filepath.Join(t.TempDir(), "files.tar")
	added := []string{"mnt/data/a", "--exclude=mnt", " spaced", `back\nslash`}
	writeFiles(t, node, added...)
	pack := func(to string) error {
		paths := "mnt\n" + strings.Join(added[1:], "\n") + "\ngone"
		_, err := bash(packScript, strings.NewReader(paths), []string{to}, "--directory / ", "--directory "+node+" ")
		return err
	}
	require.NoError(t, pack(archive))
	info, err := os.Stat(archive)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode(), "it has the node's keys")
	require.NoFileExists(t, archive+".new")

	unpacked := t.TempDir()
	extract := exec.Command("tar", "--extract", "--preserve-permissions", "--file", archive, "--directory", unpacked)
	require.NoError(t, extract.Run())
	require.Equal(t, tree(t, node), tree(t, unpacked))
	require.Error(t, pack(filepath.Join(node, "no folder", "files.tar")))
}

func TestASnapshotHasPodsDataAndNoKey(t *testing.T) {
	node := t.TempDir()
	staged := filepath.Join(t.TempDir(), "staged")
	moving := []string{
		"var/lib/minikube/etcd/db",
		"var/hostpath-provisioner/default/db/table",
		"mnt/data/a",
		"etc/kubernetes/addons/one.yaml",
	}
	writeFiles(t, node, moving...)
	wanted := tree(t, node)
	writeFiles(t, node,
		"var/lib/minikube/certs/ca.key", "var/lib/kubelet/pki/kubelet.key", "etc/kubernetes/admin.conf",
		"root/.kube/config", "home/docker/.ssh/authorized_keys", "var/log/pods/a.log",
		"mnt/secret-file", "var/lib/minikube/pulumi/files/mnt/secret-file",
	)
	// Not every machine has lz4, and the archive's content is what counts here.
	here := []string{
		"  cd /\n", "  cd " + node + "\n",
		"lz4 -q -B5", "cat",
		"lz4 -dq", "cat",
		"staged=/var/pulumi-minikube-staged", "staged=" + staged,
		"! -e $path && ! -L $path", "! -e .$path",
	}
	added := strings.NewReader("/mnt\n/etc/kubernetes\n/root/.kube\n/home/docker/.ssh")
	archive, err := bash(contentsScript, added, []string{"pack", "/mnt/secret-file"}, here...)
	require.NoError(t, err)

	withFailingLZ4 := append([]string{"lz4 -dq", "(cat; false)"}, here...)
	_, err = bash(contentsScript, bytes.NewReader(archive), []string{"stage", packedFiles}, withFailingLZ4...)
	require.Error(t, err, "lz4 finds the archive damaged")
	require.NoFileExists(t, staged+"/whole")

	_, err = bash(contentsScript, bytes.NewReader(archive), []string{"stage", packedFiles}, here...)
	require.NoError(t, err)
	require.FileExists(t, staged+"/whole")
	require.Equal(t, wanted, tree(t, staged+"/root"))
}

func TestPodsStopInWavesUntilTheKubeletRunsAgain(t *testing.T) {
	for kubelet, want := range map[string]string{
		"false": "stop --timeout 30 web\nstop --timeout 0 api\n",
		"true":  "stop --timeout 30 web\n",
	} {
		calls := filepath.Join(t.TempDir(), "calls")
		programs := fmt.Sprintf("crictl() { echo \"$*\" >>%s; }; systemctl() { %s; }\n", calls, kubelet)
		_, err := bash(programs+stopScript, nil, []string{"web", "30", "0", "wait", "api", "0", "0", "wait"})
		require.NoError(t, err)
		made, _ := os.ReadFile(calls)
		require.Equal(t, want, string(made))
	}
}
