package home

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// registriesFolder has a file for each holder of a Registry. A holder is one resource in one checkout of a stack.
const registriesFolder = "pulumi-registries"

// HeldRegistry says which registry a holder has. It is stored because Pulumi does not tell a create what it replaces.
type HeldRegistry struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Volume string `json:"volume,omitempty"`
	// Begun is the digest of the resource that began to create the registry. It is cleared once a stack's state can be
	// trusted to hold the registry.
	Begun string `json:"begun,omitempty"`
}

// registryPath returns the file of a holder in one stack's state. Without a provider's ID, the file serves any state.
func (h Home) registryPath(holder, providerID string) string {
	name := holder
	if providerID != "" {
		name += "-" + Digest(providerID)
	}
	return filepath.Join(h.Dir, registriesFolder, name+".json")
}

// readRegistry returns an empty HeldRegistry for a missing or damaged file, so that a create takes nothing over.
func readRegistry(path string) HeldRegistry {
	data, err := os.ReadFile(path)
	if err != nil {
		return HeldRegistry{}
	}
	var held HeldRegistry
	if err := json.Unmarshal(data, &held); err != nil {
		return HeldRegistry{}
	}
	return held
}

// heldRegistries returns every holder's registry, by the path of its file.
func (h Home) heldRegistries() map[string]HeldRegistry {
	files, _ := os.ReadDir(filepath.Join(h.Dir, registriesFolder)) // A home with no registry has no such folder.
	byPath := map[string]HeldRegistry{}
	for _, file := range files {
		path := filepath.Join(h.Dir, registriesFolder, file.Name())
		byPath[path] = readRegistry(path)
	}
	return byPath
}

// Registry returns the registry that the holder has in that provider's state. If the holder has none, it returns one
// that the resource with the digest owner began to create in any checkout. Otherwise the result is empty.
func (h Home) Registry(holder, providerID, owner string) HeldRegistry {
	for _, path := range []string{h.registryPath(holder, providerID), h.registryPath(holder, "")} {
		if held := readRegistry(path); held.Name != "" {
			return held
		}
	}
	for _, held := range h.heldRegistries() {
		if held.Begun == owner {
			return held
		}
	}
	return HeldRegistry{}
}

// HoldRegistry records which registry the holder has in that provider's state.
func (h Home) HoldRegistry(holder, providerID string, held HeldRegistry) error {
	// A preview that would create the provider has no ID for it. A note without an ID applies to every stack, so none
	// is written for a registry that one stack has already recorded.
	if providerID == "" && h.isRecorded(holder, held) {
		return nil
	}
	path := h.registryPath(holder, providerID)
	if readRegistry(path) == held {
		return nil
	}
	if err := WriteJSON(path, held); err != nil {
		return err
	}

	forAnyState := h.registryPath(holder, "")
	if path != forAnyState && readRegistry(forAnyState).ID == held.ID {
		return os.RemoveAll(forAnyState)
	}
	return nil
}

// isRecorded reports whether the holder has that registry in any state.
func (h Home) isRecorded(holder string, held HeldRegistry) bool {
	for path, recorded := range h.heldRegistries() {
		if recorded == held && strings.HasPrefix(filepath.Base(path), holder) {
			return true
		}
	}
	return false
}

// ForgetRegistry removes the file of every holder of the registry with that ID.
func (h Home) ForgetRegistry(id string) error {
	if id == "" {
		return nil
	}
	for path, held := range h.heldRegistries() {
		if held.ID != id {
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
