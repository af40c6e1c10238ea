package hardware

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// sizeOf returns the limits that a node's container is to have.
func sizeOf(c *observe.Cluster, n config.Node) job.Size {
	size := job.Size{CPUs: c.CPUs, Memory: c.Memory}
	limitsCPUs := c.Record.LimitsCPUs
	if pool := c.Record.Pools[c.PoolOf(n)]; pool != nil {
		size = job.Size{CPUs: pool.CPUs, Memory: pool.Memory}
		limitsCPUs = pool.LimitsCPUs
	}
	if !limitsCPUs && c.Machines.Traits().IgnoresCPUs {
		size.CPUs = 0
	}
	return size
}

// resizeInPlace gives the nodes' containers their size. It returns the nodes that need a new container for that.
func resizeInPlace(ctx context.Context, c *observe.Cluster, nodes []config.Node) ([]config.Node, error) {
	var needNew []config.Node
	for _, n := range nodes {
		if c.StateOf(n) == job.Missing || c.StateOf(n) == job.Removed {
			continue
		}
		machine := c.Machine(n)
		c.Log.Status("Resizing the node " + machine)
		if err := c.Machines.Volumes().Limit(ctx, machine, sizeOf(c, n)); err != nil {
			c.Log.Notef("the node %s needs a new container: %v", machine, err)
			needNew = append(needNew, n)
		}
	}
	// A resize that failed because the run was cancelled is no reason for a new container.
	return needNew, context.Cause(ctx)
}

// recreateContainers makes new containers for the nodes, which minikube has yet to start. inputs are the Cluster
// resource's, or nil in a run that does not know them.
func recreateContainers(ctx context.Context, h *operation.Handle, nodes []config.Node, inputs options.Values) error {
	if len(nodes) == 0 {
		return nil
	}
	if err := checkLostNetwork(ctx, h.Cluster, inputs); err != nil {
		return err
	}
	if err := ipam.CheckAddresses(ctx, h.Cluster, nodes); err != nil {
		return err
	}

	for _, n := range nodes {
		if err := hostpaths.Note(ctx, h, machines.InStop); err != nil {
			return err
		}
		if err := h.Cluster.Machines.Volumes().Recreate(ctx, n, sizeOf(h.Cluster, n)); err != nil {
			return err
		}
		if err := h.Reload(ctx); err != nil {
			return err
		}
	}
	return nil
}

// withoutContainer returns those of the nodes whose container was removed, while their volume is still there.
func withoutContainer(c *observe.Cluster, nodes []config.Node) []config.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n config.Node) bool { return c.StateOf(n) != job.Removed })
}

// lacksContainers reports whether one of the nodes has no container, or any node has a new one that never started.
func lacksContainers(c *observe.Cluster, nodes []config.Node) bool {
	return len(withoutContainer(c, nodes)) > 0 || len(c.Record.Unstarted) > 0
}

// dropSpares removes the old containers of the nodes that have got new ones.
func dropSpares(ctx context.Context, h *operation.Handle) error {
	volumes := h.Cluster.Machines.Volumes()
	if !volumes.Unsettled() {
		return nil
	}
	if err := volumes.KeepRecreated(ctx); err != nil {
		return err
	}
	return h.Reload(ctx)
}

// restoreSpares gives the nodes their old containers back, in place of the new ones.
func restoreSpares(ctx context.Context, h *operation.Handle) error {
	volumes := h.Cluster.Machines.Volumes()
	if !volumes.Unsettled() {
		return nil
	}
	if err := volumes.RestoreSpares(ctx); err != nil {
		return err
	}
	return h.Reload(ctx)
}

// checkLostNetwork fails when the cluster's network was removed along with its containers, and its declared range is
// no longer free.
func checkLostNetwork(ctx context.Context, c *observe.Cluster, inputs options.Values) error {
	subnet := ipam.SubnetOf(c, inputs)
	if !subnet.IsValid() {
		return nil
	}
	exists, err := subnet.NetworkExists(ctx, c)
	if err != nil || exists {
		return err
	}
	return subnet.Check(ctx, c)
}

// checkLostControlPlanes fails for an HA cluster that has lost a control plane's manifests with its container.
// minikube writes the manifests again only for a cluster with a single control plane.
func checkLostControlPlanes(ctx context.Context, c *observe.Cluster) error {
	for _, n := range c.NodesIn(job.Removed) {
		if !n.ControlPlane || !c.IsHA() {
			continue
		}
		volumeHasManifests, err := c.Machines.Volumes().Packed(ctx, c.Machine(n))
		if volumeHasManifests {
			continue
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("the container of the control plane node %s is gone, and with ha it can't be made again. "+
			"Its data is in the volume %[1]s; save what you need, and use `pulumi up --replace`", c.Machine(n))
	}
	return nil
}
