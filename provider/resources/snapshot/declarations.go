package snapshot

import (
	"context"
	"os"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
)

// declarations records which Snapshots and which files the running program declares, so that a Delete keeps a file that
// is still needed. Each record is a shared file lock, held until the process ends. Memory would not do, because the
// Delete of an earlier Snapshot may run in another instance of the provider.
type declarations struct {
	mutex  sync.Mutex
	byLock map[string]declaration
}

type declaration struct {
	// urn is the first resource that took the lock.
	urn resource.URN
	// release is never called. Keeping it keeps the lock's file open.
	release func()
}

// declareFile records that a Snapshot has that path. It returns the first resource that has declared the path.
func (d *declarations) declareFile(ctx context.Context, path string, urn resource.URN) (resource.URN, error) {
	return d.declare(ctx, fileLock(path), urn)
}

// declareResource records that the program has that Snapshot.
func (d *declarations) declareResource(ctx context.Context, urn resource.URN) error {
	_, err := d.declare(ctx, resourceLock(urn), urn)
	return err
}

func (d *declarations) declare(ctx context.Context, lock string, urn resource.URN) (resource.URN, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if earlier, found := d.byLock[lock]; found {
		return earlier.urn, nil
	}

	release, err := home.LockShared(ctx, lock, func() {})
	if err != nil {
		return "", err
	}
	if d.byLock == nil {
		d.byLock = map[string]declaration{}
	}
	d.byLock[lock] = declaration{urn: urn, release: release}
	return urn, nil
}

// fileIsDeclared reports whether a running program has a Snapshot with that path.
func fileIsDeclared(path string) bool {
	return home.InUse(fileLock(path))
}

// resourceIsDeclared reports whether a running program has that Snapshot.
func resourceIsDeclared(urn resource.URN) bool {
	return home.InUse(resourceLock(urn))
}

func fileLock(path string) string {
	return "_snapshot_" + home.Digest(backup.RealPath(path))
}

// resourceLock includes the folder in which Pulumi has started the plugin, to tell checkouts of one project apart.
func resourceLock(urn resource.URN) string {
	checkout, _ := os.Getwd() // after an error, checkouts count as the same, which only keeps more files
	return "_snapshot_of_" + home.Digest(checkout+string(urn))
}
