//go:build e2e

package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// One program saves an encrypted cluster, creates another from it, and resets a claim from the same file.
func TestE2EPassphrase(t *testing.T) {
	const name, first, second = "e2e-passphrase", "first-sesame", "second-sesame"
	h := newHost(t)
	path := filepath.Join(h.folder, "dev.snapshot")
	cluster := object{"clusterName": name, "fromSnapshot": path, "fromSnapshotOptional": true}
	s := h.clusterStack("passphrase", cluster)
	s.up()
	d := h.newDatabase(name, 0, "/data/logs")
	d.sh("echo seed >/data/rows")

	saved, options := s.addSnapshot(path)
	options["retainOnDelete"] = true
	reset := object{
		"clusterId": "${cluster.clusterId}", "path": "${snapshot.path}", "claims": []string{"data-db-0"},
		"onCreate": false, "triggers": []int{0},
	}
	s.resources["reset"] = object{"type": "minikube:Restore", "properties": reset}
	usePassphrase := func(passphrase string) {
		cluster["fromSnapshotPassphrase"] = passphrase
		saved["passphrase"] = passphrase
		reset["passphrase"] = passphrase
	}

	h.step("the save is encrypted, and the Restore waits", func(t *testing.T) {
		usePassphrase(first)
		printed := s.up()
		require.NotContains(t, printed, first)
		require.Empty(t, s.state("reset").text("digest"))
		require.True(t, strings.HasPrefix(h.run("head", "-n1", path), "age-encryption.org/v1"))
		require.Equal(t, h.digestOf(path), s.state("snapshot").text("digest"))
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("a new passphrase keeps the saved data", func(t *testing.T) {
		d.await()
		d.sh("echo later >/data/rows")
		usePassphrase(second)
		reset["triggers"] = []int{1}
		require.Contains(t, s.up(), "is encrypted with the new passphrase")
		require.Equal(t, "seed", d.sh("cat /data/rows"))
		s.destroy()
	})
	h.step("a cluster comes from the file, with the new passphrase only", func(t *testing.T) {
		usePassphrase(first)
		require.Contains(t, s.fails("preview"), "is encrypted with another passphrase")
		usePassphrase(second)
		before := h.digestOf(path)
		s.up()
		require.Empty(t, s.state("reset").text("digest"))
		require.Equal(t, "seed", d.sh("cat /data/rows"))
		require.Equal(t, before, h.digestOf(path))
	})
	h.step("pulumi do resets the claim", func(t *testing.T) {
		d.sh("echo later >/data/rows")
		inputs := h.write("reset.pcl", `claims = ["data-db-0"]`+"\n"+`passphrase = "`+second+`"`+"\n")
		printed, err := output(d.restoreCommand(d.cluster, path, "--input", "pcl", "--input-file", inputs))
		require.NoError(t, err, printed)
		require.NotContains(t, printed, second)
		require.Equal(t, "seed", d.sh("cat /data/rows"))
	})
	h.step("neither the state nor the minikube home has a passphrase", func(t *testing.T) {
		require.NotContains(t, s.pulumi("stack", "export"), "-sesame")
		require.Empty(t, h.run("sh", "-c", `find "$1" -type f -size -20M -exec grep -l -e "$2" -e "$3" {} + || true`,
			"sh", h.home, first, second))
	})
	s.destroy()
	h.requireGone(name)
}
