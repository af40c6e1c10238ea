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
	return take(ctx, name, waiting, (*flock.Flock).TryLock, (*flock.Flock).TryLockContext)
}

// LockShared is Lock for readers, who keep out only those that take the lock itself.
func LockShared(ctx context.Context, name string, waiting func()) (release func(), err error) {
	return take(ctx, name, waiting, (*flock.Flock).TryRLock, (*flock.Flock).TryRLockContext)
}

// Locked reports whether someone has taken the lock at this moment.
func Locked(name string) bool { return wouldWait(name, LockShared) }

// InUse reports whether someone has taken or shares the lock at this moment.
func InUse(name string) bool { return wouldWait(name, Lock) }

func wouldWait(name string, acquire func(context.Context, string, func()) (func(), error)) bool {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	if release, err := acquire(ctx, name, giveUp); err == nil {
		release()
	}
	return ctx.Err() != nil
}

func take(
	ctx context.Context, name string, waiting func(), try func(*flock.Flock) (bool, error), await func(*flock.Flock, context.Context, time.Duration) (bool, error),
) (release func(), err error) {
	path := lockPath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(path)
		taken, err := try(lock)
		if err == nil && !taken {
			waiting()
			_, err = await(lock, ctx, 50*time.Millisecond)
		}
		if err != nil {
			return nil, fmt.Errorf("waiting for the lock %s: %w", path, err)
		}
		if isCurrent(lock) {
			return func() { leave(lock) }, nil
		}
		_ = lock.Close()
	}
}

// isCurrent is false once a holder has removed the file that was locked.
func isCurrent(lock *flock.Flock) bool {
	held, heldErr := lock.Stat()
	current, currentErr := os.Stat(lock.Path())
	return heldErr == nil && currentErr == nil && os.SameFile(held, current)
}

// leave has the last holder remove the file.
func leave(lock *flock.Flock) {
	if lock.RLocked() {
		_ = lock.Unlock()
	}
	if alone, _ := lock.TryLock(); alone && isCurrent(lock) {
		_ = os.Remove(lock.Path()) // Windows keeps an open file; the next holder reuses it
	}
	_ = lock.Close()
}

func lockPath(name string) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("pulumi-minikube-%d", os.Getuid()), name+".lock")
}
