// Package cluster is the Cluster resource, and the functions that tell of clusters.
package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Cluster is the minikube:index:Cluster resource.
type Cluster struct {
	Config *instance.Config
}

var (
	_ infer.Annotated                                 = (*Cluster)(nil)
	_ infer.CustomResource[ClusterArgs, ClusterState] = (*Cluster)(nil)
	_ infer.CustomDiff[ClusterArgs, ClusterState]     = (*Cluster)(nil)
	_ infer.CustomRead[ClusterArgs, ClusterState]     = (*Cluster)(nil)
	_ infer.CustomUpdate[ClusterArgs, ClusterState]   = (*Cluster)(nil)
	_ infer.CustomDelete[ClusterState]                = (*Cluster)(nil)
)

var (
	//go:embed cluster.md
	clusterDoc string
	//go:embed example.md
	clusterExample string
)

// Annotate describes the resource.
func (r *Cluster) Annotate(a infer.Annotator) { a.Describe(&r, clusterDoc+"\n"+clusterExample) }

// accessOutputs let a client connect, and liveOutputs follow the cluster's condition.
var (
	accessOutputs = []string{"host", "ip", "kubeconfig", "clientCertificate", "clientKey", "clusterCaCertificate"}
	liveOutputs   = []string{"nodeList", "serverVersion", "status"}
)

// Create makes the cluster.
func (r *Cluster) Create(ctx context.Context, req infer.CreateRequest[ClusterArgs]) (resp infer.CreateResponse[ClusterState], err error) {
	site, err := r.Config.Site("")
	if err != nil {
		return resp, err
	}
	call := protocol.CallOf(ctx)
	lineage := r.Config.Run().Of(call.URN).Lineage
	parsed := site.Library.Parse(protocol.PlainMap(call.Inputs))
	values, name := parsed.Values, parsed.Values[options.ClusterName].String()
	if parsed.SnapshotMissing {
		protocol.Log(ctx).Info("Nothing is at fromSnapshot, so the cluster starts empty")
	} else if values[options.FromSnapshot] != nil {
		protocol.Log(ctx).Info("The cluster starts with the data of fromSnapshot")
	}
	if needs := site.Library.DockerNeededBy(values); len(needs) > 0 && values[options.FromSnapshot] == nil && !site.Library.Gives(values, options.ContainerRuntime) {
		protocol.Log(ctx).Info("The cluster gets the docker runtime, for its " + strings.Join(needs, ", "))
	}
	if req.DryRun {
		parsed, err := workflow.PreviewCreate(ctx, site, lineage, parsed)
		if err != nil {
			return resp, err
		}
		protocol.WarnOf(ctx, parsed.Warnings)
		r.Config.Run().NoteHome(observe.Ref{Name: name}, site.Home.Dir, parsed)
		r.Config.Run().NoteMounts(name, parsed.Values)
		if warning := r.forcedWarning(ctx, site, values); warning != "" {
			protocol.Log(ctx).Warning(warning)
		}
		unknown := slices.Concat(accessOutputs, liveOutputs, []string{"clusterId", "driverInUse", "engineId", "location"})
		if name == "" {
			unknown = append(unknown, options.ClusterName)
		}
		return resp, call.PreviewAs(ClusterState{ClusterName: name, MinikubeHome: site.Home.Dir}, unknown...)
	}
	if err := parsed.Err(); err != nil {
		return resp, err
	}
	if version := r.defaultVersion(site.Library, parsed); version != nil {
		values[options.KubernetesVersion] = version
	}

	resp.ID = name
	for option, status := range map[string]string{options.DownloadOnly: statusDownloaded, options.DryRun: statusValidated} {
		if values[option].Bool() {
			resp.Output = ClusterState{
				ClusterName: name, ClusterID: status, Status: status, MinikubeHome: site.Home.Dir, NodeList: []Node{},
				Kubeconfig: refusingKubeconfig(name, option+" is set"),
			}
			return resp, workflow.DryRun(ctx, site, values, protocol.Request(ctx))
		}
	}
	c, failure := workflow.Create(ctx, site, lineage, values, protocol.Request(ctx))
	if c == nil {
		return resp, failure
	}
	resp.Output, err = outcome(ctx, c, ClusterState{}, values, failure)
	r.Config.Run().NoteHome(resp.Output.ref(resp.Output.ClusterName), resp.Output.MinikubeHome, nil)
	r.Config.Run().NoteCreated(c.ID)
	r.Config.Run().Note(call.URN, func(seen *instance.Observation) {
		if seen.Created = true; err != nil {
			seen.Lineage.Retry = c.ID
		}
	})
	return resp, err
}

// outcome returns the state after an operation that has changed things, failed or not.
func outcome(ctx context.Context, c *observe.Cluster, prior ClusterState, values options.Values, failure error) (ClusterState, error) {
	state, err := stateOf(c, prior)
	if err == nil && c.Status == observe.Stopped {
		state, err = state.declaredAs(values.Running())
	}
	state.place(ctx, c)
	if err = errors.Join(failure, err); err != nil {
		state.Status = observe.Degraded
		return state, protocol.Partial(err)
	}
	return state, nil
}

// Update changes or heals the cluster in place.
func (r *Cluster) Update(ctx context.Context, req infer.UpdateRequest[ClusterArgs, ClusterState]) (resp infer.UpdateResponse[ClusterState], err error) {
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	call := protocol.CallOf(ctx)
	inputs, upgradedOutside := declared(site.Library, call, req.State)
	next := inputs.Next
	if !upgradedOutside {
		req.State.UpgradedFrom = nil
	}
	if !req.State.keepsFiles(call) {
		req.State.ImportedFiles = nil
	}
	// The Kubernetes provider took the cluster for unreachable in the refresh, and looks again only
	// if its configuration changes.
	reconnects := r.Config.Run().Of(call.URN).FoundDown && next.Values.Running()
	if req.DryRun {
		if next.Values.NodeCount() > 1 {
			r.Config.Run().NoteGrowth(req.ID)
		}
		r.Config.Run().NoteMounts(req.ID, next.Values)
		return resp, previewUpdate(ctx, site, req, inputs, reconnects)
	}
	if err := next.Err(); err != nil {
		return resp, err
	}
	c, failure := workflow.Update(ctx, site, req.State.ref(req.ID), inputs, protocol.Request(ctx))
	if failure != nil && !protocol.Touched(failure) {
		return resp, explainForeign(ctx, failure)
	}
	resp.Output, err = outcome(ctx, c, req.State, next.Values, failure)
	if reconnects && err == nil {
		plain, _, _ := strings.Cut(resp.Output.Kubeconfig, reconnectNote)
		resp.Output.Kubeconfig = plain + reconnectNote + time.Now().UTC().Format(time.RFC3339) + "\n"
	}
	return resp, err
}

// previewUpdate keeps the kubeconfig known where it can, so that the preview shows the cluster alone.
func previewUpdate(
	ctx context.Context, site *observe.Site, req infer.UpdateRequest[ClusterArgs, ClusterState], inputs loops.Inputs, reconnects bool,
) error {
	c, err := site.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return explainForeign(ctx, err)
	}
	if !c.HasData() {
		return c.RequirePresent()
	}
	s := loops.Resolve(c, inputs)
	plan, err := workflow.Preview(ctx, s, c)
	if err != nil {
		return err
	}
	state, err := stateOf(c, req.State)
	running := s.Running || s.IsUnknown(options.Running)
	if err == nil {
		state, err = state.declaredAs(running || inputs.Next.Values.Running())
	}
	if err != nil {
		return err
	}
	state.place(ctx, c)
	var unknown []string
	// With a kubeconfig on which nothing answers yet, the preview would wait for long, and fail on a Chart.
	if reconnects || running && c.Access != nil && c.API == nil || s.IsUnknown(options.Running) {
		unknown = append(unknown, "kubeconfig")
	}
	if plan.Due() {
		unknown = append(unknown, "nodeList", "status")
	}
	if plan.Edits()[options.KubernetesVersion] == reconcile.Restart {
		unknown = append(unknown, "serverVersion")
	}
	if !keepsAccess(plan, c) {
		unknown = append(unknown, accessOutputs...)
	}
	return protocol.CallOf(ctx).PreviewAs(state, unknown...)
}

// keepsAccess reports whether the plan leaves the cluster's address and credentials as they are.
func keepsAccess(plan reconcile.Plan, c *observe.Cluster) bool {
	if c.Access == nil {
		return !c.HasKubernetes()
	}
	if _, renamed := plan.Edits()[options.ApiserverName]; renamed && c.Access.Forwarded || c.Handover != nil {
		return false
	}
	mayRestart := plan.Needs() == reconcile.Restart || c.Record.Unfinished || slices.ContainsFunc(plan, func(change reconcile.Change) bool { return change.MayRestart })
	return !c.Access.Movable || c.FirstNodeRuns() && !mayRestart
}

// Delete removes the cluster, or forgets it when its name has gone to another.
func (r *Cluster) Delete(ctx context.Context, req infer.DeleteRequest[ClusterState]) (resp infer.DeleteResponse, err error) {
	if req.State.hasNoCluster() {
		return resp, nil
	}
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	if req.State.Location != Here() {
		if settled, err := r.leaveElsewhere(ctx, site, req); settled {
			return resp, err
		}
	}
	err = workflow.Delete(ctx, site, req.State.ref(req.ID), protocol.Request(ctx))
	if errors.Is(err, observe.ErrForeign) && !errors.Is(err, observe.ErrReplaced) {
		protocol.Log(ctx).Warningf("Nothing was removed: %v", err)
	}
	return resp, UnlessForeign(err)
}

// leaveElsewhere settles the delete of a cluster that is out of reach: it is forgotten only when it
// has a successor here, or is about to.
func (r *Cluster) leaveElsewhere(ctx context.Context, site *observe.Site, req infer.DeleteRequest[ClusterState]) (settled bool, err error) {
	c, err := site.LocateNodes(ctx, req.State.ref(req.ID))
	if err != nil {
		return false, nil //nolint:nilerr // the delete meets the same error, and knows what to make of it
	}
	where, configured, err := r.elsewhere(ctx, req.State, c)
	switch seen := r.Config.Run().Of(protocol.CallOf(ctx).URN); {
	case err != nil || where == "":
		return err != nil, err
	case seen.Created || seen.Replaced || configured.Profile(req.ID).Record.Predecessor == req.State.ClusterID:
		protocol.Log(ctx).Warning(where + ". This stack no longer tracks it")
		return true, nil
	}
	return true, fmt.Errorf("%s. Destroy it there, or %s", where, forgetting(ctx))
}

// elsewhere is ClusterState.elsewhere, and also returns the site of the configured home.
func (r *Cluster) elsewhere(ctx context.Context, state ClusterState, c *observe.Cluster) (string, *observe.Site, error) {
	configured, err := r.Config.Site("")
	if err != nil {
		return "", nil, err
	}
	return state.elsewhere(ctx, c, configured), configured, nil
}

// forgetting says how to take this one resource out of the stack.
func forgetting(ctx context.Context) string {
	return fmt.Sprintf("have the stack forget it with `pulumi state delete --target-dependents '%s'`", protocol.CallOf(ctx).URN)
}

func explainForeign(ctx context.Context, err error) error {
	if errors.Is(err, observe.ErrForeign) {
		return fmt.Errorf("%w, which this stack will not touch. First %s; then choose another clusterName, or import that cluster", err, forgetting(ctx))
	}
	return err
}

// UnlessForeign drops the error of a delete whose cluster has been succeeded by another.
func UnlessForeign(err error) error {
	if errors.Is(err, observe.ErrForeign) {
		return nil
	}
	return err
}
