// Package operation gives work on a cluster its locks, its log, and a handle on the cluster.
package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"k8s.io/minikube/pkg/minikube/proxy"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Request says who asks for an operation.
type Request struct {
	// Owner identifies the resource, the same in every run.
	Owner string
	// Secrets are texts to keep out of messages and logs.
	Secrets []string
	Report  oplog.Reporter
	// NodesOnly is for work that needs nothing of Kubernetes, and so takes only the lock of the nodes.
	NodesOnly bool
}

// nodesLock covers a cluster's machines and its files in the home. The lock of its name covers what runs in it too.
func nodesLock(name string) string { return "_nodes_" + name }

// locksOf returns those that the operation needs on the clusters, in the order in which all take them.
func (h *Handle) locksOf(names []string) (locks []string) {
	if !h.nodesOnly {
		locks = slices.Clone(names)
	}
	for _, name := range names {
		locks = append(locks, nodesLock(name))
	}
	return locks
}

// Error is the failure of an operation, free of secrets.
type Error struct {
	// Touched is set when the operation had begun to change things.
	Touched bool

	message string
	cause   error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// Run runs work on the located cluster, under its locks and those of the other names. It returns the cluster as last seen.
func Run(ctx context.Context, site *observe.Site, verb string, ref observe.Ref, request Request, work func(*Handle) error, others ...string) (*observe.Cluster, error) {
	// In one order, so that two clusters which swap names don't wait for each other.
	names := set.Union([]string{ref.Name}, set.Without(others, ""))
	for _, name := range names {
		if err := observe.CheckName(name); err != nil {
			return nil, err
		}
	}
	log := oplog.New(site.Home.LogFolder(), ref.Name+"-"+verb, slices.Concat(request.Secrets, proxyPasswords()), request.Report)
	h := newHandle(site, log, request.Owner, request.NodesOnly)
	err := h.open(ctx, ref, names, work)
	site.World.Cache.Invalidate()
	if err == nil {
		log.Close()
		return h.Cluster, nil
	}

	message := err.Error()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		message = fmt.Sprintf("the %s timed out; raise the resource's customTimeouts", verb)
	case ctx.Err() != nil:
		message = fmt.Sprintf("the %s was cancelled", verb)
	case h.Store.Touched:
		// minikube's own errors then speak only of SSH or of Kubernetes.
		message = h.Cluster.Machines.Outage(ctx, err) + message
	}
	if h.FailureNote != "" {
		message += "\n" + h.FailureNote
	}
	if h.Store.Touched {
		log.Notef("failed: %v", err)
	}
	message = log.Redact(message)
	if path := log.Close(); path != "" {
		message += "\nLog: " + path
	}
	return h.Cluster, &Error{Touched: h.Store.Touched, message: message, cause: err}
}

// open takes those of the names' locks that the operation lacks.
func (h *Handle) open(ctx context.Context, ref observe.Ref, names []string, work func(*Handle) error) error {
	for _, lock := range set.Without(h.locksOf(names), h.locked...) {
		release, err := home.Lock(ctx, lock, func() { h.Jobs.Log.Progress(waitingForTurn) })
		if err != nil {
			return err
		}
		release = sync.OnceFunc(release)
		defer release()
		h.releases[lock], h.locked = release, set.Union(h.locked, []string{lock})
	}
	if err := h.Locate(ctx, ref); err != nil {
		return err
	}
	return work(h)
}

// UnlockNodes gives up that lock. What follows may write nothing to the home, unless With takes it again.
// It stays where each call to a node is a job, since a job writes there.
func (h *Handle) UnlockNodes() {
	if h.Cluster.Machines.Traits().Direct {
		h.releases[nodesLock(h.Cluster.Name)]()
		h.locked = set.Without(h.locked, nodesLock(h.Cluster.Name))
	}
}

// WithCluster runs work on a further cluster, of that home or for "" of this one, under its locks too.
func (h *Handle) WithCluster(ctx context.Context, folder string, ref observe.Ref, work func(other *Handle) error) error {
	if err := observe.CheckName(ref.Name); err != nil {
		return err
	}
	other := newHandle(h.site.At(folder), h.Cluster.Log, h.Owner, h.nodesOnly)
	defer func(before []string) { h.locked, h.Store.Touched = before, h.Store.Touched || other.Store.Touched }(h.locked)
	other.locked = h.locked
	return other.open(ctx, ref, []string{ref.Name}, func(other *Handle) error {
		h.locked = other.locked
		return work(other)
	})
}

const waitingForTurn = "Waiting for another operation on this cluster"

// LockIdle waits for any operation on the cluster of that name but a NodesOnly one, and keeps the next one off until its release.
// A look would otherwise take a save or a restart for a fault.
func LockIdle(ctx context.Context, name string, report oplog.Reporter) (release func(), err error) {
	if observe.CheckName(name) != nil {
		return func() {}, nil //nolint:nilerr // the look refuses it
	}
	return home.LockShared(ctx, name, func() { report.Status(waitingForTurn) })
}

// proxyPasswords returns those in this process's environment, which minikube logs and stores.
func proxyPasswords() (passwords []string) {
	for _, name := range append([]string{"ALL_PROXY", "all_proxy"}, proxy.EnvVars...) {
		address := os.Getenv(name)
		if at := strings.LastIndex(address, "@"); at >= 0 {
			_, login, _ := strings.Cut(address[:at], "://")
			if _, password, found := strings.Cut(cmp.Or(login, address[:at]), ":"); found && password != "" {
				passwords = append(passwords, ":"+password+"@")
			}
		}
	}
	return passwords
}
