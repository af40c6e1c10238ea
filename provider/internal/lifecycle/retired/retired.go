// Package retired clears a cluster of what deleted resources had in it. A delete must succeed while the cluster is
// stopped, so the resource's ID then waits in the cluster's record until the cluster runs.
package retired

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Kind is a type of resource that keeps something in a cluster. The package loops lists all kinds.
type Kind struct {
	// Key names the kind in the record, and so must never change.
	Key string
	// Noun names one resource in messages.
	Noun string
	// Remove takes one resource's parts out of Kubernetes and off the running nodes. It may be repeated.
	Remove func(ctx context.Context, c *observe.Cluster, id string) error
}

// Delete removes the parts of a resource that can be reached now, and records the resource if some can't.
func (k Kind) Delete(ctx context.Context, h *operation.Handle, id string) error {
	if err := h.Examine(ctx); err != nil {
		return err
	}
	if h.Cluster.Presence != observe.Present {
		return nil
	}
	if h.Cluster.API != nil {
		if err := k.Remove(ctx, h.Cluster, id); err != nil {
			return err
		}
	}
	if reachable(h.Cluster) {
		return k.Sweep(ctx, h)
	}
	return h.Store.Update(func(r *home.Record) { r.SetRetired(k.Key, set.Union(r.Retired[k.Key], []string{id})) })
}

// Reinstate takes a resource off the list of deleted ones, since it may have left this cluster and come back. Call it
// before the resource is applied. It also calls Sweep, because no Cluster resource may exist to do so.
func (k Kind) Reinstate(ctx context.Context, h *operation.Handle, id string) error {
	if err := k.forget(h, id); err != nil {
		return err
	}
	return k.Sweep(ctx, h)
}

// Due reports whether Sweep has work that it can do now.
func (k Kind) Due(c *observe.Cluster) bool { return len(c.Record.Retired[k.Key]) > 0 && reachable(c) }

// Sweep removes the parts of the recorded resources. When a removal fails, Sweep only warns, since the rest of the
// program may hold the fix. The next sweep tries again.
func (k Kind) Sweep(ctx context.Context, h *operation.Handle) error {
	if !k.Due(h.Cluster) {
		return nil
	}
	for _, id := range h.Cluster.Record.Retired[k.Key] {
		err := k.Remove(ctx, h.Cluster, id)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			warning := fmt.Sprintf("A deleted %s stays in the cluster until the next `pulumi up`: %v", k.Noun, err)
			h.Cluster.Log.Warning(warning)
			continue
		}
		if err := k.forget(h, id); err != nil {
			return err
		}
	}
	return nil
}

// forget takes a resource's ID out of the cluster's record.
func (k Kind) forget(h *operation.Handle, id string) error {
	if !slices.Contains(h.Cluster.Record.Retired[k.Key], id) {
		return nil
	}
	return h.Store.Update(func(r *home.Record) { r.SetRetired(k.Key, set.Without(r.Retired[k.Key], id)) })
}

// reachable reports whether the API server answers and every node runs.
func reachable(c *observe.Cluster) bool { return c.API != nil && c.MachineProblem(c.Nodes...) == "" }
