package home

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mitchellh/go-homedir"
	"github.com/moby/sys/atomicwriter"
)

// AbsolutePath resolves a path as a user wrote it: relative to the working folder, or starting with "~".
func AbsolutePath(path string) (string, error) {
	path, err := homedir.Expand(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Exists reports whether something is at the path. A path that can't be examined counts as existing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err)
}

// WriteJSON replaces a file atomically with the value's JSON. Only this user can read the file.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "    ")
	if err != nil {
		return err
	}
	return WriteFile(path, data, 0o600)
}

// WriteFile replaces a file atomically, and creates its folder if that is missing.
func WriteFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, data, mode)
}

// newerFormatError refuses one of our files whose format is higher than this release knows.
func newerFormatError(path string) error {
	return fmt.Errorf("%s was written by a newer pulumi-minikube; upgrade the provider", path)
}
