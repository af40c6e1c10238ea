package provider

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// lossWarning says what a replacement costs, and what causes it.
func lossWarning(c *cluster.Cluster, cause string) string {
	return fmt.Sprintf("%s replaces the cluster %q. Its data will be erased: workloads, volumes and images", cause, c.Name)
}

// forcedWarning is for the preview of a create that has a cluster before it of which no Diff has warned.
func (r *Cluster) forcedWarning(ctx context.Context, manager *cluster.Manager, values options.Values) string {
	urn := callOf(ctx).urn
	seen := r.config.run.of(urn)
	if seen.held == nil {
		switch own := manager.Own(ctx, values[options.ClusterName].String(), string(urn)); {
		case own == nil:
			return ""
		case own.GoesFirst(values, false):
			return fmt.Sprintf("This resource already has a cluster %q, which the %s driver can't set aside. "+
				"With deleteBeforeReplace its data is erased first; without, the create fails", own.Name, own.Driver)
		default:
			return fmt.Sprintf("This resource already has a cluster %q. That one is set aside first, and its data is erased if Pulumi then deletes it", own.Name)
		}
	}
	if seen.replaced || seen.held.hasNoCluster() {
		return ""
	}
	// Diff has just reported any failure of these two.
	if manager, err := r.config.manager(seen.held.MinikubeHome); err == nil {
		if c, err := manager.LocateNodes(ctx, seen.held.ref(seen.held.ClusterName)); err == nil && c.Whole() {
			warning := lossWarning(c, "A resource option or a flag of Pulumi")
			if c.GoesFirst(values, false) {
				warning += fmt.Sprintf(". The %s driver can't set a cluster aside, so without deleteBeforeReplace the create fails", c.Driver)
			}
			return warning
		}
	}
	return ""
}
