package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
)

// Error is the failure of an operation, free of secrets.
type Error struct {
	// Touched is set when the operation had begun to change things.
	Touched bool

	message string
	cause   error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// operate runs work on the located cluster, under its lock and those of the other names.
func (m *Manager) operate(ctx context.Context, verb string, ref Ref, request Request, work func(*Cluster) error, others ...string) (*Cluster, error) {
	// In one order, so that two clusters which swap names don't wait for each other.
	names := union([]string{ref.Name}, without(others, ""))
	for _, name := range names {
		if err := checkName(name); err != nil {
			return nil, err
		}
	}
	var c *Cluster
	log := oplog.New(m.Home.LogFolder(), ref.Name+"-"+verb, slices.Concat(request.Secrets, proxyPasswords()), request.Report)
	var err error
	for i := 0; i < len(names) && err == nil; i++ {
		var release func()
		if release, err = lock(ctx, names[i], log); err == nil {
			defer release()
		}
	}
	if err == nil {
		c, err = m.locate(ctx, ref, log)
	}
	if err == nil {
		log.Hide(oplog.WorthHiding(c.FreeFormEntries()))
		c.locked = names
		err = work(c)
	}
	if err == nil {
		log.Close()
		return c, nil
	}

	message, touched := err.Error(), c != nil && c.touched
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		message = fmt.Sprintf("the %s timed out; raise the resource's customTimeouts", verb)
	case ctx.Err() != nil:
		message = fmt.Sprintf("the %s was cancelled", verb)
	case touched:
		// minikube's own errors then speak only of SSH or of Kubernetes.
		message = c.machines.Outage(ctx) + message
	}
	if c != nil && c.aftermath != "" {
		message += "\n" + c.aftermath
	}
	if touched {
		log.Notef("failed: %v", err)
	}
	message = log.Redact(message)
	if path := log.Close(); path != "" {
		message += "\nLog: " + path
	}
	return c, &Error{Touched: touched, message: message, cause: err}
}

func lock(ctx context.Context, name string, log *oplog.Log) (release func(), err error) {
	return home.Lock(ctx, name, func() { log.Progress(waitingForTurn) })
}

const waitingForTurn = "Waiting for another operation on this cluster"

// Still waits for any operation on the cluster of that name, and keeps the next one off until its release.
// A look would otherwise take a save or a restart for a fault.
func Still(ctx context.Context, name string, report oplog.Reporter) (release func(), err error) {
	if checkName(name) != nil {
		return func() {}, nil //nolint:nilerr // the look refuses it
	}
	return home.Share(ctx, name, func() { report.Status(waitingForTurn) })
}

// with runs work on a further cluster of the operation, under that one's lock too.
func (c *Cluster) with(ctx context.Context, folder string, ref Ref, work func(other *Cluster) error) error {
	if err := checkName(ref.Name); err != nil {
		return err
	}
	if !slices.Contains(c.locked, ref.Name) {
		release, err := lock(ctx, ref.Name, c.log)
		if err != nil {
			return err
		}
		defer release()
		defer func(before []string) { c.locked = before }(c.locked)
		c.locked = union(c.locked, []string{ref.Name})
	}
	other, err := c.manager.at(folder).locate(ctx, ref, c.log)
	if err != nil {
		return err
	}
	other.locked = c.locked
	c.log.Hide(oplog.WorthHiding(other.FreeFormEntries()))
	defer func() { c.touched = c.touched || other.touched }()
	return work(other)
}

// step is one part of an operation.
type step = func(context.Context) error

// inOrder runs the steps until one fails.
func inOrder(ctx context.Context, steps ...step) error {
	for _, next := range steps {
		if err := next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// when makes one step of the steps, which does nothing unless it is needed.
func when(needed bool, steps ...step) step { return provided(func() bool { return needed }, steps...) }

// provided is when, for a condition that earlier steps can change.
func provided(needed func() bool, steps ...step) step {
	return func(ctx context.Context) error {
		if !needed() {
			return nil
		}
		return inOrder(ctx, steps...)
	}
}

// local makes a step of work on local files, which can't be cancelled.
func local(work func() error) step { return func(context.Context) error { return work() } }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func without(all []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return slices.Contains(unwanted, entry) })
}
