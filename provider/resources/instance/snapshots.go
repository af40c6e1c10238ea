package instance

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// claim lasts as long as the process. It is a lock, since the Delete of an earlier Snapshot may run in another instance
// of the provider.
type claim struct {
	urn resource.URN
	// release is never called. Holding it keeps the lock's file open.
	release func()
}

func fileLock(path string) string { return "_snapshot_" + home.Digest(realPath(path)) }

// resourceLock tells checkouts of a project apart by the folder in which Pulumi has started the plugin.
func resourceLock(urn resource.URN) string {
	checkout, _ := os.Getwd() // without one, checkouts count as the same, and only keep more files
	return "_snapshot_of_" + home.Digest(checkout+string(urn))
}

// realPath resolves the links in a path's folder.
func realPath(path string) string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

// ClaimFile notes that the program declares a Snapshot with that path, and returns the first resource that has done so.
func (r *Run) ClaimFile(ctx context.Context, path string, urn resource.URN) (resource.URN, error) {
	return r.claim(ctx, fileLock(path), urn)
}

// ClaimResource notes that the program declares that Snapshot.
func (r *Run) ClaimResource(ctx context.Context, urn resource.URN) error {
	_, err := r.claim(ctx, resourceLock(urn), urn)
	return err
}

// FileClaimed reports whether a running program declares a Snapshot with that path.
func FileClaimed(path string) bool { return home.InUse(fileLock(path)) }

// ResourceClaimed reports whether a running program declares that Snapshot. A Delete of it is then part of a replacement.
func ResourceClaimed(urn resource.URN) bool { return home.InUse(resourceLock(urn)) }

func (r *Run) claim(ctx context.Context, lock string, urn resource.URN) (resource.URN, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.claims[lock].urn == "" {
		release, err := home.LockShared(ctx, lock, func() {})
		if err != nil {
			return "", err
		}
		r.claims[lock] = claim{urn, release}
	}
	return r.claims[lock].urn, nil
}

// PlannedSave describes the file that a Snapshot would have after the run.
type PlannedSave struct {
	// Claims is nil for a whole cluster that is yet to be saved.
	Claims     []string
	Substitute bool
}

// NoteSave remembers a Snapshot that a preview would create or update.
func (r *Run) NoteSave(path string, save PlannedSave) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.saves[realPath(path)] = save
}

// PlannedSaves returns the save of that path, if there is one. A path that is not known yet may be that of any.
func (r *Run) PlannedSaves(path string, unknown bool) []PlannedSave {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if unknown {
		return slices.Collect(maps.Values(r.saves))
	}
	if save, planned := r.saves[realPath(path)]; planned {
		return []PlannedSave{save}
	}
	return nil
}
