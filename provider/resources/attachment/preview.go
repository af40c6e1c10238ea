package attachment

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// PreviewCheck is a check of a resource's cluster in two forms, since a preview may come before the cluster exists.
type PreviewCheck struct {
	// Planned checks the inputs of a cluster that this run would create.
	Planned func(inputs *options.Parsed) error
	// Existing checks a cluster that exists, as Observer has found it.
	Existing func(cluster *observe.Cluster) error
	Observer Observer
}

// CheckInPreview runs the form of the check that fits the cluster. If nothing is known of the cluster yet, it
// returns nil, and any refusal is left to the real run.
func (d Destination) CheckInPreview(ctx context.Context, check PreviewCheck) error {
	call := protocol.CallOf(ctx)

	if d.Ref.Name != "" {
		if inputs := d.Run.PlannedCluster(d.Ref.Name); inputs != nil {
			return check.Planned(inputs)
		}
	}

	onlyHasUnknownID := d.Ref.Name == "" && call.Unknown("clusterId") && !call.Unknown("clusterName")
	if onlyHasUnknownID {
		return d.checkAnyPlanned(check)
	}
	if IsUnknown(call) {
		return nil
	}

	cluster, err := check.Observer(ctx, d.Ref)
	exists := err == nil && cluster.Presence == observe.Present
	if !exists {
		return nil
	}
	return check.Existing(cluster)
}

// checkAnyPlanned checks a cluster that may be any of those that this run would create. It fails only if the check
// fails for all of them.
func (d Destination) checkAnyPlanned(check PreviewCheck) error {
	var refusal error
	for _, inputs := range d.Run.PlannedClusters() {
		refusal = check.Planned(inputs)
		if refusal == nil {
			return nil
		}
	}
	return refusal
}
