package home

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// registriesFolder has a file for each holder of a Registry. A holder is one resource in one checkout of a stack.
const registriesFolder = "pulumi-registries"

// HeldRegistry says which registry a holder has. It is stored because Pulumi does not tell a create what it replaces.
type HeldRegistry struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Volume string `json:"volume,omitempty"`
	// ProviderID is the ID of the provider in the holder's state.
	ProviderID string `json:"providerId,omitempty"`
	// Begun is the digest of the resource that began to create the registry. It is cleared once a stack's state can be
	// trusted to hold the registry.
	Begun string `json:"begun,omitempty"`
}

func (h Home) registryPath(holder string) string {
	return filepath.Join(h.Dir, registriesFolder, holder+".json")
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

// Registry returns the holder's registry, unless a provider with another ID has recorded it. If the holder has none, it
// returns one that the resource with the digest owner began to create in any checkout. Otherwise the result is empty.
func (h Home) Registry(holder, owner, providerID string) HeldRegistry {
	held := readRegistry(h.registryPath(holder))
	inAnotherState := held.ProviderID != "" && held.ProviderID != providerID
	if held.Name != "" && !inAnotherState {
		return held
	}
	for _, held := range h.heldRegistries() {
		if held.Begun == owner {
			return held
		}
	}
	return HeldRegistry{}
}

// HoldRegistry records which registry the holder has.
func (h Home) HoldRegistry(holder string, held HeldRegistry) error {
	recorded := readRegistry(h.registryPath(holder))
	if held.ProviderID == "" && held.ID == recorded.ID {
		held.ProviderID = recorded.ProviderID // A preview that would create the provider has no ID to record.
	}
	if recorded == held {
		return nil
	}
	return WriteJSON(h.registryPath(holder), held)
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
