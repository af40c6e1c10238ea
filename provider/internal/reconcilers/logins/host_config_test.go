package logins

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFirstLoginFileThatExistsIsRead(t *testing.T) {
	root := t.TempDir()
	t.Setenv("HOME", root)
	t.Setenv("DOCKER_CONFIG", "")
	t.Setenv("DOCKER_AUTH_CONFIG", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_RUNTIME_DIR", filepath.Join(root, "run"))
	t.Setenv("REGISTRY_AUTH_FILE", filepath.Join(root, "named.json"))

	// Each new file takes precedence over those before it.
	for _, name := range []string{
		".config/containers/auth.json", "run/containers/auth.json", "named.json", ".docker/config.json",
	} {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		content := `{"auths": {"docker.io": {"username": "me", "password": "` + name + `"}}}`
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))

		got, err := readLogin(t.Context(), "docker.io")
		require.NoError(t, err)
		require.Equal(t, login{Username: "me", Password: name}, got)
	}
}

func TestAFolderInPlaceOfDockersFileIsPassedOver(t *testing.T) {
	podman := configure(t, `{"auths": {"a.test": {"auth": "bWU6YTpi"}}}`, "")
	t.Setenv("REGISTRY_AUTH_FILE", filepath.Join(podman, "config.json"))
	docker := t.TempDir()
	t.Setenv("DOCKER_CONFIG", docker)
	require.NoError(t, os.Mkdir(filepath.Join(docker, "config.json"), 0o700))

	got, err := readLogin(t.Context(), "a.test")
	require.NoError(t, err)
	require.Equal(t, login{Username: "me", Password: "a:b"}, got)
}

func TestAHostWithoutAHomeReadsNoFileOfTheProject(t *testing.T) {
	for _, variable := range []string{
		"HOME", "DOCKER_CONFIG", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE",
	} {
		t.Setenv(variable, "")
	}
	require.Empty(t, loginFiles())
}
