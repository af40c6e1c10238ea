package simulation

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
		require.Equal(t, preview{}, s.upTo(inputs{"mounts": mounted("../simulation/")}))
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

// withMountedFolder runs a test on two nodes that have web/dist of the project.
func withMountedFolder(t *testing.T, test func(*testing.T, *stack)) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("web/dist", 0o700))
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"mounts": mounted("web/dist"), "nodes": 2.0})
		test(t, s)
	})
}

func replaceFolder(t *testing.T, folder string) {
	require.NoError(t, os.Rename(folder, folder+".old"))
	require.NoError(t, os.MkdirAll("web/dist", 0o700))
}

func TestAReplacedFolderIsMountedAgain(t *testing.T) {
	for _, folder := range []string{"web/dist", "web"} {
		t.Run(folder, func(t *testing.T) {
			withMountedFolder(t, func(t *testing.T, s *stack) {
				planted := s.mark()
				replaceFolder(t, folder)
				require.Equal(t, update, s.upTo(nil).cluster)
				require.Contains(t, s.said.String(), "the host has replaced what is mounted at /src/0")
				s.requireIntact(planted)
			})
		})
	}
}

func TestEachNodesMountsCount(t *testing.T) {
	withMountedFolder(t, func(t *testing.T, s *stack) {
		replaceFolder(t, "web/dist")
		s.halt("ours")
		s.boot("ours")
		require.Equal(t, update, s.upTo(nil).cluster)
	})
}

func TestAMountThatANodeCannotReadIsMountedAgain(t *testing.T) {
	withMountedFolder(t, func(t *testing.T, s *stack) {
		s.nodes["ours"].mountedInodes()["/src/0"] = "gone"
		require.Equal(t, update, s.upTo(nil).cluster)
	})
}

func TestMountsThatAreRightRestartNothing(t *testing.T) {
	withMountedFolder(t, func(t *testing.T, s *stack) {
		require.NoError(t, os.WriteFile("web/dist/page", nil, 0o600))
		require.Equal(t, preview{}, s.upTo(nil), "a new file in the folder")

		replaceFolder(t, "web/dist")
		for _, machine := range s.machines() {
			s.halt(machine)
			s.boot(machine)
		}
		require.Equal(t, preview{}, s.upTo(nil), "a start from outside has mounted the new folder")
	})
}

func TestMountsThatCannotBeCheckedGiveAWarning(t *testing.T) {
	withMountedFolder(t, func(t *testing.T, s *stack) {
		_, err := s.up(&fault{nth: 1, prefix: "look at mounts"})
		require.NoError(t, err)
		require.Empty(t, s.changes)
		require.Contains(t, s.said.String(), "The nodes' mounts may show old content")
	})
}
