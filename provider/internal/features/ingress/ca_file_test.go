package ingress

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheLastCAFileTakesItsFolderWithIt(t *testing.T) {
	minikubeHome := t.TempDir()
	first, second := Controller{Token: "first"}, Controller{Token: "second"}
	require.NoError(t, first.writeCAFile(minikubeHome))
	require.NoError(t, second.writeCAFile(minikubeHome))

	require.NoError(t, first.RemoveCAFile(minikubeHome))
	require.True(t, second.HasCAFile(minikubeHome))
	for range 2 {
		require.NoError(t, second.RemoveCAFile(minikubeHome))
		require.NoDirExists(t, filepath.Join(minikubeHome, caFolder))
	}
}

func TestALinkInPlaceOfTheCAFolderStays(t *testing.T) {
	minikubeHome, c := t.TempDir(), Controller{Token: "first"}
	link := filepath.Join(minikubeHome, caFolder)
	if err := os.Symlink(t.TempDir(), link); err != nil {
		t.Skip("this user can't make a link:", err)
	}
	require.NoError(t, c.writeCAFile(minikubeHome))
	require.NoError(t, c.RemoveCAFile(minikubeHome))

	left, err := os.ReadDir(link)
	require.NoError(t, err)
	require.Empty(t, left)
}
