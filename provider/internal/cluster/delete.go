package cluster

import (
	"context"
	"fmt"
)

// Delete removes a cluster, or whatever is left of it, and checks that nothing remains. It fails
// with ErrForeign, having touched nothing, when the name has gone to another cluster.
func (m *Manager) Delete(ctx context.Context, ref Ref, request Request) error {
	if ref.ID == "" {
		return fmt.Errorf("without a clusterId there is no telling whose cluster %q is", ref.Name)
	}
	_, err := m.operate(ctx, "delete", ref, request, func(c *Cluster) error { return c.erase(ctx) })
	return err
}

// erase removes the machines first and the profile last, so that a rerun still knows what to do.
func (c *Cluster) erase(ctx context.Context) error {
	if err := c.machines.Erase(ctx); err != nil {
		return err
	}
	c.log.Progress("Removing the profile and the context")
	return inOrder(ctx, local(c.removeContext), local(c.Remove))
}
