package cluster

import (
	"context"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// lossWarning says what a replacement costs, and what causes it.
func lossWarning(c *observe.Cluster, cause string) string {
	return fmt.Sprintf("%s replaces the cluster %q. Its data will be erased: workloads, volumes and images", cause, c.Name)
}

// forcedWarning is for the preview of a create that has a cluster before it of which no Diff has warned.
func (r *Cluster) forcedWarning(ctx context.Context, site *observe.Site, values options.Values) string {
	urn := protocol.CallOf(ctx).URN
	seen := r.Config.Run().Of(urn)
	if !seen.Diffed {
		switch own := replace.Own(ctx, site, values[options.ClusterName].String(), string(urn)); {
		case own == nil:
			return ""
		case replace.GoesFirst(own, values, false):
			return fmt.Sprintf("This resource already has a cluster %q, which the %s driver can't set aside. "+
				"With deleteBeforeReplace its data is erased first; without, the create fails", own.Name, own.Driver)
		default:
			return fmt.Sprintf("This resource already has a cluster %q. That one is set aside first, and its data is erased if Pulumi then deletes it", own.Name)
		}
	}
	if seen.Replaced || seen.Lineage.Predecessor.ID == "" {
		return ""
	}
	// Diff has just reported any failure of these two.
	if site, err := r.Config.Site(seen.Lineage.Home); err == nil {
		if c, err := site.LocateNodes(ctx, seen.Lineage.Predecessor); err == nil && c.HasData() {
			warning := lossWarning(c, "A resource option or a flag of Pulumi")
			if replace.GoesFirst(c, values, false) {
				warning += fmt.Sprintf(". The %s driver can't set a cluster aside, so without deleteBeforeReplace the create fails", c.Driver)
			}
			return warning
		}
	}
	return ""
}
