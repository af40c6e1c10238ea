package cluster

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
)

// Delete removes a cluster, or whatever is left of it, and checks that nothing remains. It fails
// with ErrForeign, having touched nothing, when the name has gone to another cluster.
func (m *Manager) Delete(ctx context.Context, ref Ref, request Request) error {
	if ref.ID == "" {
		return fmt.Errorf("without a clusterId there is no telling whose cluster %q is", ref.Name)
	}
	_, err := m.operate(ctx, "delete", ref, request, func(c *Cluster) error { return c.eraseAll(ctx, request.Owner) })
	return err
}

// eraseAll also removes what interrupted creates of the same resource have left.
func (c *Cluster) eraseAll(ctx context.Context, owner string) error {
	if err := c.withSuccessor(ctx, func(successor *Cluster) error { return successor.eraseAll(ctx, owner) }); err != nil {
		return err
	}
	var links []step
	for _, folder := range union(c.Record.OrphanHomes, []string{c.manager.Home.Dir}) {
		for _, orphan := range c.manager.at(folder).Home.Handovers() {
			// A predecessor that Pulumi deleted first has no delete left to remove its handover.
			if !orphan.Aside && orphan.ID != c.Record.ID && orphan.Successor != nil && *orphan.Successor == (home.Link{Home: c.manager.Home.Dir, Name: c.Name}) &&
				orphan.Owner == home.Digest(owner) {
				links = append(links, local(orphan.Remove))
			}
			if orphan.OrphanOf != home.Digest(owner) || orphan.ID == c.Record.ID {
				continue
			}
			if err := c.with(ctx, folder, Ref{Name: orphan.Name, ID: orphan.ID}, func(kept *Cluster) error {
				return when(!kept.heldElsewhere(orphan.OrphanOf), kept.erase)(ctx)
			}); err != nil {
				return err
			}
		}
	}
	return inOrder(ctx, c.erase, when(true, links...))
}

// erase removes the machines first and the profile last, so that a rerun still knows what to do.
func (c *Cluster) erase(ctx context.Context) error {
	c.dropDraft()
	if c.handover != nil && c.handover.Aside && c.machines.Volumes() != nil {
		if err := c.machines.Volumes().EraseAside(ctx, c.handover.Tag()); err != nil {
			return err
		}
	}
	// A context that works without our profile is that of a namesake in another home, and so is any volume.
	namesake := c.Presence == Absent && c.manager.kubeconfig.HasCertificate(c.Name)
	return inOrder(ctx,
		when(!c.away() && !namesake,
			c.unconfigureHost,
			c.machines.Erase,
			local(func() error { c.log.Progress("Removing the profile and the context"); return c.removeContext() }),
			// A handover that outlived the profile would take the next one of that name for its own.
			local(c.forgetHandover),
			local(c.Remove),
		),
		local(c.forgetHandover),
	)
}

func (c *Cluster) forgetHandover() error {
	if c.handover == nil {
		return nil
	}
	if err := c.handover.Remove(); err != nil {
		return err
	}
	c.handover = nil
	return nil
}
