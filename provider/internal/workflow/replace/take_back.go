package replace

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// TakeBack undoes the cluster's handover from any point, and keeps any data that its successor may have. The cluster is
// then present and examined, and may lack its containers.
func TakeBack(ctx context.Context, h *operation.Handle) error {
	return takeBack(ctx, h, false)
}

// takeBack does the work of TakeBack. With successorUnused, nobody can have put data on the successor, so it is erased.
func takeBack(ctx context.Context, h *operation.Handle, successorUnused bool) error {
	handover := h.Cluster.Handover
	ref := h.Cluster.Ref()
	if err := h.Locate(ctx, ref); err != nil {
		return err
	}

	if err := clearSuccessor(ctx, h, successorUnused); err != nil {
		return err
	}
	if handover.Aside {
		if err := bringBack(ctx, h, ref, handover); err != nil {
			return err
		}
	}

	err := h.Store.Update(func(r *home.Record) {
		if !successorUnused {
			r.Unfinished = true
		}
	})
	if err != nil {
		return err
	}
	if err := handover.Remove(); err != nil {
		return err
	}

	if err := h.Locate(ctx, ref); err != nil {
		return err
	}
	return h.ExaminePresent(ctx)
}

// clearSuccessor erases a successor that is unused. Any other is dropped, which keeps its data.
func clearSuccessor(ctx context.Context, h *operation.Handle, unused bool) error {
	if unused {
		return withSuccessor(ctx, h, erase)
	}
	return dropSuccessor(ctx, h)
}

// bringBack undoes setAside from any point: it moves the cluster's folders back to its name, and then its data.
func bringBack(ctx context.Context, h *operation.Handle, ref observe.Ref, handover *home.Handover) error {
	if h.Cluster.GaveUpName() {
		if err := checkNameIsFree(ctx, h); err != nil {
			return err
		}
	}
	if err := handover.MoveBack(); err != nil {
		return err
	}
	if err := h.Locate(ctx, ref); err != nil {
		return err
	}
	return h.Cluster.Machines.Volumes().Aside(handover.Tag()).BringBack(ctx)
}

// checkNameIsFree fails when anything has taken the name of a cluster that is set aside.
func checkNameIsFree(ctx context.Context, h *operation.Handle) error {
	name := observe.Ref{Name: h.Cluster.Name, Driver: h.Cluster.Driver}
	return h.WithCluster(ctx, "", name, func(other *operation.Handle) error {
		if other.Cluster.Presence != observe.Absent {
			return fmt.Errorf("%w: the cluster that was set aside needs its name back, and another %q exists; "+
				"remove that one first", machines.ErrTaken, h.Cluster.Name)
		}
		return other.Cluster.Machines.CheckFree(ctx)
	})
}
