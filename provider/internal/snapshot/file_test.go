package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func write(t *testing.T, path string, m Manifest, contents []byte) Written {
	written, err := Write(path, Draft(path, "id"), m, func(to io.Writer) error { _, err := to.Write(contents); return err })
	require.NoError(t, err)
	return written
}

func read(t *testing.T, path string) (contents []byte, digest string, err error) {
	file, err := Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	if digest, err = file.Verify(t.Context()); err != nil {
		return nil, "", err
	}
	var copied bytes.Buffer
	err = file.Copy(&copied)
	return copied.Bytes(), digest, err
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "dev.snapshot")
	for _, size := range []int{1, 1<<20 - 1, 1 << 20, 3<<20 + 7} {
		contents := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{1}).Read(contents)
		written := write(t, path, Manifest{Format: Format}, contents)
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, Written{fmt.Sprintf("sha256:%x", sha256.Sum256(whole)), int64(len(whole))}, written)
		got, digest, err := read(t, path)
		require.NoError(t, err)
		require.True(t, bytes.Equal(contents, got))
		require.Equal(t, written.Digest, digest)
	}
}

func TestEveryCutAndEveryAlteredByteIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	write(t, path, Manifest{Format: Format, Name: "dev"}, []byte("contents"))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range whole {
		altered := slices.Clone(whole)
		altered[i] ^= byte(1 + random.IntN(255))
		for _, damaged := range [][]byte{whole[:i], altered, append(slices.Clone(whole), whole[:i+1]...)} {
			require.NoError(t, os.WriteFile(path, damaged, 0o600))
			_, _, err := read(t, path)
			require.Error(t, err, "at byte %d", i)
		}
	}
}

func TestANewerFormatIsRefusedAndNotOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	write(t, path, Manifest{Format: Format + 1}, nil)
	_, err := Open(path)
	require.ErrorIs(t, err, ErrNewer)
	require.ErrorIs(t, CheckReplaceable(path), ErrNewer)
}

func TestAFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	before, failure := write(t, path, Manifest{Format: Format}, []byte("old")), errors.New("broke off")
	_, err := Write(path, Draft(path, "id"), Manifest{Format: Format}, func(to io.Writer) error {
		_, err := to.Write([]byte("half"))
		return errors.Join(err, failure)
	})
	require.ErrorIs(t, err, failure)
	_, digest, err := read(t, path)
	require.NoError(t, err)
	require.Equal(t, before.Digest, digest)
	require.NoFileExists(t, Draft(path, "id"))
}

func TestOnlyASnapshotIsOverwritten(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	require.NoError(t, CheckReplaceable(path))
	write(t, path, Manifest{Format: Format}, nil)
	require.NoError(t, CheckReplaceable(path))
	require.NoError(t, os.WriteFile(path, []byte("a user's notes"), 0o600))
	require.ErrorIs(t, CheckReplaceable(path), ErrNotOne)
	require.ErrorIs(t, CheckReplaceable(folder), ErrNotOne)
}
