package home

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

type lockMode int

const (
	exclusive lockMode = iota
	shared
)

const lockPollInterval = 50 * time.Millisecond

// Lock takes this user's lock of that name, and returns a function that releases it. It calls waiting before it has
// to wait. The system releases the lock of a process that dies.
//
// Locks live outside the minikube home, because all homes share the engine's container names, and because a delete
// must still work when the home's disk is full.
func Lock(ctx context.Context, name string, waiting func()) (release func(), err error) {
	return acquire(ctx, name, exclusive, waiting)
}

// LockShared takes the lock as a reader. Readers keep out callers of Lock, but not each other.
func LockShared(ctx context.Context, name string, waiting func()) (release func(), err error) {
	return acquire(ctx, name, shared, waiting)
}

// Locked reports whether someone holds the lock exclusively at this moment.
func Locked(name string) bool { return wouldWait(name, shared) }

// InUse reports whether someone holds the lock at this moment, exclusively or as a reader.
func InUse(name string) bool { return wouldWait(name, exclusive) }

// wouldWait tries to take the lock, and gives up as soon as it would have to wait.
func wouldWait(name string, mode lockMode) bool {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()

	release, err := acquire(ctx, name, mode, giveUp)
	if err == nil {
		release()
	}
	gaveUp := ctx.Err() != nil
	return gaveUp
}

func acquire(ctx context.Context, name string, mode lockMode, waiting func()) (release func(), err error) {
	path := lockPath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}

	for {
		lock := flock.New(path)
		if err := lockFile(ctx, lock, mode, waiting); err != nil {
			return nil, fmt.Errorf("waiting for the lock %s: %w", path, err)
		}
		if isCurrent(lock) {
			return func() { unlock(lock) }, nil
		}
		// The previous holder removed the file while we waited, so this lock keeps nobody out. Lock the new file.
		_ = lock.Close()
	}
}

// lockFile locks the file, and calls waiting first if it is not free.
func lockFile(ctx context.Context, lock *flock.Flock, mode lockMode, waiting func()) error {
	tryOnce := lock.TryLock
	keepTrying := lock.TryLockContext
	if mode == shared {
		tryOnce = lock.TryRLock
		keepTrying = lock.TryRLockContext
	}

	taken, err := tryOnce()
	if err != nil {
		return err
	}
	if taken {
		return nil
	}
	waiting()
	_, err = keepTrying(ctx, lockPollInterval)
	return err
}

// isCurrent reports whether the file that was locked is still the one at the lock's path.
func isCurrent(lock *flock.Flock) bool {
	held, err := lock.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(lock.Path())
	if err != nil {
		return false
	}
	return os.SameFile(held, current)
}

// unlock releases the lock, and removes its file if nobody else holds it.
func unlock(lock *flock.Flock) {
	if lock.RLocked() {
		_ = lock.Unlock()
	}
	lastHolder, _ := lock.TryLock()
	if lastHolder && isCurrent(lock) {
		// Windows can't remove an open file. The next holder then reuses it.
		_ = os.Remove(lock.Path())
	}
	_ = lock.Close()
}

func lockPath(name string) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("pulumi-minikube-%d", os.Getuid()), name+".lock")
}
