package instance

import (
	"maps"
	"slices"
)

// PlannedSave describes the file that a Snapshot would have after the previewed run. The preview of a Restore uses it,
// because the file may not exist yet.
type PlannedSave struct {
	// Claims names the claims in the file. It is nil for a whole cluster that is yet to be saved.
	Claims []string
	// Substitute is set when the file holds later data in place of a save that was lost.
	Substitute bool
	// Passphrase encrypts the file. It is "" for a file that is not encrypted, and while the passphrase is unknown.
	Passphrase string
}

// NoteSave remembers the file of a Snapshot that the preview would create or update. realPath is the file's path with
// the links in its folder resolved.
func (r *Run) NoteSave(realPath string, save PlannedSave) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.saves[realPath] = save
}

// PlannedSave returns the save that is planned for a path, and whether there is one.
func (r *Run) PlannedSave(realPath string) (PlannedSave, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	save, planned := r.saves[realPath]
	return save, planned
}

// PlannedSaves returns all planned saves, in no particular order.
func (r *Run) PlannedSaves() []PlannedSave {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Collect(maps.Values(r.saves))
}
