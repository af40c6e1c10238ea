package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func mounted(hostPaths ...string) (entries []any) {
	for i, hostPath := range hostPaths {
		entries = append(entries, inputs{"hostPath": hostPath, "nodePath": fmt.Sprint("/src/", i)})
	}
	return entries
}

func TestEveryNodeHasTheMounts(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"mounts": mounted(".")})
		s.pool = batchPool(1)
		s.upTo(inputs{"nodes": 2.0})
		planted := s.mark()
		require.Equal(t, preview{}, s.upTo(inputs{"mounts": mounted("../lifecycle/")}))
		require.Equal(t, update, s.upTo(inputs{"mounts": mounted("..")}).cluster)
		require.Equal(t, update, s.upTo(inputs{"mounts": nil}).cluster)
		s.requireIntact(planted)
	})
}

func TestMountsFollowAProjectThatHasMoved(t *testing.T) {
	folders := t.TempDir()
	for _, project := range []string{"first", "second"} {
		require.NoError(t, os.MkdirAll(filepath.Join(folders, project, "src"), 0o700))
	}
	t.Chdir(filepath.Join(folders, "first"))
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"mounts": mounted("src")})
		require.NoError(t, os.Chdir("../second"))
		require.Equal(t, update, s.upTo(nil).cluster)
		require.Contains(t, s.nodes["ours"].mounts, filepath.Join("second", "src"))
	})
}

func TestMountsThatFailAreTakenBack(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"mounts": mounted(".")})
		before := s.nodes["ours"].mounts
		s.change(inputs{"mounts": mounted(".."), "ports": list(busyPort)})
		_, err := s.up(nil)
		require.ErrorContains(t, err, "put back")
		require.Equal(t, before, s.nodes["ours"].mounts)
		s.upTo(inputs{"mounts": mounted("."), "ports": nil, "nodes": 2.0})
	})
}

func TestAVirtualMachineRefusesMounts(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.inputs["mounts"] = mounted(".")
		_, err := s.preview()
		require.ErrorContains(t, err, "mounts: needs the docker or podman driver")
	})
}
