package provider

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
)

// `pulumi new` copies one project's folder, so each needs a .gitignore of its own.
func TestGitTakesNoSnapshotFromAnyProject(t *testing.T) {
	projects := []string{".."}
	require.NoError(t, filepath.WalkDir("../examples", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "Pulumi.yaml" {
			projects = append(projects, filepath.Dir(path))
		}
		return err
	}))
	require.Greater(t, len(projects), 10)

	for _, project := range projects {
		rules, err := os.ReadFile(filepath.Join(project, ".gitignore"))
		require.NoError(t, err)
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, ".gitignore"), rules, 0o600))
		require.NoError(t, os.Mkdir(filepath.Join(folder, "backups"), 0o700))
		for _, name := range []string{"dev.snapshot", "backups/dev.snapshot"} {
			path := filepath.Join(folder, name)
			require.NoError(t, os.WriteFile(path, nil, 0o600))
			require.NoError(t, os.WriteFile(snapshot.TempPath(path), nil, 0o600))
		}
		git := func(args ...string) string {
			printed, err := exec.Command("git", append([]string{"-C", folder}, args...)...).CombinedOutput()
			require.NoError(t, err, "%s", printed)
			return strings.TrimSpace(string(printed))
		}
		git("init", "--quiet")
		require.Equal(t, ".gitignore", git("ls-files", "--others", "--exclude-per-directory=.gitignore"), project)
	}
}
