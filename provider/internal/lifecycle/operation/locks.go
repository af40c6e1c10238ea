package operation

import (
	"context"
	"slices"
	"sync"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// A cluster has two locks. The lock of the nodes covers its machines and its files in the home. The lock of its name
// also covers what runs in it.

const waitingForLock = "Waiting for another operation on this cluster"

// nodesLock returns the name of a cluster's lock of the nodes.
func nodesLock(name string) string { return "_nodes_" + name }

// locksOf returns the locks that the operation needs on the clusters, in the order in which every operation takes them.
func (h *Handle) locksOf(names []string) []string {
	var locks []string
	if !h.nodesOnly {
		locks = slices.Clone(names)
	}
	for _, name := range names {
		locks = append(locks, nodesLock(name))
	}
	return locks
}

// runLocked takes the named clusters' locks, apart from those that the operation holds already. It then locates ref's
// cluster, runs work, and releases the locks that it took.
func (h *Handle) runLocked(ctx context.Context, ref observe.Ref, names []string, work func(*Handle) error) error {
	for _, lock := range set.Without(h.locksOf(names), h.locked...) {
		release, err := home.Lock(ctx, lock, func() { h.Jobs.Log.Progress(waitingForLock) })
		if err != nil {
			return err
		}
		release = sync.OnceFunc(release) // the operation may release it sooner
		defer release()
		h.releases[lock] = release
		h.locked = set.Union(h.locked, []string{lock})
	}

	if err := h.Locate(ctx, ref); err != nil {
		return err
	}
	return work(h)
}

// UnlockNodes releases the lock of the nodes early. The operation must then write nothing to the home, unless
// WithCluster takes the lock again. With a driver that needs a job for each call to a node, the lock is kept, since a
// job writes to the home.
func (h *Handle) UnlockNodes() {
	if !h.Cluster.Machines.Traits().Direct {
		return
	}
	h.release(nodesLock(h.Cluster.Name))
}

// Unlock releases both of the cluster's locks early, so that other operations need not wait for one that only waits.
// The operation must then write nothing to the home, and must expect the cluster to change.
func (h *Handle) Unlock() {
	h.UnlockNodes()
	h.release(h.Cluster.Name)
}

func (h *Handle) release(lock string) {
	release := h.releases[lock]
	release()
	h.locked = set.Without(h.locked, lock)
}

// LockIdle waits until no operation runs on the cluster of that name, and keeps new ones out until it is released. An
// observation would otherwise take a snapshot or a restart for a fault. NodesOnly operations don't count.
func LockIdle(ctx context.Context, name string, report oplog.Reporter) (release func(), err error) {
	if observe.CheckName(name) != nil {
		return func() {}, nil //nolint:nilerr // the observation that follows refuses the name
	}
	return home.LockShared(ctx, name, func() { report.Status(waitingForLock) })
}
