package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

type updateResponse = infer.UpdateResponse[State]

// reconnectComment starts the comment that withReconnectComment adds to a kubeconfig.
const reconnectComment = "# reconnected at "

// Update changes or repairs the cluster in place.
func (r *Cluster) Update(ctx context.Context, req infer.UpdateRequest[Args, State]) (updateResponse, error) {
	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return updateResponse{}, err
	}
	call := protocol.CallOf(ctx)
	inputs, upgradedOutside := parseInputs(site.Library, call, req.State)
	values := inputs.Next.Values

	prior := req.State
	if !upgradedOutside {
		prior.UpgradedFrom = nil
	}
	if !prior.keepsImportedFiles(call) {
		prior.ImportedFiles = nil
	}
	ref := prior.ref(req.ID)
	reconnects := r.notes.Of(call.URN).foundDown && values.Running()

	if req.DryRun {
		if values.NodeCount() > 1 {
			r.config.Run().NoteGrowth(req.ID)
		}
		r.config.Run().NoteMounts(req.ID, values)
		return updateResponse{}, previewUpdate(ctx, site, ref, prior, inputs, reconnects)
	}
	if err := inputs.Next.Err(); err != nil {
		return updateResponse{}, err
	}

	c, failure := workflow.Update(ctx, site, ref, inputs, protocol.OperationRequest(ctx))
	if protocol.FailedBeforeChanges(failure) {
		return updateResponse{}, explainForeign(ctx, failure)
	}
	state, err := stateAfterOperation(ctx, c, prior, values, failure)
	if err != nil {
		return updateResponse{Output: state}, err
	}

	if reconnects {
		state.Kubeconfig = withReconnectComment(state.Kubeconfig)
	}
	return updateResponse{Output: state}, nil
}

// withReconnectComment returns the kubeconfig with a comment that has the present time. If the cluster was down during
// a refresh, the Kubernetes provider takes it for unreachable, and tries again only when its configuration changes.
func withReconnectComment(kubeconfig string) string {
	withoutComment, _, _ := strings.Cut(kubeconfig, reconnectComment)
	return withoutComment + reconnectComment + time.Now().UTC().Format(time.RFC3339) + "\n"
}

// previewUpdate sets the outputs of a previewed update. It keeps the kubeconfig known where it can, because the preview
// would otherwise show every workload as changed.
func previewUpdate(
	ctx context.Context, site *observe.Site, ref observe.Ref, prior State, inputs loops.Inputs, reconnects bool,
) error {
	c, err := site.Observe(ctx, ref)
	if err != nil {
		return explainForeign(ctx, err)
	}
	if !c.HasData() {
		return c.RequirePresent()
	}
	spec := loops.Resolve(c, inputs)
	plan, err := workflow.Preview(ctx, spec, c)
	if err != nil {
		return err
	}

	runningIsUnknown := spec.IsUnknown(options.Running)
	mayRun := spec.Running || runningIsUnknown
	state, err := stateOf(c, prior)
	if err != nil {
		return err
	}
	if !mayRun && !inputs.Next.Values.Running() {
		if err := state.lockKubeconfig(); err != nil {
			return err
		}
	}
	state.setLocation(ctx, c)

	unknown := outputsChangedBy(plan, c)

	// With a kubeconfig on which nothing answers yet, the Kubernetes provider's preview would wait for long, and then
	// fail on a Chart.
	apiIsDown := c.Access != nil && c.API == nil
	if reconnects || runningIsUnknown || (mayRun && apiIsDown) {
		unknown = append(unknown, "kubeconfig")
	}
	return protocol.CallOf(ctx).PreviewAs(state, unknown...)
}

// outputsChangedBy returns the outputs that the plan may change.
func outputsChangedBy(plan reconcile.Plan, c *observe.Cluster) []string {
	var outputs []string
	if plan.Due() {
		outputs = append(outputs, "nodeList", "status")
	}
	if plan.Edits()[options.KubernetesVersion] == reconcile.Restart {
		outputs = append(outputs, "serverVersion")
	}
	if !keepsAccess(plan, c) {
		outputs = append(outputs, accessOutputs...)
	}
	return outputs
}

// keepsAccess reports whether the plan leaves the cluster's address and credentials as they are.
func keepsAccess(plan reconcile.Plan, c *observe.Cluster) bool {
	if c.Access == nil {
		return !c.HasKubernetes()
	}
	if c.Handover != nil {
		return false
	}
	if _, renamed := plan.Edits()[options.ApiserverName]; renamed && c.Access.Forwarded {
		return false
	}
	if !c.Access.Movable {
		return true
	}

	// The address can change with each start of the first node.
	changeMayRestart := slices.ContainsFunc(plan, func(change reconcile.Change) bool { return change.MayRestart })
	mayRestart := plan.Needs() == reconcile.Restart || c.Record.Unfinished || changeMayRestart
	return c.FirstNodeRuns() && !mayRestart
}
