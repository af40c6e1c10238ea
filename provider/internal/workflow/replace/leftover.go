package replace

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// clearLeftover frees the name that a leftover has. It erases a leftover that has no data. One that was built may have
// been used since, so it is only set aside, as an orphan.
func clearLeftover(ctx context.Context, h *operation.Handle) error {
	if !h.Cluster.HasData() {
		h.Cluster.Log.Status("Removing what an interrupted create left")
		return erase(ctx, h)
	}
	if !h.Cluster.HasContainerNodes() {
		return fmt.Errorf("an interrupted create left the cluster %q, which has other inputs. "+
			"Declare those again, or remove it with `minikube delete -p %[1]s`", h.Cluster.Name)
	}

	if err := boot.Stop(ctx, h); err != nil {
		return err
	}
	owner := h.Cluster.Record.Owner
	if err := h.Cluster.Site.Hold(h.Cluster.Profile, owner); err != nil {
		return err
	}
	err := editHandover(h, func(handover *home.Handover) {
		handover.Aside = true
		handover.OrphanOf = owner
	})
	if err != nil {
		return err
	}

	h.Cluster.Log.Warning("An interrupted create left a cluster that no longer fits the inputs. " +
		"Until this resource is deleted or replaced, it is kept " + whereKept(h.Cluster.Handover))
	return setAside(ctx, h)
}
