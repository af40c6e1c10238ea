package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

// A snapshot's file has three parts: the manifest, an LZ4 stream, and the SHA-256 of those two. The first and the last
// are in frames that LZ4 skips, so the whole is an ordinary .tar.lz4.
const (
	// skippableFrameMagic begins such a frame. The length of the frame's content follows, also in four bytes.
	skippableFrameMagic = 0x184D2A50
	frameHeaderSize     = 8
	// signature comes before the manifest, in the first frame.
	signature         = "pulumi-minikube snapshot\n"
	maxFirstFrameSize = 1 << 20
	checksumFrameSize = frameHeaderSize + sha256.Size
)

// bufferSize is how much of a file is read at a time.
const bufferSize = 1 << 20

// These errors, like all that Open and Verify return, read as the rest of a sentence that begins with the file's name.
var (
	// ErrNotSnapshot says that a file does not begin as a snapshot does.
	ErrNotSnapshot = errors.New("is not a snapshot")
	// ErrNewer says that a file has a higher format than this release knows.
	ErrNewer = errors.New("was written by a newer pulumi-minikube, so upgrade the provider")
	// ErrDamaged says that a file is not as it was written.
	ErrDamaged = errors.New("is cut or altered")
)

// skippableFrame wraps content in a frame that LZ4 skips.
func skippableFrame(content []byte) []byte {
	frame := binary.LittleEndian.AppendUint32(nil, skippableFrameMagic)
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(content)))
	return append(frame, content...)
}

// File is an open snapshot. It goes on reading the same data when another file takes its path.
type File struct {
	Manifest
	Size int64

	file *os.File
	// contentsStart is the offset of the LZ4 stream.
	contentsStart int64
}

// Open opens a snapshot and reads its manifest. It does not check the rest of the file, which Verify does.
func Open(path string) (*File, error) {
	file, err := userfile.Open(path)
	if errors.Is(err, userfile.ErrIrregular) {
		return nil, ErrNotSnapshot
	}
	if err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	}

	f := &File{file: file}
	if err := f.readManifest(); err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return f, nil
}

func (f *File) readManifest() error {
	size, err := f.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	f.Size = size

	const manifestStart = int64(frameHeaderSize + len(signature))
	head := make([]byte, manifestStart)
	if _, err := f.file.ReadAt(head, 0); err != nil {
		return ErrNotSnapshot
	}
	magic := binary.LittleEndian.Uint32(head)
	if magic != skippableFrameMagic || string(head[frameHeaderSize:]) != signature {
		return ErrNotSnapshot
	}

	frameLength := binary.LittleEndian.Uint32(head[4:])
	f.contentsStart = frameHeaderSize + int64(frameLength)
	if f.contentsStart < manifestStart || f.contentsStart > min(maxFirstFrameSize, f.contentsEnd()) {
		return ErrDamaged
	}

	manifest := io.NewSectionReader(f.file, manifestStart, f.contentsStart-manifestStart)
	err = json.NewDecoder(manifest).Decode(&f.Manifest)
	// The fields of a newer format may fail to decode. Its number is read all the same, and so is checked first.
	if f.Format > ClaimsFormat {
		return ErrNewer
	}
	if err != nil || f.Format < 1 {
		return ErrDamaged
	}
	return nil
}

// contentsEnd returns the offset of the frame with the checksum.
func (f *File) contentsEnd() int64 { return f.Size - checksumFrameSize }

// Verify reads the whole file, and returns its digest if it is as it was written.
func (f *File) Verify(ctx context.Context) (string, error) {
	hash := sha256.New()
	buffer := make([]byte, bufferSize)
	end := f.contentsEnd()
	for offset := int64(0); offset < end; offset += bufferSize {
		n, err := f.file.ReadAt(buffer[:min(bufferSize, end-offset)], offset)
		if err != nil {
			return "", fmt.Errorf("can't be read: %w", err)
		}
		if err := ctx.Err(); err != nil {
			return "", fmt.Errorf("can't be read: %w", err)
		}
		hash.Write(buffer[:n])
	}

	checksumFrame := make([]byte, checksumFrameSize)
	if _, err := f.file.ReadAt(checksumFrame, end); err != nil {
		return "", ErrDamaged
	}
	if !bytes.Equal(checksumFrame, skippableFrame(hash.Sum(nil))) {
		return "", ErrDamaged
	}

	// The digest covers the whole file, as that of sha256sum does.
	hash.Write(checksumFrame)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}

// VerifyFile opens and verifies the snapshot at a path, and returns its digest and size.
func VerifyFile(ctx context.Context, path string) (Written, error) {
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

// contents returns a new reader of the LZ4 stream.
func (f *File) contents() io.Reader {
	return io.NewSectionReader(f.file, f.contentsStart, f.contentsEnd()-f.contentsStart)
}

// Copy writes the file's LZ4 stream, without the manifest and the checksum.
func (f *File) Copy(to io.Writer) error {
	_, err := io.CopyBuffer(to, f.contents(), make([]byte, bufferSize))
	return err
}

// IsAt reports whether the path still leads to this file.
func (f *File) IsAt(path string) bool {
	opened, _ := f.file.Stat()
	present, _ := os.Stat(path)
	return os.SameFile(opened, present)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
