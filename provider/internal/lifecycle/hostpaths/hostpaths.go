// Package hostpaths finds the paths on the nodes to which a cluster's pods write. The machines need those to keep
// that data through a stop, a new container or a snapshot.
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

// Check fails when pods write to a path that the transfer would lose. It passes a cluster that can't be asked.
func Check(ctx context.Context, c *observe.Cluster, transfer machines.Transfer) error {
	if c.API == nil {
		return nil
	}
	_, err := pathsInUse(ctx, c, transfer)
	return err
}

// pathsInUse returns the nodes' paths that the cluster writes to. It fails on one that the transfer would lose.
func pathsInUse(ctx context.Context, c *observe.Cluster, transfer machines.Transfer) ([]string, error) {
	uses, err := c.API.HostPaths(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking where pods keep their data: %w", err)
	}

	var paths []string
	for _, use := range uses {
		if transfer.Loses(use) && !c.SharedWithHost(use.Path) {
			return nil, fmt.Errorf("%s writes to the node's %s, which can't be kept. "+
				"Give it a folder of its own, such as one under /data, or mount it read-only", use.User, use.Path)
		}
		paths = append(paths, use.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Note writes the paths into the cluster's record, where the machines read what to keep. If the cluster does not
// answer, the machines go by the paths that were last recorded, or ask their container runtime.
func Note(ctx context.Context, h *operation.Handle, transfer machines.Transfer) error {
	if h.Cluster.API == nil || !h.Cluster.HasContainerNodes() {
		return nil
	}

	paths, err := pathsInUse(ctx, h.Cluster, transfer)
	if err != nil && transfer == machines.InStop {
		// A cluster that does not answer must still be able to stop.
		h.Cluster.Log.Notef("%v", err)
		return nil
	}
	if err != nil {
		return err
	}

	if slices.Equal(paths, h.Cluster.Record.HostPaths) {
		return nil
	}
	return h.Store.Update(func(r *home.Record) { r.HostPaths = paths })
}
