package home

import (
	"encoding/json"
	"os"
	"path/filepath"
)

const registriesFolder = "pulumi-registries"

// HeldRegistry says which registry a resource has, in one checkout. Pulumi tells a create nothing of what it replaces.
type HeldRegistry struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Volume string `json:"volume,omitempty"`
	// Begun is the digest of the resource, until a stack's state can be trusted to hold the registry.
	Begun string `json:"begun,omitempty"`
}

func (h Home) registryPath(holder string) string {
	return filepath.Join(h.Dir, registriesFolder, holder+".json")
}

func readRegistry(path string) (held HeldRegistry) {
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &held) != nil {
		return HeldRegistry{} // a create then takes nothing over
	}
	return held
}

func (h Home) heldRegistries() map[string]HeldRegistry {
	byPath := map[string]HeldRegistry{}
	files, _ := os.ReadDir(filepath.Join(h.Dir, registriesFolder)) // a home with no registry has no such folder
	for _, file := range files {
		path := filepath.Join(h.Dir, registriesFolder, file.Name())
		byPath[path] = readRegistry(path)
	}
	return byPath
}

// Registry returns the holder's, or else one that the same resource began in any checkout. It may be empty.
func (h Home) Registry(holder, owner string) HeldRegistry {
	if held := readRegistry(h.registryPath(holder)); held.Name != "" {
		return held
	}
	for _, held := range h.heldRegistries() {
		if held.Begun == owner {
			return held
		}
	}
	return HeldRegistry{}
}

// HoldRegistry notes the holder's.
func (h Home) HoldRegistry(holder string, held HeldRegistry) error {
	if readRegistry(h.registryPath(holder)) == held {
		return nil
	}
	return WriteJSON(h.registryPath(holder), held)
}

// ForgetRegistry removes every note of the registry with that ID.
func (h Home) ForgetRegistry(id string) error {
	for path, held := range h.heldRegistries() {
		if held.ID == id && id != "" {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	return nil
}
