package nodepool

import (
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// liveInputs are compared with the running cluster, which can differ from them although the program has not changed
// them. A stopped cluster gets them at its next start, and on a running one such a difference is drift.
var liveInputs = []string{"nodeCount", "labels", "taints"}

// Diff compares the inputs with the pool's real nodes, so that a plain `pulumi up` repairs the pool.
func (r *NodePool) Diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	call := protocol.CallOf(ctx)
	changes := protocol.ChangeSet{}
	req.Inputs.ReplaceIfMoved(call, req.State.Attachment, changes)
	if changes.Replaces() {
		return changes.Response(), nil
	}

	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	c, err := req.State.Find(ctx, site.Observe)
	if err != nil {
		return p.DiffResponse{}, err
	}
	if c == nil {
		changes.AddDrift("clusterId", protocol.Replace)
		return changes.Response(), nil
	}

	pool := req.Inputs.pool(call)
	pool.FormerName = req.State.Name
	plan, err := planChanges(ctx, c, pool)
	if err != nil {
		return p.DiffResponse{}, err
	}
	for input, need := range plan.Edits() {
		if call.Changed(input) || !slices.Contains(liveInputs, input) {
			changes.AddInput(call, input, protocol.ReplaceIf(need == reconcile.Replace))
		}
	}

	log := protocol.Log(ctx)
	switch {
	case changes.Replaces():
		log.Warning("The new size replaces the pool's nodes, and the data of volumes on them will be erased")
	case len(changes) > 0:
		// The update for the changed inputs also repairs any drift.
	case plan.Drift() != "":
		log.Info("The pool needs an update: " + plan.Drift())
		changes.AddDrift("nodeList", protocol.InPlace)
	case !slices.Equal(cluster.NodeList(c, pool.Name), req.State.NodeList):
		changes.AddDrift("nodeList", protocol.InPlace)
	}

	// A replacement for a new size has the same name on the same cluster, so the old pool must go first.
	resp := changes.Response()
	resp.DeleteBeforeReplace = true
	return resp, nil
}
