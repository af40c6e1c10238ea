package provider

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Cluster is the minikube:index:Cluster resource.
type Cluster struct {
	config *Config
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
	//go:embed cluster_example.md
	clusterExample string
)

// Annotate describes the resource.
func (r *Cluster) Annotate(a infer.Annotator) { a.Describe(&r, clusterDoc+"\n"+clusterExample) }

// accessOutputs let a client connect, and liveOutputs follow the cluster's condition.
var (
	accessOutputs = append([]string{"host", "ip"}, secretOutputs...)
	liveOutputs   = []string{"nodeList", "serverVersion", "status"}
)

// Create makes the cluster.
func (r *Cluster) Create(ctx context.Context, req infer.CreateRequest[ClusterArgs]) (resp infer.CreateResponse[ClusterState], err error) {
	manager, err := r.config.manager("")
	if err != nil {
		return resp, err
	}
	call := callOf(ctx)
	parsed := manager.Library.Parse(plainMap(call.inputs))
	values, name := parsed.Values, parsed.Values[options.ClusterName].String()
	if parsed.SnapshotMissing {
		p.GetLogger(ctx).Info("Nothing is at fromSnapshot, so the cluster starts empty")
	} else if values[options.FromSnapshot] != nil {
		p.GetLogger(ctx).Info("The cluster starts with the data of fromSnapshot")
	}
	if needs := manager.Library.DockerNeededBy(values); len(needs) > 0 && values[options.FromSnapshot] == nil && !manager.Library.Gives(values, options.ContainerRuntime) {
		p.GetLogger(ctx).Info("The cluster gets the docker runtime, for its " + strings.Join(needs, ", "))
	}
	if req.DryRun {
		parsed, err := manager.CheckRestore(ctx, parsed)
		if err != nil {
			return resp, err
		}
		warnOf(ctx, parsed.Warnings)
		if err := manager.CheckNew(ctx, r.config.run.of(call.urn).lineage(), parsed); err != nil {
			return resp, err
		}
		r.config.run.noteHome(ClusterState{ClusterName: name, MinikubeHome: manager.Home.Dir}, parsed)
		if warning := r.forcedWarning(ctx, manager, values); warning != "" {
			p.GetLogger(ctx).Warning(warning)
		}
		unknown := slices.Concat(accessOutputs, liveOutputs, []string{"clusterId", "driverInUse", "engineId", "location"})
		if name == "" {
			unknown = append(unknown, options.ClusterName)
		}
		return resp, call.previewAs(ClusterState{ClusterName: name, MinikubeHome: manager.Home.Dir}, unknown...)
	}
	if err := parsed.Err(); err != nil {
		return resp, err
	}
	if version := r.defaultVersion(manager.Library, parsed); version != nil {
		values[options.KubernetesVersion] = version
	}

	resp.ID = name
	for option, status := range map[string]string{options.DownloadOnly: statusDownloaded, options.DryRun: statusValidated} {
		if values[option].Bool() {
			resp.Output = ClusterState{
				ClusterName: name, ClusterID: status, Status: status, MinikubeHome: manager.Home.Dir, NodeList: []Node{},
				Kubeconfig: refusingKubeconfig(name, option+" is set"),
			}
			return resp, manager.DryRun(ctx, request(ctx, values))
		}
	}
	c, failure := manager.Create(ctx, r.config.run.of(call.urn).lineage(), request(ctx, values))
	if c == nil {
		return resp, failure
	}
	resp.Output, err = outcome(ctx, manager, c, ClusterState{}, values, failure)
	r.config.run.noteHome(resp.Output, nil)
	r.config.run.note(call.urn, func(seen *observation) {
		if seen.created = true; err != nil {
			seen.failedTry = c.ID
		}
	})
	return resp, err
}

// outcome returns the state after an operation that has changed things, failed or not.
func outcome(ctx context.Context, manager *cluster.Manager, c *cluster.Cluster, prior ClusterState, values options.Values, failure error) (ClusterState, error) {
	state, err := stateOf(manager, c, prior)
	if err == nil && c.Status == cluster.Stopped {
		state, err = state.declaredAs(values.Running())
	}
	state.place(ctx, c)
	if err = errors.Join(failure, err); err != nil {
		state.Status = cluster.Degraded
		return state, partial(err)
	}
	return state, nil
}

// Update changes or heals the cluster in place.
func (r *Cluster) Update(ctx context.Context, req infer.UpdateRequest[ClusterArgs, ClusterState]) (resp infer.UpdateResponse[ClusterState], err error) {
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	call := callOf(ctx)
	old, next, upgradedOutside := declared(manager.Library, call, req.State)
	if !upgradedOutside {
		req.State.UpgradedFrom = nil
	}
	if !req.State.keepsFiles(call) {
		req.State.ImportedFiles = nil
	}
	// The Kubernetes provider took the cluster for unreachable in the refresh, and looks again only
	// if its configuration changes.
	reconnects := r.config.run.of(call.urn).foundDown && next.Values.Running()
	if req.DryRun {
		if next.Values.NodeCount() > 1 {
			r.config.run.noteGrowth(req.ID)
		}
		return resp, previewUpdate(ctx, manager, req, old, next, reconnects)
	}
	if err := next.Err(); err != nil {
		return resp, err
	}
	wish := request(ctx, next.Values)
	wish.KeepFiles = req.State.keepsFiles(call)
	c, failure := manager.Update(ctx, req.State.ref(req.ID), old, wish)
	if failure != nil && !touched(failure) {
		return resp, explainForeign(ctx, failure)
	}
	resp.Output, err = outcome(ctx, manager, c, req.State, next.Values, failure)
	if reconnects && err == nil {
		plain, _, _ := strings.Cut(resp.Output.Kubeconfig, reconnectNote)
		resp.Output.Kubeconfig = plain + reconnectNote + time.Now().UTC().Format(time.RFC3339) + "\n"
	}
	return resp, err
}

// previewUpdate keeps the kubeconfig known where it can, so that the preview shows the cluster alone.
func previewUpdate(
	ctx context.Context, manager *cluster.Manager, req infer.UpdateRequest[ClusterArgs, ClusterState], old options.Values, next *options.Parsed, reconnects bool,
) error {
	c, err := manager.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return explainForeign(ctx, err)
	}
	if !c.Whole() {
		return c.RequirePresent()
	}
	plan, err := planOf(ctx, manager, c, req.State, old, next)
	if err != nil {
		return err
	}
	state, err := stateOf(manager, c, req.State)
	running := c.KeepIgnored(next.Values, callOf(ctx).ignored).Running() || next.Unknown[options.Running]
	if err == nil {
		state, err = state.declaredAs(running || next.Values.Running())
	}
	if err != nil {
		return err
	}
	state.place(ctx, c)
	var unknown []string
	// With a kubeconfig on which nothing answers yet, the preview would wait for long, and fail on a Chart.
	if reconnects || running && c.Access != nil && !c.Answers() || next.Unknown[options.Running] {
		unknown = append(unknown, "kubeconfig")
	}
	if plan.Drift != "" || plan.Needs(options.Live) || plan.Needs(options.Restart) {
		unknown = append(unknown, "nodeList", "status")
	}
	if plan.Changes[options.KubernetesVersion] == options.Restart {
		unknown = append(unknown, "serverVersion")
	}
	if !plan.KeepsAccess(c) {
		unknown = append(unknown, accessOutputs...)
	}
	return callOf(ctx).previewAs(state, unknown...)
}

// Delete removes the cluster, or forgets it when its name has gone to another.
func (r *Cluster) Delete(ctx context.Context, req infer.DeleteRequest[ClusterState]) (resp infer.DeleteResponse, err error) {
	if req.State.hasNoCluster() {
		return resp, nil
	}
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	if req.State.Location != here() {
		if settled, err := r.leaveElsewhere(ctx, manager, req); settled {
			return resp, err
		}
	}
	err = manager.Delete(ctx, req.State.ref(req.ID), request(ctx, nil))
	if errors.Is(err, cluster.ErrForeign) && !errors.Is(err, cluster.ErrReplaced) {
		p.GetLogger(ctx).Warningf("Nothing was removed: %v", err)
	}
	return resp, unlessForeign(err)
}

// leaveElsewhere settles the delete of a cluster that is out of reach: it is forgotten only when it
// has a successor here, or is about to.
func (r *Cluster) leaveElsewhere(ctx context.Context, manager *cluster.Manager, req infer.DeleteRequest[ClusterState]) (settled bool, err error) {
	c, err := manager.LocateNodes(ctx, req.State.ref(req.ID))
	if err != nil {
		return false, nil //nolint:nilerr // the delete meets the same error, and knows what to make of it
	}
	where, configured, err := r.elsewhere(ctx, req.State, c)
	switch seen := r.config.run.of(callOf(ctx).urn); {
	case err != nil || where == "":
		return err != nil, err
	case seen.created || seen.replaced || configured.HasSuccessorOf(req.ID, req.State.ClusterID):
		p.GetLogger(ctx).Warning(where + ". This stack no longer tracks it")
		return true, nil
	}
	return true, fmt.Errorf("%s. Destroy it there, or %s", where, forgetting(ctx))
}

// elsewhere is ClusterState.elsewhere, and also returns the manager of the configured home.
func (r *Cluster) elsewhere(ctx context.Context, state ClusterState, c *cluster.Cluster) (string, *cluster.Manager, error) {
	configured, err := r.config.manager("")
	if err != nil {
		return "", nil, err
	}
	return state.elsewhere(ctx, c, configured), configured, nil
}

// forgetting says how to take this one resource out of the stack.
func forgetting(ctx context.Context) string {
	return fmt.Sprintf("have the stack forget it with `pulumi state delete --target-dependents '%s'`", callOf(ctx).urn)
}

func explainForeign(ctx context.Context, err error) error {
	if errors.Is(err, cluster.ErrForeign) {
		return fmt.Errorf("%w, which this stack will not touch. First %s; then choose another clusterName, or import that cluster", err, forgetting(ctx))
	}
	return err
}
