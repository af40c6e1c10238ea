// Package userfile opens the files that a program's inputs name.
package userfile

import (
	"errors"
	"io/fs"
	"os"
)

// ErrIrregular says that a path leads to a folder, a pipe, a socket or a device.
var ErrIrregular = errors.New("is no regular file")

// Check fails unless the path leads to a regular file. Reading a pipe could block a preview for ever, and would leave
// it empty for the update.
func Check(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return &fs.PathError{Op: "open", Path: path, Err: ErrIrregular}
	}
	return nil
}

// Open opens a regular file for reading.
func Open(path string) (*os.File, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	return os.Open(path)
}
