package minikube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// operation is one change of one cluster, made under that cluster's lock.
type operation struct {
	*Engine
	Request
	// c is the cluster as last seen.
	c *Cluster

	began  time.Time
	log    *operationLog
	redact func(string) string
	// touched is set once the operation has changed anything.
	touched bool
	// reapply is set when an earlier update may have saved kubeadm's settings and not applied them.
	reapply bool
	// started is set once it has started the cluster's nodes, those of pools too.
	started bool
	// standIn is set once rules of ours serve the API's Service on the first node.
	standIn bool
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

// operate runs work under the cluster's lock, with op.c located.
func (e *Engine) operate(ctx context.Context, verb string, ref Ref, request Request, work func(*operation) error) (*Cluster, error) {
	if err := checkName(ref.Name); err != nil {
		return nil, err
	}
	op := &operation{Engine: e, Request: request, began: time.Now(), redact: Redactor(request.Secrets)}
	op.log = &operationLog{folder: filepath.Join(e.Home, "logs", "pulumi"), label: ref.Name + "-" + verb, redact: op.redact}
	release, err := acquireLock(ctx, ref.Name, func() { request.Report.Status("Waiting for another operation on this cluster") })
	if err == nil {
		defer release()
		op.c, err = e.locate(ctx, ref)
	}
	if err == nil {
		op.log.hide(slices.Concat(request.Secrets, possibleSecrets(op.c.profile)))
		err = work(op)
	}
	if err == nil {
		op.log.close()
		return op.c, nil
	}

	message := err.Error()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		message = fmt.Sprintf("the %s timed out; raise the resource's customTimeouts", verb)
	case ctx.Err() != nil:
		message = fmt.Sprintf("the %s was cancelled", verb)
	case op.touched:
		message = op.engineTrouble(ctx) + message
	}
	if op.touched {
		op.note("failed: %v", err)
	}
	message = op.redact(message)
	if path := op.log.close(); path != "" {
		message += "\nLog: " + path
	}
	return op.c, &Error{Touched: op.touched, message: message, cause: err}
}

// engineTrouble returns a line about a container engine or a node that went down, or "". minikube's own errors
// then speak only of SSH or of Kubernetes.
func (op *operation) engineTrouble(ctx context.Context) string {
	if !op.c.inContainers() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	containers, err := op.c.engine.containersOf(ctx, op.c.Name)
	if err != nil {
		return op.c.engine.program + " does not answer; start it and try again.\n"
	}
	for machine, state := range op.c.machines {
		if now := containers[machine]; state == machineRunning && now != nil && !now.State.Running {
			return "The container of the node " + machine + " has stopped.\n"
		}
	}
	return ""
}

func checkName(name string) error {
	if err := options.CheckName(name); err != nil {
		return fmt.Errorf("the cluster name %q %w", name, err)
	}
	return nil
}

// note writes a line of ours, with the seconds since the operation began, to its log.
func (op *operation) note(format string, args ...any) {
	op.log.write(fmt.Sprintf("pulumi +%.2fs %s", time.Since(op.began).Seconds(), fmt.Sprintf(format, args...)))
}

func (op *operation) status(message string) {
	op.note("%s", message)
	op.Report.Status(op.redact(message))
}

func (op *operation) warning(message string) {
	op.note("warning: %s", message)
	op.Report.Warning(op.redact(message))
}

func (op *operation) waitTimeout() time.Duration {
	if op.Values == nil { // a pool waits as long as its cluster does
		for _, arg := range op.c.record.StartArgs {
			if limit, found := strings.CutPrefix(arg, "--wait-timeout="); found {
				return options.Value{limit}.Duration()
			}
		}
	}
	return op.Library.Effective(op.Values, "waitTimeout").Duration()
}

// reload looks at the cluster again after a step has changed it.
func (op *operation) reload(ctx context.Context) error {
	c, err := op.locate(ctx, op.c.Ref)
	if err != nil {
		return err
	}
	c.booted = op.c.booted
	if c.Presence == Present {
		err = op.examine(ctx, c)
	}
	if err == nil && c.Presence != Present {
		err = fmt.Errorf("the cluster %q disappeared during the operation", c.Name)
	}
	if err == nil {
		op.c = c
	}
	return err
}

// open examines a cluster that must be present, for an operation that changes it.
func (op *operation) open(ctx context.Context) error {
	if op.c.Presence == Present {
		if err := op.examine(ctx, op.c); err != nil {
			return err
		}
	}
	return op.c.RequirePresent(op.Home)
}

// RequirePresent fails unless the cluster is whole.
func (c *Cluster) RequirePresent(home string) error {
	switch c.Presence {
	case Present:
		return nil
	case Absent:
		return fmt.Errorf("there is no cluster %q in %s; `minikube profile list` shows the names", c.Name, home)
	}
	return fmt.Errorf("the cluster %q is not whole: its first node or its profile in %s is missing, or its creation has not finished", c.Name, home)
}

// saveRecord writes the record, adopting a cluster that has none.
func (op *operation) saveRecord() error {
	c := op.c
	if c.record.Format == 0 {
		c.record.ID, c.record.Built, c.record.Tracked = c.ID, true, true
	}
	c.record.Format = recordFormat
	if err := writeJSON(op.profilePath(c.Name, recordFile), c.record); err != nil {
		return err
	}
	op.touched = true
	return nil
}

// saveProfile writes the profile and our copy of it.
func (op *operation) saveProfile() error {
	for _, file := range []string{profileCopyFile, profileFile} {
		if err := writeJSON(op.profilePath(op.c.Name, file), op.c.profile); err != nil {
			return err
		}
	}
	op.c.damaged, op.c.record.Borrowed = false, false
	return op.saveRecord()
}

// borrowProfile runs a job that starts nodes. minikube records every addon as disabled when it
// starts a further node, and a pool's size passes through the profile; loadProfile undoes both.
func (op *operation) borrowProfile(ctx context.Context, run func() error) error {
	if err := op.saveProfile(); err != nil {
		return err
	}
	op.c.record.Borrowed = true
	if err := op.saveRecord(); err != nil {
		return err
	}
	failure := run()
	var err error
	if failure == nil {
		err = op.reload(ctx)
	} else {
		err = op.loadProfile(op.c)
	}
	if err == nil && op.c.profile != nil {
		err = op.saveProfile()
	}
	return cmp.Or(failure, err)
}
