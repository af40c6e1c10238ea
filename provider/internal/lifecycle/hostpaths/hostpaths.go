// Package hostpaths finds where a cluster's pods write to their nodes, so that the machines can carry that.
package hostpaths

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Check fails on a path that the passage would lose, where the cluster can be asked.
func Check(ctx context.Context, c *observe.Cluster, passage machines.Transfer) (err error) {
	if c.API != nil {
		_, err = inUse(ctx, c, passage)
	}
	return err
}

// inUse returns the paths of the nodes that the cluster writes to, and fails on one that the passage would lose.
func inUse(ctx context.Context, c *observe.Cluster, passage machines.Transfer) (paths []string, err error) {
	used, err := c.API.HostPaths(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking where pods keep their data: %w", err)
	}
	for _, one := range used {
		if passage.Loses(one) && !c.SharedWithHost(one.Path) {
			return nil, fmt.Errorf("%s writes to the node's %s, which can't be kept. Give it a folder of its own, such as one under /data, or mount it read-only", one.User, one.Path)
		}
		paths = append(paths, one.Path)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), nil
}

// Note tells the machines what to carry. Where the cluster does not answer, they go by the last answer or by their runtime.
func Note(ctx context.Context, h *operation.Handle, passage machines.Transfer) error {
	if h.Cluster.API == nil || h.Cluster.Machines.Volumes() == nil {
		return nil
	}
	paths, err := inUse(ctx, h.Cluster, passage)
	switch {
	case err != nil && passage == machines.InStop:
		h.Cluster.Log.Notef("%v", err)
		return nil
	case err != nil || slices.Equal(paths, h.Cluster.Record.HostPaths):
		return err
	}
	return h.Store.Update(func(r *home.Record) { r.HostPaths = paths })
}
