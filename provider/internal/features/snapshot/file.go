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

// Ref names a snapshot's file, and the passphrases for it. A file that is not encrypted opens with any passphrase.
type Ref struct {
	Path string
	// Passphrase encrypts a file that is written, unless it is empty.
	Passphrase string
	// OldPassphrase is tried on a file that Passphrase does not open.
	OldPassphrase string
}

// File is an open snapshot. It goes on reading the same data when another file takes its path.
type File struct {
	Manifest
	// Size is the size on the disk.
	Size int64

	file *os.File
	// plain reads the three parts. For an encrypted file it decrypts them.
	plain *io.SectionReader
	// passphrase is the one that has opened the file. It is empty if the file is not encrypted.
	passphrase string
	// contentsStart is the offset of the LZ4 stream in plain.
	contentsStart int64
}

// Open opens a snapshot and reads its manifest. It does not check the rest of the file, which Verify does.
func Open(ref Ref) (*File, error) {
	file, err := userfile.Open(ref.Path)
	if errors.Is(err, userfile.ErrIrregular) {
		return nil, ErrNotSnapshot
	}
	if err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	}

	f := &File{file: file}
	if err := f.readHead(ref); err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return f, nil
}

// readHead unlocks the file if it is encrypted, and reads the manifest.
func (f *File) readHead(ref Ref) error {
	size, err := f.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	f.Size = size

	f.plain = f.stored()
	if isEncrypted(f.file) {
		f.plain, f.passphrase, err = decrypt(f.stored(), ref.Passphrase, ref.OldPassphrase)
		if err != nil {
			return err
		}
	}
	return f.readManifest()
}

// stored returns a new reader of the file as it is on the disk.
func (f *File) stored() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.Size) }

// HasPassphrase reports whether the file is encrypted with that passphrase or, for "", whether it is not encrypted.
func (f *File) HasPassphrase(passphrase string) bool { return f.passphrase == passphrase }

func (f *File) readManifest() error {
	const manifestStart = int64(frameHeaderSize + len(signature))
	head := make([]byte, manifestStart)
	_, err := f.plain.ReadAt(head, 0)
	if err != nil && f.passphrase != "" {
		return errUndecryptable
	}
	if err != nil {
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

	manifest := io.NewSectionReader(f.plain, manifestStart, f.contentsStart-manifestStart)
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
func (f *File) contentsEnd() int64 { return f.plain.Size() - checksumFrameSize }

// Verify reads the whole file, and returns its digest if it is as it was written.
func (f *File) Verify(ctx context.Context) (string, error) {
	hash := sha256.New()
	if err := readInto(ctx, hash, io.NewSectionReader(f.plain, 0, f.contentsEnd())); err != nil {
		return "", err
	}
	checksumFrame, err := io.ReadAll(io.NewSectionReader(f.plain, f.contentsEnd(), checksumFrameSize))
	if err != nil || !bytes.Equal(checksumFrame, skippableFrame(hash.Sum(nil))) {
		return "", ErrDamaged
	}

	// The digest covers the whole file as it is stored, as that of sha256sum does.
	hash.Write(checksumFrame)
	if f.passphrase != "" {
		hash.Reset()
		if err := readInto(ctx, hash, f.stored()); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}

// readInto copies a part of the file to a hash.
func readInto(ctx context.Context, hash io.Writer, part io.Reader) error {
	_, err := io.CopyBuffer(hash, contextReader{ctx, part}, make([]byte, bufferSize))
	if ctx.Err() != nil {
		return fmt.Errorf("can't be read: %w", ctx.Err())
	}
	if err != nil {
		return explainReadError(err)
	}
	return nil
}

// contextReader stops reading once its context is cancelled.
type contextReader struct {
	ctx  context.Context
	from io.Reader
}

func (r contextReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(buffer)
}

// VerifyFile opens and verifies a snapshot, and returns its digest and size.
func VerifyFile(ctx context.Context, ref Ref) (Written, error) {
	f, err := Open(ref)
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
	return io.NewSectionReader(f.plain, f.contentsStart, f.contentsEnd()-f.contentsStart)
}

// Copy writes the file's LZ4 stream, without the manifest and the checksum.
func (f *File) Copy(to io.Writer) error {
	_, err := io.CopyBuffer(to, f.contents(), make([]byte, bufferSize))
	return err
}

// isAt reports whether the path still leads to this file.
func (f *File) isAt(path string) bool {
	opened, _ := f.file.Stat()
	present, _ := os.Stat(path)
	return os.SameFile(opened, present)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
