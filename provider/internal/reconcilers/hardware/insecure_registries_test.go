//go:build linux

package hardware

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

func TestOnlyMinikubesFilesForOtherRegistriesAreRemoved(t *testing.T) {
	folder := t.TempDir()
	insecure := func(server string) string {
		return fmt.Sprintf("server = %q\n\n[host.%[1]q]\n  skip_verify = true\n", server)
	}
	files := map[string]string{
		"old.test:5000": insecure("http://old.test:5000"),
		"10.0.0.0/24":   insecure("http://10.0.0.0/24"),
		"tls.test":      insecure("https://tls.test"),
		"kept.test":     insecure("http://kept.test"),
		"docker.io":     `server = "https://registry-1.docker.io"`,
		"by-hand.test":  insecure("http://by-hand.test") + "  ca = []\n",
	}
	for registry, content := range files {
		require.NoError(t, home.WriteFile(filepath.Join(folder, registry, "hosts.toml"), []byte(content), 0o644))
	}

	line := container.Bash(insecureRegistriesScript, folder, "kept.test")
	output, err := exec.Command(line[0], line[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	left, _ := fs.Glob(os.DirFS(folder), "*")
	require.Equal(t, []string{"by-hand.test", "docker.io", "kept.test"}, left)
}
