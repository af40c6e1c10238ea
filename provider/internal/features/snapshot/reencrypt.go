package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// reencryptingSuffix ends the name of Reencrypt's temporary file. A save notes its temporary file in the cluster's
// record, but a snapshot may have outlived its cluster, so this one is found by its name.
const reencryptingSuffix = ".passphrase" + tempSuffix

// Reencrypt gives the snapshot at ref.Path the passphrase ref.Passphrase, or none if that is empty. The file's data
// stays as it is. After a failure or a kill, the path has either the old file or the new one.
func Reencrypt(ctx context.Context, ref Ref) (Written, error) {
	// If a link were replaced, its target would stay behind with the old passphrase, or with none.
	path, err := filepath.EvalSymlinks(ref.Path)
	if err != nil {
		return Written{}, err
	}
	ref.Path = path
	if err := RemoveInterruptedReencryption(path); err != nil {
		return Written{}, err
	}

	file, err := Open(ref)
	if err != nil {
		return Written{}, fmt.Errorf("%s %w", path, err)
	}
	defer file.Close()

	tempPath := strings.TrimSuffix(TempPath(path), tempSuffix) + reencryptingSuffix
	return replaceFile(ref, tempPath, func(to *hashingWriter) error {
		if _, err := io.Copy(
			to,
			contextReader{ctx, io.NewSectionReader(file.plain, 0, file.plain.Size())},
		); err != nil {
			return err
		}
		if !file.isAt(path) {
			return errors.New("another file has taken its path meanwhile")
		}
		// Windows can't rename over a file that is open.
		return file.Close()
	})
}

// RemoveInterruptedReencryption removes the temporary files that a killed Reencrypt has left beside a snapshot.
func RemoveInterruptedReencryption(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil {
		return err
	}

	for _, entry := range entries {
		rest, hasPrefix := strings.CutPrefix(entry.Name(), "."+filepath.Base(path)+".")
		random, hasSuffix := strings.CutSuffix(rest, reencryptingSuffix)
		// With a further dot, the file belongs to a snapshot whose name only begins like this one's.
		if !hasPrefix || !hasSuffix || strings.Contains(random, ".") {
			continue
		}
		if err := os.Remove(filepath.Join(filepath.Dir(path), entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
