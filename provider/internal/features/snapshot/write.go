package snapshot

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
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

// TempPath returns a new name for the temporary file that holds a snapshot until it is complete.
func TempPath(path string) string {
	name := "." + filepath.Base(path) + "." + home.Digest(rand.Text()) + ".partial"
	return filepath.Join(filepath.Dir(path), name)
}

// createPrivate creates a new file that only this user can read.
func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Write writes a snapshot to tempPath, and then renames that to path. So after a failure, the file at path is as it
// was. writeContents writes the LZ4 stream.
func Write(path, tempPath string, m Manifest, writeContents func(io.Writer) error) (Written, error) {
	manifest, err := json.Marshal(m)
	if err != nil {
		return Written{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Written{}, err
	}
	file, err := createPrivate(tempPath)
	if err != nil {
		return Written{}, err
	}
	defer os.Remove(tempPath)
	defer file.Close()

	written, err := writeParts(file, manifest, writeContents)
	if err != nil {
		return Written{}, err
	}
	if err := file.Sync(); err != nil {
		return Written{}, err
	}
	if err := file.Close(); err != nil {
		return Written{}, err
	}
	if err := os.Rename(tempPath, path); err != nil {
		return Written{}, err
	}
	return written, nil
}

// writeParts writes the three parts of a snapshot's file.
func writeParts(file io.Writer, manifest []byte, writeContents func(io.Writer) error) (Written, error) {
	hash := sha256.New()
	out := &countingWriter{to: io.MultiWriter(file, hash)}
	if _, err := out.Write(skippableFrame(append([]byte(signature), manifest...))); err != nil {
		return Written{}, err
	}

	err := writeContents(out)
	// The file's own error, such as a full disk, comes first. The program that fed it knows only of a broken pipe.
	if out.err != nil {
		return Written{}, out.err
	}
	if err != nil {
		return Written{}, err
	}

	if _, err := out.Write(skippableFrame(hash.Sum(nil))); err != nil {
		return Written{}, err
	}
	return Written{Digest: fmt.Sprintf("sha256:%x", hash.Sum(nil)), Size: out.size}, nil
}

// countingWriter counts the bytes that it passes on. It keeps its first error, and writes nothing after that.
type countingWriter struct {
	to   io.Writer
	size int64
	err  error
}

func (w *countingWriter) Write(data []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.to.Write(data)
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

// CheckWritable fails when something other than a snapshot has the path, or no file can be made there.
func CheckWritable(path string) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}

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
func checkReplaceable(path string) error {
	if IsVacant(path) {
		return nil
	}
	f, err := Open(path)
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	if err != nil {
		return OverwriteRefusal(path, err)
	}
	_ = f.Close() // It was only read.
	return nil
}

// OverwriteRefusal returns the error that refuses to write to a path. cause says what is wrong with the file there.
func OverwriteRefusal(path string, cause error) error {
	return fmt.Errorf("path: %s %w, and is not overwritten; remove it, or choose another path", path, cause)
}
