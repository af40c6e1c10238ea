package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Delete removes the cluster. If another cluster has taken its name, Delete removes nothing, and succeeds.
func (r *Cluster) Delete(ctx context.Context, req infer.DeleteRequest[State]) (infer.DeleteResponse, error) {
	if req.State.hasNoCluster() {
		return infer.DeleteResponse{}, nil
	}
	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	ref := req.State.ref(req.ID)

	// An error of LocateNodes is left to workflow.Delete, which meets it too, and knows what it means.
	if req.State.Location != Here() {
		if c, err := site.LocateNodes(ctx, ref); err == nil {
			configured, err := r.config.Site("")
			if err != nil {
				return infer.DeleteResponse{}, err
			}
			if req.State.mayRunElsewhere(ctx, c, configured) {
				return infer.DeleteResponse{}, r.forgetIfReplaced(ctx, req, c, configured)
			}
		}
	}

	err = workflow.Delete(ctx, site, ref, protocol.OperationRequest(ctx))
	if errors.Is(err, observe.ErrForeign) && !errors.Is(err, observe.ErrReplaced) {
		protocol.Log(ctx).Warningf("Nothing was removed: %v", err)
	}
	return infer.DeleteResponse{}, protocol.IgnoreForeign(err)
}

// forgetIfReplaced answers the delete of a cluster that another user or machine has, and that can't be removed from
// here. The stack may forget the cluster only if it has a replacement here, or is about to get one.
func (r *Cluster) forgetIfReplaced(
	ctx context.Context, req infer.DeleteRequest[State], c *observe.Cluster, configured *observe.Site,
) error {
	seen := r.notes.Of(protocol.CallOf(ctx).URN)
	replacedInThisRun := seen.created || seen.replaced
	replacedEarlier := configured.Profile(req.ID).Record.Predecessor == req.State.ClusterID

	where := req.State.describeLocation(c)
	if !replacedInThisRun && !replacedEarlier {
		return fmt.Errorf("%s. Destroy it there, or %s", where, howToForget(ctx))
	}
	protocol.Log(ctx).Warning(where + ". This stack no longer tracks it")
	return nil
}
