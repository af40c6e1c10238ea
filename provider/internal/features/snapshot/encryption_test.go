package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"
)

func contentOf(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// encryptByHand does what `age --passphrase` does, with so little work that a test can try many files.
func encryptByHand(t *testing.T, path, passphrase string) {
	recipient, err := age.NewScryptRecipient(passphrase)
	require.NoError(t, err)
	recipient.SetWorkFactor(2)
	encrypter, err := age.EncryptReader(bytes.NewReader(contentOf(t, path)), recipient)
	require.NoError(t, err)
	encrypted, err := io.ReadAll(encrypter)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, encrypted, 0o600))
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnEncryptedFileIsThePlainOneInAgesFormat(t *testing.T) {
	folder := t.TempDir()
	ref := Ref{Path: filepath.Join(folder, "dev.snapshot"), Passphrase: "open sesame"}
	manifest := Manifest{Format: ClusterFormat, Name: "telltale"}
	contents := bytes.Repeat([]byte("telltale"), 300_000)
	written, err := Write(ref, TempPath(ref.Path), manifest, func(to io.Writer) error {
		_, err := to.Write(contents)
		partial, _ := filepath.Glob(filepath.Join(folder, ".*"))
		require.Len(t, partial, 1)
		require.False(t, bytes.Contains(contentOf(t, partial[0]), []byte("telltale")))
		return err
	})
	require.NoError(t, err)

	stored := contentOf(t, ref.Path)
	require.False(t, bytes.Contains(stored, []byte("telltale")))
	require.Equal(t, Written{fmt.Sprintf("sha256:%x", sha256.Sum256(stored)), int64(len(stored))}, written)

	const scryptMemory = 256 << 20
	require.Less(t, allocatedBy(func() {
		verified, err := VerifyFile(t.Context(), ref)
		require.NoError(t, err)
		require.Equal(t, written, verified)
	}), uint64(scryptMemory/4), "scrypt must not run again")

	identity, err := age.NewScryptIdentity(ref.Passphrase)
	require.NoError(t, err)
	decrypter, err := age.Decrypt(bytes.NewReader(stored), identity)
	require.NoError(t, err)
	decrypted, err := io.ReadAll(decrypter)
	require.NoError(t, err)
	plain := filepath.Join(folder, "plain")
	write(t, plain, manifest, contents)
	require.True(t, bytes.Equal(contentOf(t, plain), decrypted))
}

func TestAnEncryptedFileOfAnySizeOpensOnlyWithItsPassphrase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	const chunk = 64 << 10
	overhead := int(write(t, path, Manifest{Format: ClusterFormat}, nil).Size)
	for _, size := range []int{0, chunk - overhead - 1, chunk - overhead, chunk - overhead + 1, 40 * chunk} {
		contents := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{1}).Read(contents)
		write(t, path, Manifest{Format: ClusterFormat}, contents)
		encryptByHand(t, path, "right")

		file, err := Open(Ref{Path: path, Passphrase: "wrong", OldPassphrase: "right"})
		require.NoError(t, err)
		_, err = file.Verify(t.Context())
		require.NoError(t, err)
		var copied bytes.Buffer
		require.NoError(t, file.Copy(&copied))
		require.True(t, bytes.Equal(contents, copied.Bytes()))
		require.NoError(t, file.Close())

		require.ErrorIs(t, CheckWritable(Ref{Path: path}), ErrNoPassphrase)
		require.ErrorIs(t, CheckWritable(Ref{Path: path, Passphrase: "wrong"}), ErrWrongPassphrase)
	}
}

func TestADamagedEncryptedFileIsRefusedAndNotOverwritten(t *testing.T) {
	ref := Ref{Path: filepath.Join(t.TempDir(), "dev.snapshot"), Passphrase: "right"}
	write(t, ref.Path, Manifest{Format: ClusterFormat}, []byte("contents"))
	encryptByHand(t, ref.Path, "right")
	whole := contentOf(t, ref.Path)
	for i := 1; i < len(whole); i++ {
		altered := slices.Clone(whole)
		altered[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], altered, append(slices.Clone(whole), whole[:i]...)} {
			require.NoError(t, os.WriteFile(ref.Path, damaged, 0o600))
			_, err := VerifyFile(t.Context(), ref)
			require.Error(t, err, "at byte %d", i)
			require.Error(t, CheckWritable(ref), "at byte %d", i)
		}
	}

	require.NoError(t, os.WriteFile(ref.Path, []byte(strings.Repeat("a user's notes", 9)), 0o600))
	encryptByHand(t, ref.Path, "right")
	require.ErrorIs(t, CheckWritable(ref), ErrNotSnapshot)
}

func TestDamageInTheMiddleOfAnEncryptedFileIsFound(t *testing.T) {
	ref := Ref{Path: filepath.Join(t.TempDir(), "dev.snapshot"), Passphrase: "right"}
	write(t, ref.Path, Manifest{Format: ClusterFormat}, make([]byte, 1<<20))
	encryptByHand(t, ref.Path, "right")
	damaged := contentOf(t, ref.Path)
	damaged[len(damaged)/2] ^= 1
	require.NoError(t, os.WriteFile(ref.Path, damaged, 0o600))
	_, err := VerifyFile(t.Context(), ref)
	require.ErrorIs(t, err, ErrDamaged)
}

func TestReencryptFollowsALinkAndLeavesNoOtherFile(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "dev"), filepath.Join(t.TempDir(), "link")
	write(t, target, Manifest{Format: ClusterFormat}, []byte("contents"))
	plain := contentOf(t, target)
	encryptByHand(t, target, "old")
	encrypted := contentOf(t, target)
	if err := os.Symlink(target, link); err != nil {
		t.Skip("this user can't make links: ", err)
	}
	for _, leftover := range []string{".dev.0a1b.passphrase.partial", ".dev.other.0a1b.passphrase.partial"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, leftover), nil, 0o600))
	}
	ref := Ref{Path: link, OldPassphrase: "old"}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Reencrypt(cancelled, ref)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, encrypted, contentOf(t, target))

	_, err = Reencrypt(t.Context(), ref)
	require.NoError(t, err)
	require.Equal(t, plain, contentOf(t, target))
	left, _ := filepath.Glob(filepath.Join(folder, "*"))
	require.Equal(t, []string{filepath.Join(folder, ".dev.other.0a1b.passphrase.partial"), target}, left)
}
