package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// hostPaths returns the paths of the nodes that the cluster writes to, and fails on one that the passage would lose.
func (c *Cluster) hostPaths(ctx context.Context, passage machines.Passage) (paths []string, err error) {
	used, err := c.api.HostPaths(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking where pods keep their data: %w", err)
	}
	for _, one := range used {
		if passage.Loses(one) && !sharedWithHost(c.MountInUse(), one.Path) {
			return nil, fmt.Errorf("%s writes to the node's %s, which can't be kept. Give it a folder of its own, such as one under /data, or mount it read-only", one.User, one.Path)
		}
		paths = append(paths, one.Path)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), nil
}

func (c *Cluster) checkHostPaths(ctx context.Context, passage machines.Passage) (err error) {
	if c.api != nil {
		_, err = c.hostPaths(ctx, passage)
	}
	return err
}

// CheckSnapshotData refuses a cluster with data that a snapshot would leave out.
func (c *Cluster) CheckSnapshotData(ctx context.Context) error {
	return c.checkHostPaths(ctx, machines.InSnapshot)
}

// noteHostPaths tells the machines what to carry. Where the cluster does not answer, they go by the last answer or by their runtime.
func (c *Cluster) noteHostPaths(ctx context.Context, passage machines.Passage) error {
	if c.api == nil || c.machines.Volumes() == nil {
		return nil
	}
	paths, err := c.hostPaths(ctx, passage)
	switch {
	case err != nil && passage == machines.InStop:
		c.log.Notef("%v", err)
		return nil
	case err != nil || slices.Equal(paths, c.Record.HostPaths):
		return err
	}
	c.Record.HostPaths = paths
	return c.saveRecord()
}

func (c *Cluster) guardHostPaths(ctx context.Context) error {
	if c.machines.Volumes() == nil {
		return nil
	}
	for _, machine := range c.machineNames(c.nodesIn(job.Running)) {
		if err := c.machines.Volumes().GuardHostPaths(ctx, machine); err != nil {
			return err
		}
	}
	return nil
}
