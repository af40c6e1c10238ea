package snapshot

import (
	"errors"
	"os"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
)

// These functions read only a file's manifest. A file that can't be opened as a snapshot matches nothing.

// hasSize reports whether the path has a snapshot of that many bytes. It takes an encrypted file for a snapshot without
// opening it, because that would add seconds to every `pulumi up`.
func hasSize(ref feature.Ref, size float64) bool {
	file, err := feature.Open(feature.Ref{Path: ref.Path})
	if errors.Is(err, feature.ErrNoPassphrase) && ref.Passphrase != "" {
		info, err := os.Stat(ref.Path)
		return err == nil && float64(info.Size()) == size
	}
	if err != nil {
		return false
	}
	defer file.Close()
	return ref.Passphrase == "" && float64(file.Size) == size
}

// manifestAt returns the manifest of the snapshot at the path, or an empty one.
func manifestAt(ref feature.Ref) feature.Manifest {
	file, err := feature.Open(ref)
	if err != nil {
		return feature.Manifest{}
	}
	defer file.Close()
	return file.Manifest
}
