package replace

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/kubectl"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/nodefiles"
)

// Delete removes a cluster, or whatever is left of it, with what interrupted creates of the same resource have left.
func Delete(ctx context.Context, h *operation.Handle) error {
	if err := withSuccessor(ctx, h, Delete); err != nil {
		return err
	}
	var links []step.Step
	owner, self := home.Digest(h.Owner), home.Link{Home: h.Cluster.Site.Home.Dir, Name: h.Cluster.Name}
	for _, folder := range set.Union(h.Cluster.Record.OrphanHomes, []string{self.Home}) {
		for _, orphan := range (home.Home{Dir: folder}).Handovers() {
			// A predecessor that Pulumi deleted first has no delete left to remove its handover.
			if !orphan.Aside && orphan.ID != h.Cluster.Record.ID && orphan.Successor != nil && *orphan.Successor == self && orphan.Owner == owner {
				links = append(links, step.Local(orphan.Remove))
			}
			if orphan.OrphanOf != owner || orphan.ID == h.Cluster.Record.ID {
				continue
			}
			if err := h.WithCluster(ctx, folder, observe.Ref{Name: orphan.Name, ID: orphan.ID}, func(kept *operation.Handle) error {
				return step.If(!heldElsewhere(kept.Cluster, owner), step.On(kept, erase))(ctx)
			}); err != nil {
				return err
			}
		}
	}
	return step.Run(ctx, step.On(h, erase), step.All(links...))
}

// erase removes the machines first and the profile last, so that a rerun still knows what to do.
func erase(ctx context.Context, h *operation.Handle) error {
	snapshot.RemoveTempFile(h.Cluster)
	if volumes := h.Cluster.Machines.Volumes(); volumes != nil && h.Cluster.Handover != nil && h.Cluster.Handover.Aside {
		if err := volumes.Aside(h.Cluster.Handover.Tag()).Discard(ctx); err != nil {
			return err
		}
	}
	forget := step.Local(func() error { return forgetHandover(h) })
	// A context that works without our profile is that of a namesake in another home, and so is any volume.
	namesake := h.Cluster.Presence == observe.Absent && h.Cluster.Site.Kubeconfig.HasCertificate(h.Cluster.Name)
	return step.Run(ctx,
		step.If(!h.Cluster.GaveUpName() && !namesake,
			step.On(h.Cluster, nodefiles.Withdraw),
			h.Cluster.Machines.Erase,
			step.Local(func() error {
				h.Cluster.Log.Progress("Removing the profile and the context")
				return kubectl.Remove(h.Cluster)
			}),
			// A handover that outlived the profile would take the next one of that name for its own.
			forget,
			step.Local(h.Cluster.Remove),
		),
		forget,
	)
}
