package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// A file is the manifest, an LZ4 stream, and the SHA-256 of both. The first and the last are in frames
// that LZ4 skips, so the whole is an ordinary .tar.lz4.
const (
	skippedFrame = 0x184D2A50
	frameHeader  = 8
	signature    = "pulumi-minikube snapshot\n"
	maxManifest  = 1 << 20
	trailerSize  = frameHeader + sha256.Size
)

// ErrNotOne says that a file does not begin as a snapshot does.
var ErrNotOne = errors.New("is not a snapshot")

// ErrNewer says that a file has a higher format.
var ErrNewer = errors.New("was written by a newer pulumi-minikube, so upgrade the provider")

// ErrDamaged says that a file is not as it was written.
var ErrDamaged = errors.New("is cut or altered")

func frame(content []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, skippedFrame), uint32(len(content))), content...)
}

// Written describes a whole file.
type Written struct {
	// Digest is "sha256:" and what sha256sum prints.
	Digest string
	Size   int64
}

// TempPath returns a new name for the temporary file that holds a snapshot until it is whole.
func TempPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+home.Digest(rand.Text())+".partial")
}

// Write replaces the file at path in one step, by way of the draft. After a failure it is as it was.
func Write(path, draft string, m Manifest, contents func(io.Writer) error) (Written, error) {
	described, err := json.Marshal(m)
	if err != nil {
		return Written{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Written{}, err
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Written{}, err
	}
	defer os.Remove(draft)
	defer file.Close()

	sum := sha256.New()
	out := &tally{to: io.MultiWriter(file, sum)}
	_, err = out.Write(frame(append([]byte(signature), described...)))
	if err == nil {
		err = contents(out)
	}
	if err == nil {
		_, err = out.Write(frame(sum.Sum(nil)))
	}
	if out.failure != nil {
		return Written{}, out.failure // whatever fed it knows only of a broken pipe
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return Written{}, err
	}
	return Written{Digest: fmt.Sprintf("sha256:%x", sum.Sum(nil)), Size: out.size}, os.Rename(draft, path)
}

type tally struct {
	to      io.Writer
	size    int64
	failure error
}

func (t *tally) Write(data []byte) (n int, err error) {
	if t.failure == nil {
		n, t.failure = t.to.Write(data)
		t.size += int64(n)
	}
	return n, t.failure
}

// File is an open snapshot. It stays the same one when another takes its path.
type File struct {
	Manifest
	Size int64

	file *os.File
	// start is where the contents begin.
	start int64
}

// Open reads the manifest, and checks no more than that. Its errors go on from the file's name.
func Open(path string) (*File, error) {
	file, err := userfile.Open(path)
	if errors.Is(err, userfile.ErrIrregular) {
		return nil, ErrNotOne
	} else if err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	}
	f := &File{file: file}
	if err := f.readManifest(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func (f *File) readManifest() (err error) {
	if f.Size, err = f.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	head := make([]byte, frameHeader+len(signature))
	if _, err := f.file.ReadAt(head, 0); err != nil || binary.LittleEndian.Uint32(head) != skippedFrame || string(head[frameHeader:]) != signature {
		return ErrNotOne
	}
	f.start = frameHeader + int64(binary.LittleEndian.Uint32(head[4:]))
	if f.start < int64(len(head)) || f.start > min(maxManifest, f.Size-trailerSize) {
		return ErrDamaged
	}
	// Another format's fields may not fit ours, and its number is still read.
	err = json.NewDecoder(io.NewSectionReader(f.file, int64(len(head)), f.start-int64(len(head)))).Decode(&f.Manifest)
	switch {
	case f.Format > ClaimsFormat:
		return ErrNewer
	case err != nil || f.Format < 1:
		return ErrDamaged
	}
	return nil
}

// Verify reads the whole file, and returns its digest if it is as it was written.
func (f *File) Verify(ctx context.Context) (digest string, err error) {
	const chunk = 1 << 20
	sum, buffer := sha256.New(), make([]byte, chunk)
	for at, end := int64(0), f.Size-trailerSize; at < end; at += chunk {
		n, err := f.file.ReadAt(buffer[:min(chunk, end-at)], at)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return "", fmt.Errorf("can't be read: %w", err)
		}
		sum.Write(buffer[:n])
	}
	trailer := buffer[:trailerSize]
	if _, err := f.file.ReadAt(trailer, f.Size-trailerSize); err != nil || !bytes.Equal(trailer, frame(sum.Sum(nil))) {
		return "", ErrDamaged
	}
	sum.Write(trailer)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), nil
}

// Check describes the file at a path, if it is as it was written.
func Check(ctx context.Context, path string) (Written, error) {
	f, err := Open(path)
	if err != nil {
		return Written{}, err
	}
	defer f.Close()
	digest, err := f.Verify(ctx)
	if err != nil {
		return Written{}, err
	}
	return Written{Digest: digest, Size: f.Size}, nil
}

func (f *File) contents() io.Reader {
	return io.NewSectionReader(f.file, f.start, f.Size-trailerSize-f.start)
}

// Copy writes the contents.
func (f *File) Copy(to io.Writer) error {
	_, err := io.CopyBuffer(to, f.contents(), make([]byte, 1<<20))
	return err
}

// IsAt reports whether the path still leads to this file.
func (f *File) IsAt(path string) bool {
	opened, _ := f.file.Stat()
	present, _ := os.Stat(path)
	return os.SameFile(opened, present)
}

// Close ends the use of the file.
func (f *File) Close() error { return f.file.Close() }

// Vacant reports whether nothing is lost by writing to the path.
func Vacant(path string) bool {
	info, err := os.Stat(path)
	return os.IsNotExist(err) || err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// CheckWritable fails when something other than a snapshot has the path, or no file can be made there.
func CheckWritable(path string) error {
	if !Vacant(path) {
		if f, err := Open(path); err == nil {
			_ = f.Close() // it was only read
		} else if !errors.Is(err, ErrDamaged) {
			return NotOverwritten(path, err)
		}
	}
	folder := filepath.Dir(path)
	for !home.Exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	trial, err := os.OpenFile(TempPath(filepath.Join(folder, filepath.Base(path))), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("path: %s can't be written: %w; choose another", path, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// NotOverwritten is the refusal of a path whose file has failed to open, or its check.
func NotOverwritten(path string, cause error) error {
	return fmt.Errorf("path: %s %w, and is not overwritten; remove it, or choose another path", path, cause)
}
