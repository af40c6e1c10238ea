// Package operation runs work on a cluster. It gives that work the cluster's locks, a log, and a Handle.
package operation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Request says who asks for an operation.
type Request struct {
	// Owner identifies the resource, and is the same in every run.
	Owner string
	// Secrets are texts to keep out of messages and logs.
	Secrets []string
	Report  oplog.Reporter
	// NodesOnly is set for work that needs nothing of Kubernetes. Such work takes only the lock of the nodes.
	NodesOnly bool
}

// Error is the failure of an operation. Its message is free of secrets.
type Error struct {
	// Touched is set when the operation had begun to change things.
	Touched bool

	message string
	cause   error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// Run locks and locates a cluster, and runs work on it. It also locks the clusters in otherNames. verb names the
// operation in messages. Run returns the last observation of the cluster, even when it fails.
func Run(
	ctx context.Context, site *observe.Site, verb string, ref observe.Ref, request Request, work func(*Handle) error,
	otherNames ...string,
) (*observe.Cluster, error) {
	// Union sorts the names, so that two clusters which swap names don't wait for each other's locks.
	names := set.Union([]string{ref.Name}, set.Without(otherNames, ""))
	for _, name := range names {
		if err := observe.CheckName(name); err != nil {
			return nil, err
		}
	}

	secrets := slices.Concat(request.Secrets, proxyPasswords())
	log := oplog.New(site.Home.LogFolder(), ref.Name+"-"+verb, secrets, request.Report)
	h := newHandle(site, log, request.Owner, request.NodesOnly)
	err := h.runLocked(ctx, ref, names, work)
	site.World.Cache.Invalidate()
	if err == nil {
		log.Close()
		return h.Cluster, nil
	}

	message := h.describeFailure(ctx, verb, err)
	if h.Store.Touched {
		log.Notef("failed: %v", err)
	}
	message = log.Redact(message)
	logPath := log.Close()
	if logPath != "" {
		message += "\nLog: " + logPath
	}
	return h.Cluster, &Error{Touched: h.Store.Touched, message: message, cause: err}
}

// describeFailure returns what the user is told of a failed operation. The text may still hold secrets.
func (h *Handle) describeFailure(ctx context.Context, verb string, err error) string {
	message := err.Error()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		message = fmt.Sprintf("the %s timed out; raise the resource's customTimeouts", verb)
	case ctx.Err() != nil:
		message = fmt.Sprintf("the %s was cancelled", verb)
	case h.Store.Touched:
		// When the engine or a node has gone down, minikube's own errors speak only of SSH or of Kubernetes.
		message = h.Cluster.Machines.Outage(ctx, err) + message
	}
	if h.FailureNote != "" {
		message += "\n" + h.FailureNote
	}
	return message
}

// WithCluster locks and locates a second cluster, and runs work on it as part of the same operation. folder is that
// cluster's minikube home, or "" for the handle's own.
func (h *Handle) WithCluster(
	ctx context.Context, folder string, ref observe.Ref, work func(other *Handle) error,
) error {
	if err := observe.CheckName(ref.Name); err != nil {
		return err
	}
	other := newHandle(h.site.At(folder), h.Cluster.Log, h.Owner, h.nodesOnly)

	// During the work, each handle knows the locks of both, so that neither waits for a lock that the other holds.
	lockedBefore := h.locked
	other.locked = h.locked
	defer func() {
		h.locked = lockedBefore
		if other.Store.Touched {
			h.Store.Touched = true
		}
	}()
	return other.runLocked(ctx, ref, []string{ref.Name}, func(other *Handle) error {
		h.locked = other.locked
		return work(other)
	})
}
