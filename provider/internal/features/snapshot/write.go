package snapshot

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Written describes a complete file.
type Written struct {
	// Digest is "sha256:" and what sha256sum prints.
	Digest string
	Size   int64
}

const tempSuffix = ".partial"

// TempPath returns a new name for the temporary file that holds a snapshot until it is complete.
func TempPath(path string) string {
	name := "." + filepath.Base(path) + "." + home.Digest(rand.Text()) + tempSuffix
	return filepath.Join(filepath.Dir(path), name)
}

// createPrivate creates a new file that only this user can read.
func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Write writes a snapshot to tempPath, and then renames that to ref.Path. So after a failure, the file at that path is
// as it was. writeContents writes the LZ4 stream.
func Write(ref Ref, tempPath string, m Manifest, writeContents func(io.Writer) error) (Written, error) {
	manifest, err := json.Marshal(m)
	if err != nil {
		return Written{}, err
	}
	if err := os.MkdirAll(filepath.Dir(ref.Path), 0o700); err != nil {
		return Written{}, err
	}
	return replaceFile(ref, tempPath, func(to *hashingWriter) error { return writeParts(to, manifest, writeContents) })
}

// replaceFile stores what writePlain writes in tempPath, encrypted if ref has a passphrase. It then renames that file
// to ref.Path.
func replaceFile(ref Ref, tempPath string, writePlain func(*hashingWriter) error) (Written, error) {
	file, err := createPrivate(tempPath)
	if err != nil {
		return Written{}, err
	}
	defer os.Remove(tempPath)
	defer file.Close()

	stored := newHashingWriter(file)
	if ref.Passphrase == "" {
		err = writePlain(stored)
	} else {
		err = writeEncrypted(
			stored,
			ref.Passphrase,
			func(to io.Writer) error { return writePlain(newHashingWriter(to)) },
		)
	}
	// The file's own error, such as a full disk, comes first. The program that fed it knows only of a broken pipe.
	if stored.err != nil {
		return Written{}, stored.err
	}
	if err != nil {
		return Written{}, err
	}

	if err := file.Sync(); err != nil {
		return Written{}, err
	}
	if err := file.Close(); err != nil {
		return Written{}, err
	}
	if err := os.Rename(tempPath, ref.Path); err != nil {
		return Written{}, err
	}
	return Written{Digest: fmt.Sprintf("sha256:%x", stored.hash.Sum(nil)), Size: stored.size}, nil
}

// writeParts writes the three parts of a snapshot's file.
func writeParts(to *hashingWriter, manifest []byte, writeContents func(io.Writer) error) error {
	if _, err := to.Write(skippableFrame(append([]byte(signature), manifest...))); err != nil {
		return err
	}
	if err := writeContents(to); err != nil {
		return err
	}
	_, err := to.Write(skippableFrame(to.hash.Sum(nil)))
	return err
}

// hashingWriter hashes and counts the bytes that it passes on. It keeps its first error, and writes nothing after that.
type hashingWriter struct {
	to   io.Writer
	hash hash.Hash
	size int64
	err  error
}

func newHashingWriter(to io.Writer) *hashingWriter { return &hashingWriter{to: to, hash: sha256.New()} }

func (w *hashingWriter) Write(data []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.to.Write(data)
	w.hash.Write(data[:n])
	w.size += int64(n)
	w.err = err
	return n, err
}

// IsVacant reports whether nothing is lost by writing to the path: it has no file, or an empty one.
func IsVacant(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return os.IsNotExist(err)
	}
	return info.Mode().IsRegular() && info.Size() == 0
}

// CheckWritable fails when the path has anything but a snapshot that ref opens, or no file can be made there.
func CheckWritable(ref Ref) error {
	if err := checkReplaceable(ref); err != nil {
		return err
	}
	path := ref.Path

	// Write makes the folders that are missing, so the trial goes into the nearest one that exists.
	folder := filepath.Dir(path)
	for !home.Exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	trial, err := createPrivate(TempPath(filepath.Join(folder, filepath.Base(path))))
	if err != nil {
		return fmt.Errorf("path: %s can't be written: %w; choose another", path, errors.Unwrap(err))
	}
	closeErr := trial.Close()
	removeErr := os.Remove(trial.Name())
	return errors.Join(closeErr, removeErr)
}

// checkReplaceable fails unless the path is vacant or has a snapshot, which may be a damaged one.
func checkReplaceable(ref Ref) error {
	if IsVacant(ref.Path) {
		return nil
	}
	f, err := Open(ref)
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	if err != nil {
		return OverwriteRefusal(ref.Path, err)
	}
	_ = f.Close() // It was only read.
	return nil
}

// OverwriteRefusal returns the error that refuses to write to a path. cause says what is wrong with the file there.
func OverwriteRefusal(path string, cause error) error {
	if IsPassphraseError(cause) {
		return fmt.Errorf("passphrase: %s %w, and is not overwritten; "+
			"give the file's passphrase, remove the file, or choose another path", path, cause)
	}
	return fmt.Errorf("path: %s %w, and is not overwritten; remove it, or choose another path", path, cause)
}
