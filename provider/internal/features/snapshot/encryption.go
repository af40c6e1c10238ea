package snapshot

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"filippo.io/age"
)

// An encrypted snapshot is a plain one, whole, inside age's format. So `age --decrypt` gives the plain file.

const (
	// ageSignature begins a file that age has encrypted with a passphrase.
	ageSignature = "age-encryption.org/v1\n-> scrypt "
	// maxAgeHeaderSize is well above the 150 bytes that the header of such a file has.
	maxAgeHeaderSize = 1024
)

// Like those in file.go, these errors read as the rest of a sentence that begins with the file's name.
var (
	// ErrNoPassphrase says that a file is encrypted, and that there was no passphrase to try.
	ErrNoPassphrase = errors.New("is encrypted, and no passphrase is given")
	// ErrWrongPassphrase says that no given passphrase opens a file.
	ErrWrongPassphrase = errors.New("is encrypted with another passphrase")
	// errUndecryptable is not an ErrDamaged, because a damaged snapshot may be saved over, and this may be any file.
	errUndecryptable = errors.New("is encrypted, and is cut or altered")
)

// IsPassphraseError reports whether an error says that the passphrase is missing or wrong.
func IsPassphraseError(err error) bool {
	return errors.Is(err, ErrNoPassphrase) || errors.Is(err, ErrWrongPassphrase)
}

func isEncrypted(file io.ReaderAt) bool {
	head := make([]byte, len(ageSignature))
	_, err := file.ReadAt(head, 0)
	return err == nil && string(head) == ageSignature
}

// decrypt returns a view of an encrypted file's plain content, and the first of the passphrases that opens it. It skips
// empty passphrases. The view decrypts what is read, so the plain content is never stored.
func decrypt(file *io.SectionReader, passphrases ...string) (*io.SectionReader, string, error) {
	// age would read a header of any length into memory.
	if _, err := age.ExtractHeader(io.NewSectionReader(file, 0, maxAgeHeaderSize)); err != nil {
		return nil, "", errUndecryptable
	}

	refusal := ErrNoPassphrase
	for _, passphrase := range passphrases {
		if passphrase == "" {
			continue
		}
		plain, size, err := age.DecryptReaderAt(file, file.Size(), cachingPassphrase(passphrase))
		if errors.Is(err, age.ErrIncorrectIdentity) {
			refusal = ErrWrongPassphrase
			continue
		}
		if err != nil {
			return nil, "", errUndecryptable
		}
		return io.NewSectionReader(plain, 0, size), passphrase, nil
	}
	return nil, "", refusal
}

// explainReadError tells a failure of the disk from one of decryption, which means that the file has been altered.
func explainReadError(err error) error {
	if _, fromDisk := errors.AsType[*fs.PathError](err); fromDisk {
		return fmt.Errorf("can't be read: %w", err)
	}
	return ErrDamaged
}

// writeEncrypted encrypts what writePlain writes.
func writeEncrypted(to io.Writer, passphrase string, writePlain func(io.Writer) error) error {
	encrypter, err := age.Encrypt(to, cachingPassphrase(passphrase))
	if err != nil {
		return err
	}
	if err := writePlain(encrypter); err != nil {
		return err
	}
	return encrypter.Close()
}
