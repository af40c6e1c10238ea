// Package home reads and writes a minikube home: minikube's profiles, the files that we keep beside each, and the
// locks that guard them.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/localpath"
)

// Home is a .minikube folder.
type Home struct {
	// Dir is the folder's absolute path.
	Dir string
}

// At returns the home that minikube would use if MINIKUBE_HOME were dir. For "" it returns this machine's home.
func At(dir string) (Home, error) {
	if dir == "" {
		dir = localpath.MiniPath()
	} else if filepath.Base(dir) != ".minikube" {
		dir = filepath.Join(dir, ".minikube")
	}
	dir, err := AbsolutePath(dir)
	return Home{Dir: dir}, err
}

// ProfilePath returns a profile's folder, or a file in it.
func (h Home) ProfilePath(name string, file ...string) string {
	return filepath.Join(append([]string{h.Dir, "profiles", name}, file...)...)
}

// MachinePath returns a machine's folder, or a file in it.
func (h Home) MachinePath(machine string, file ...string) string {
	return filepath.Join(append([]string{h.Dir, "machines", machine}, file...)...)
}

// LogFolder returns the folder that holds the logs of our operations.
func (h Home) LogFolder() string { return filepath.Join(h.Dir, "logs", "pulumi") }

// ProtectKeys makes the key and the certificates at the top of the home private. Each time minikube provisions a
// machine, it copies them there with a mode that lets every user read and write them.
func (h Home) ProtectKeys() {
	for _, name := range []string{"key.pem", "cert.pem", "ca.pem"} {
		// The file may not exist yet, or may belong to another user.
		_ = os.Chmod(filepath.Join(h.Dir, name), 0o600)
	}
}

// deselect undoes `minikube profile NAME` if that selected the named profile. minikube's own delete would drop the
// selection even when it names another profile.
func (h Home) deselect(name string) error {
	path := filepath.Join(h.Dir, "config", "config.json")
	settings, _ := config.ReadConfig(path) // Settings that can't be read select nothing.
	if settings[config.ProfileName] != name {
		return nil
	}
	delete(settings, config.ProfileName)
	return WriteJSON(path, settings)
}

// Digest returns a short hash of a text, which can serve as an ID or a file's name.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Names returns the names of all profiles, including those that the minikube CLI created.
func (h Home) Names() []string {
	folders, _ := os.ReadDir(h.ProfilePath("")) // A new home has no such folder.
	var names []string
	for _, folder := range folders {
		if folder.IsDir() {
			names = append(names, folder.Name())
		}
	}
	return names
}

// Profiles returns the home's profiles that can be read.
func (h Home) Profiles() []*Profile {
	var profiles []*Profile
	for _, name := range h.Names() {
		p, err := h.Load(name)
		if err == nil && p.Config != nil {
			profiles = append(profiles, p)
		}
	}
	return profiles
}

// FirstWith returns the name of the first cluster whose record matches, or "". It skips records that can't be read.
func (h Home) FirstWith(matches func(name string, record *Record) bool) string {
	for _, name := range h.Names() {
		record, _ := h.loadRecord(name)
		if record != nil && matches(name, record) {
			return name
		}
	}
	return ""
}
