// Package checkout tests what Git makes of this repository's files on a user's machine.
package checkout

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func run(t *testing.T, line ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(line[0], line[1:]...)
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, stderr.String())
	return string(output)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// embeddedFiles returns the files that go:embed puts into the provider's packages.
func embeddedFiles(t *testing.T) []string {
	const format = `{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}`
	module := strings.TrimSpace(run(t, "go", "list", "-m"))
	listed := run(t, "go", "list", "-find", "-f", format, "./provider/...")
	return strings.Fields(strings.ReplaceAll(listed, module+"/", ""))
}

func filesIn(t *testing.T, folder string) []string {
	var files []string
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

// cloneAsOnWindows commits the files to a new repository, and clones that with the default of Git for Windows.
func cloneAsOnWindows(t *testing.T, files []string) string {
	origin, clone := t.TempDir(), t.TempDir()
	for _, file := range files {
		copied := filepath.Join(origin, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(copied), 0o700))
		require.NoError(t, os.WriteFile(copied, read(t, file), 0o600))
	}

	run(t, "git", "-C", origin, "init")
	run(t, "git", "-C", origin, "add", "--force", ".")
	run(t, "git", "-C", origin, "-c", "user.name=test", "-c", "user.email=a@example.test", "commit", "-m", "files")
	run(t, "git", "clone", "--config", "core.autocrlf=true", origin, clone)
	return clone
}

func TestACloneOnWindowsHasTheSameBytes(t *testing.T) {
	t.Chdir("../..")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "none"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")

	embedded := embeddedFiles(t)
	require.Contains(t, embedded, "provider/internal/platform/machines/contents.sh")
	files := append([]string{".gitattributes", "Makefile"}, embedded...)
	files = append(files, filesIn(t, "scripts")...)
	files = append(files, filesIn(t, "provider/testdata")...)

	clone := cloneAsOnWindows(t, files)
	for _, file := range files {
		cloned := read(t, filepath.Join(clone, file))
		assert.True(t, bytes.Equal(read(t, file), cloned), "%s differs in the clone", file)
	}
}
