// Package home reads and writes a minikube home: profiles, our record beside each, and the locks on them.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/mitchellh/go-homedir"
	"github.com/moby/sys/atomicwriter"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/localpath"
)

// Home is a .minikube folder.
type Home struct {
	// Dir is its absolute path.
	Dir string
}

// At returns the home that MINIKUBE_HOME would name with that value. "" means this machine's.
func At(dir string) (Home, error) {
	if dir == "" {
		dir = localpath.MiniPath()
	} else if filepath.Base(dir) != ".minikube" {
		dir = filepath.Join(dir, ".minikube")
	}
	dir, err := AbsolutePath(dir)
	return Home{dir}, err
}

// ProfilePath returns a profile's folder, or a file in it.
func (h Home) ProfilePath(name string, file ...string) string {
	return filepath.Join(append([]string{h.Dir, "profiles", name}, file...)...)
}

// MachinePath returns a machine's folder, or a file in it.
func (h Home) MachinePath(machine string, file ...string) string {
	return filepath.Join(append([]string{h.Dir, "machines", machine}, file...)...)
}

// LogFolder holds the logs of our operations.
func (h Home) LogFolder() string { return filepath.Join(h.Dir, "logs", "pulumi") }

// ProtectKeys closes the copies that minikube makes for every user to read and write, each time it provisions a machine.
func (h Home) ProtectKeys() {
	for _, name := range []string{"key.pem", "cert.pem", "ca.pem"} {
		_ = os.Chmod(filepath.Join(h.Dir, name), 0o600) // it may not be there yet, or be another user's
	}
}

// deselect forgets `minikube profile NAME`. minikube's own delete forgets it whichever profile it names.
func (h Home) deselect(name string) error {
	path := filepath.Join(h.Dir, "config", "config.json")
	if settings, _ := config.ReadConfig(path); settings[config.ProfileName] == name {
		delete(settings, config.ProfileName)
		return WriteJSON(path, settings)
	}
	return nil
}

// AbsolutePath resolves a path as a user wrote it.
func AbsolutePath(path string) (string, error) {
	path, err := homedir.Expand(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Exists reports whether a path is not known to be missing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err)
}

// WriteJSON replaces a private file atomically.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "    ")
	if err != nil {
		return err
	}
	return WriteFile(path, data, 0o600)
}

// WriteFile replaces a file atomically, and makes its folder.
func WriteFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, data, mode)
}

// Digest returns a short name for a text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Names returns those of all profiles, whoever made them.
func (h Home) Names() (names []string) {
	folders, _ := os.ReadDir(h.ProfilePath("")) // a new home has none
	for _, folder := range folders {
		if folder.IsDir() {
			names = append(names, folder.Name())
		}
	}
	return names
}

// FirstWith returns the name of a cluster whose record fits, or "".
func (h Home) FirstWith(fits func(name string, record *Record) bool) string {
	for _, name := range h.Names() {
		if record, _ := h.loadRecord(name); record != nil && fits(name, record) {
			return name
		}
	}
	return ""
}
