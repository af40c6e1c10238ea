package home

import "os"

// holdersFolder has a file for each holder: a checkout of a stack whose state is known to hold the cluster.
// A URN alone can't tell two checkouts with local states apart. Each holder is a file so that it can be added without
// the cluster's lock.
const holdersFolder = "pulumi-holders"

// Hold records a holder of the cluster. The holder's file gets the ID of the provider in its state, unless that is "".
func (p *Profile) Hold(holder, providerID string) error {
	nothingNew := providerID == "" || providerID == p.providerOf(holder)
	if p.HeldBy(holder) && nothingNew {
		return nil
	}
	return WriteFile(p.Path(holdersFolder, holder), []byte(providerID), 0o600)
}

// HeldInAnotherState reports whether the holder was last recorded by a provider with another ID.
func (p *Profile) HeldInAnotherState(holder, providerID string) bool {
	recorded := p.providerOf(holder)
	return recorded != "" && recorded != providerID
}

// providerOf returns the provider's ID in a holder's file, or "" if there is none.
func (p *Profile) providerOf(holder string) string {
	id, _ := os.ReadFile(p.Path(holdersFolder, holder)) // A missing file counts as an empty one.
	return string(id)
}

// HeldBy reports whether holder is recorded as a holder of the cluster.
func (p *Profile) HeldBy(holder string) bool { return Exists(p.Path(holdersFolder, holder)) }

// HeldByOtherThan reports whether the cluster has any holder but the given one.
func (p *Profile) HeldByOtherThan(holder string) bool {
	files, _ := os.ReadDir(p.Path(holdersFolder)) // A cluster that nobody holds has no such folder.
	for _, file := range files {
		// All holders' names have the same length. Any other file, such as a temporary one, is no holder.
		isHolder := len(file.Name()) == len(holder)
		if isHolder && file.Name() != holder {
			return true
		}
	}
	return false
}
