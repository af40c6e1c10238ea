package home

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes this user's lock of that name and returns its release. Locks live outside the
// minikube home, because container names are shared by all homes and a full home must still allow
// a delete. The system releases the lock of a process that dies.
func Lock(ctx context.Context, name string, waiting func()) (release func(), err error) {
	path := lockPath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(path)
		taken, err := lock.TryLock()
		if err == nil && !taken {
			waiting()
			_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
		}
		if err != nil {
			return nil, fmt.Errorf("waiting for the lock %s: %w", path, err)
		}
		// Each holder removes the file, so the one just locked may no longer be the lock.
		held, heldErr := lock.Stat()
		current, currentErr := os.Stat(path)
		if heldErr == nil && currentErr == nil && os.SameFile(held, current) {
			return func() {
				_ = os.Remove(path) // Windows keeps an open file; the next holder reuses it
				_ = lock.Close()
			}, nil
		}
		_ = lock.Close()
	}
}

func lockPath(name string) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("pulumi-minikube-%d", os.Getuid()), name+".lock")
}
