package backup

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// anyNodeCount always passes snapshot.CheckCluster's limit of one node, which does not apply to claims.
const anyNodeCount = 1

// CheckClaimsInPreview refuses a cluster whose claims can't be saved or restored, and any of the named claims that
// can't. A missing claim is only a warning, because the same run may create it.
func CheckClaimsInPreview(ctx context.Context, destination attachment.Destination, names []string) error {
	return destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			driver := destination.Site.Library.Known(inputs, options.Driver).String()
			hasKubernetes := !inputs.Values[options.NoKubernetes].Bool()
			return snapshot.CheckCluster(driver, anyNodeCount, hasKubernetes)
		},
		Existing: func(cluster *observe.Cluster) error {
			warnOfMissingClaims(ctx, cluster, names)
			if err := snapshot.CheckCluster(cluster.Driver, anyNodeCount, cluster.HasKubernetes()); err != nil {
				return err
			}
			_, err := LocateClaimsInPreview(ctx, destination.Run, cluster, names)
			return err
		},
		Observer: destination.Site.SharedObserve,
	})
}

func warnOfMissingClaims(ctx context.Context, cluster *observe.Cluster, names []string) {
	if len(names) == 0 || cluster.API == nil {
		return
	}
	if err := claims.CheckExist(ctx, cluster.API, names); err != nil {
		protocol.Log(ctx).Warning(err.Error())
	}
}

// LocateClaimsInPreview finds where the named claims keep their data. It returns none if the cluster does not run, or
// if this run changes the cluster's mounts, and so perhaps the claims' folders.
func LocateClaimsInPreview(
	ctx context.Context, run *instance.Run, cluster *observe.Cluster, names []string,
) ([]claims.Claim, error) {
	if len(names) == 0 || cluster.API == nil {
		return nil, nil
	}
	if mounts, planned := run.PlannedMounts(cluster.Name); planned && !slices.Equal(mounts, cluster.HostMounts()) {
		return nil, nil
	}
	return claims.Preview(ctx, cluster, names)
}
