package health

import (
	"context"
	"errors"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// confirm waits until the cluster is usable. When only Kubernetes objects keep it from that, such as a CoreDNS that
// was scaled to zero, the update fails once and its changes stand. Otherwise every later update would fail in the
// same wait, before the program could fix those objects.
func confirm(ctx context.Context, e *reconcile.Env) error {
	failure := e.Boot.ConfirmCluster(ctx)
	if failure == nil || ctx.Err() != nil {
		return failure
	}
	if !onlyObjectsAreAtFault(ctx, e, failure) {
		return failure
	}

	e.Op.FailureNote = "The change itself is made, and the fault lies in the cluster's objects. " +
		"The next `pulumi up` only warns of it, so that the program's other resources can fix it."
	e.Boot.RemoveShortcuts(ctx)
	if err := e.Op.Store.Update(func(r *home.Record) { r.Unusable = true }); err != nil {
		return errors.Join(failure, err)
	}
	return reconcile.ToleratedError{Err: failure}
}

func onlyObjectsAreAtFault(ctx context.Context, e *reconcile.Env, failure error) bool {
	if e.Boot.Built || !errors.As(failure, &boot.UnusableError{}) {
		return false
	}
	if err := e.Op.Probe(ctx); err != nil {
		return false
	}
	if !e.Op.Cluster.NeedsNoStart(e.Op.Cluster.Nodes) {
		return false
	}
	if errors.Is(failure, boot.ErrDNSOff) {
		return true
	}

	// A change that can be taken back, such as less memory, may itself be why a pod does not come up.
	canUndo, err := e.CanUndo(ctx)
	return err == nil && !canUndo && errors.Is(failure, operation.ErrTimedOut)
}
