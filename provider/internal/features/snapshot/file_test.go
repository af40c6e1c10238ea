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
	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
)

func write(t *testing.T, path string, m Manifest, contents []byte) Written {
	written, err := Write(Ref{Path: path}, TempPath(path), m, func(to io.Writer) error {
		_, err := to.Write(contents)
		return err
	})
	require.NoError(t, err)
	return written
}

func read(t *testing.T, path string) (contents []byte, digest string, err error) {
	file, err := Open(Ref{Path: path})
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	digest, err = file.Verify(t.Context())
	if err != nil {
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
		written := write(t, path, Manifest{Format: ClusterFormat}, contents)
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
	write(t, path, Manifest{Format: ClusterFormat, Name: "dev"}, []byte("contents"))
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
	write(t, path, Manifest{Format: ClaimsFormat + 1}, nil)
	_, err := Open(Ref{Path: path})
	require.ErrorIs(t, err, ErrNewer)
	require.ErrorIs(t, CheckWritable(Ref{Path: path}), ErrNewer)
}

func TestAFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	before := write(t, path, Manifest{Format: ClusterFormat}, []byte("old"))
	failure := errors.New("broke off")
	_, err := Write(Ref{Path: path}, TempPath(path), Manifest{Format: ClusterFormat}, func(to io.Writer) error {
		_, err := to.Write([]byte("half"))
		return errors.Join(err, failure)
	})
	require.ErrorIs(t, err, failure)
	_, digest, err := read(t, path)
	require.NoError(t, err)
	require.Equal(t, before.Digest, digest)
	left, _ := os.ReadDir(filepath.Dir(path))
	require.Len(t, left, 1)
}

func TestOnlyASnapshotIsOverwritten(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	require.NoError(t, CheckWritable(Ref{Path: path}))
	write(t, path, Manifest{Format: ClusterFormat}, nil)
	require.NoError(t, CheckWritable(Ref{Path: path}))
	require.NoError(t, os.WriteFile(path, []byte("a user's notes"), 0o600))
	require.ErrorIs(t, CheckWritable(Ref{Path: path}), ErrNotSnapshot)
	require.ErrorIs(t, CheckWritable(Ref{Path: folder}), ErrNotSnapshot)
}

// The bytes are spelt out, so that this test still holds the stored format after any change of Write.
func TestFormat1Opens(t *testing.T) {
	const manifest = "pulumi-minikube snapshot\n" +
		`{"format":1,"token":"t","architecture":"amd64","name":"dev","driver":"docker",` +
		`"settings":{"fixed":{"cni":"bridge"},"others":["files"],"podRange":"r","encrypted":true},` +
		`"addons":["metallb"],"addonSettings":{"ingress.customCert":"a/b"},"quietDns":true,` +
		`"workloads":{"default/web":2},"balancer":"192.0.2.1-192.0.2.9"}`
	manifestHeader := []byte{0x50, 0x2a, 0x4d, 0x18, byte(len(manifest) % 256), byte(len(manifest) / 256), 0, 0}
	checksumHeader := []byte{0x50, 0x2a, 0x4d, 0x18, 32, 0, 0, 0}
	body := slices.Concat(manifestHeader, []byte(manifest+"contents"))
	sum := sha256.Sum256(body)
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	require.NoError(t, os.WriteFile(path, slices.Concat(body, checksumHeader, sum[:]), 0o600))

	contents, _, err := read(t, path)
	require.NoError(t, err)
	require.Equal(t, "contents", string(contents))
	file, err := Open(Ref{Path: path})
	require.NoError(t, err)
	defer file.Close()
	require.Equal(t, Manifest{
		Format:       1,
		Token:        "t",
		Architecture: "amd64",
		Name:         "dev",
		Driver:       "docker",
		Settings: rules.Saved{
			Fixed:     map[string]string{"cni": "bridge"},
			Others:    []string{"files"},
			PodRange:  "r",
			Encrypted: true,
		},
		Addons:        []string{"metallb"},
		AddonSettings: map[string]string{"ingress.customCert": "a/b"},
		QuietDNS:      true,
		Workloads:     map[string]int{"default/web": 2},
		Balancer:      netipx.MustParseIPRange("192.0.2.1-192.0.2.9"),
	}, file.Manifest)
}
