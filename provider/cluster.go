package provider

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Cluster is the minikube:index:Cluster resource.
type Cluster struct {
	config *Config
	// condemned holds, by URN, what cluster_replace.go describes.
	condemned *sync.Map
	// foundDown holds the URNs of the clusters that this run's refresh found not running.
	foundDown *sync.Map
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
	if req.DryRun {
		r.config.previewed.Store(name, parsed)
		unknown := slices.Concat(accessOutputs, liveOutputs, []string{"clusterId", "driverInUse"})
		if name == "" {
			unknown = append(unknown, "clusterName")
		}
		return resp, call.previewAs(ClusterState{ClusterName: name, MinikubeHome: manager.Home.Dir}, unknown...)
	}
	if version := r.defaultVersion(manager.Library, parsed); version != nil {
		values[options.KubernetesVersion] = version
	}

	predecessor, err := r.removeCondemned(ctx, manager, values)
	if err != nil {
		return resp, explainForeign(err)
	}
	resp.ID = name
	for option, status := range map[string]string{options.DownloadOnly: statusDownloaded, options.DryRun: statusValidated} {
		if values[option].Bool() {
			resp.Output = ClusterState{
				ClusterName: name, ClusterID: status, Status: status, MinikubeHome: manager.Home.Dir, NodeList: []Node{},
				Kubeconfig: refusingKubeconfig(name, option+" is set"),
			}
			return resp, manager.Rehearse(ctx, request(ctx, values))
		}
	}
	c, failure := manager.Create(ctx, predecessor, request(ctx, values))
	if c == nil {
		return resp, failure
	}
	resp.Output, err = outcome(manager, c, ClusterState{}, failure)
	return resp, err
}

// outcome returns the state after an operation that has changed things, failed or not.
func outcome(manager *cluster.Manager, c *cluster.Cluster, prior ClusterState, failure error) (ClusterState, error) {
	state, err := stateOf(manager, c, prior)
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
	old, next := manager.Library.Parse(plainMap(call.oldInputs)).Values, manager.Library.Parse(plainMap(call.inputs))
	if req.DryRun {
		return resp, previewUpdate(ctx, manager, req, old, next)
	}
	c, failure := manager.Update(ctx, req.State.ref(req.ID), old, request(ctx, next.Values))
	if failure != nil && !touched(failure) {
		return resp, explainForeign(failure)
	}
	resp.Output, err = outcome(manager, c, req.State, failure)
	if _, wasDown := r.foundDown.Load(call.urn); wasDown && err == nil && next.Values.Running() {
		// The Kubernetes provider took the cluster for unreachable in the refresh, and looks again
		// only if its configuration changes.
		plain, _, _ := strings.Cut(resp.Output.Kubeconfig, reconnectNote)
		resp.Output.Kubeconfig = plain + reconnectNote + time.Now().UTC().Format(time.RFC3339) + "\n"
	}
	return resp, err
}

// previewUpdate keeps the kubeconfig known where it can, so that the preview shows the cluster alone.
func previewUpdate(
	ctx context.Context, manager *cluster.Manager, req infer.UpdateRequest[ClusterArgs, ClusterState], old options.Values, next *options.Parsed,
) error {
	c, err := manager.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return explainForeign(err)
	}
	if err := c.RequirePresent(); err != nil {
		return err
	}
	plan, err := manager.Plan(c, old, next)
	if err != nil {
		return err
	}
	state, err := stateOf(manager, c, req.State)
	if err != nil {
		return err
	}
	var unknown []string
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

// Read refreshes the outputs, or adopts a cluster by its profile's name.
func (r *Cluster) Read(ctx context.Context, req infer.ReadRequest[ClusterArgs, ClusterState]) (infer.ReadResponse[ClusterArgs, ClusterState], error) {
	resp := infer.ReadResponse[ClusterArgs, ClusterState](req)
	if req.State.hasNoCluster() {
		return resp, nil
	}
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	c, err := manager.Observe(ctx, req.State.ref(req.ID))
	if errors.Is(err, cluster.ErrReplaced) {
		// A replacement that failed late leaves both clusters in the state.
		return infer.ReadResponse[ClusterArgs, ClusterState]{}, nil
	} else if err != nil {
		return resp, explainForeign(err)
	}
	if adopting := req.State.ClusterID == ""; adopting {
		if err := c.RequirePresent(); err != nil {
			return resp, err
		}
		if resp.Inputs, err = argsOf(manager.Inputs(ctx, c)); err != nil {
			return resp, err
		}
	} else if c.Presence == cluster.Absent {
		// Remains stay in the state, so that the replacement or the destroy removes them.
		return infer.ReadResponse[ClusterArgs, ClusterState]{}, nil
	}
	if c.Status != cluster.Running {
		r.foundDown.Store(callOf(ctx).urn, true)
	}
	resp.State, err = stateOf(manager, c, req.State)
	return resp, err
}

func argsOf(values options.Values) (args ClusterArgs, err error) {
	inputs := map[string]any{}
	for name, value := range values {
		inputs[name] = options.Named(name).Input(value)
	}
	// encoding/json matches the names to the fields whatever their letter case.
	encoded, err := json.Marshal(inputs)
	if err != nil {
		return args, err
	}
	err = json.Unmarshal(encoded, &args)
	return args, err
}

// Delete removes the cluster, or forgets it when its name has gone to another.
func (r *Cluster) Delete(ctx context.Context, req infer.DeleteRequest[ClusterState]) (infer.DeleteResponse, error) {
	err := r.remove(ctx, req.ID, req.State)
	if errors.Is(err, cluster.ErrForeign) && !errors.Is(err, cluster.ErrReplaced) {
		p.GetLogger(ctx).Warningf("Nothing was removed: %v", err)
	}
	return infer.DeleteResponse{}, unlessForeign(err)
}

func (r *Cluster) remove(ctx context.Context, id string, state ClusterState) error {
	if state.hasNoCluster() {
		return nil
	}
	manager, err := r.config.manager(state.MinikubeHome)
	if err != nil {
		return err
	}
	return manager.Delete(ctx, state.ref(id), request(ctx, nil))
}

func explainForeign(err error) error {
	if errors.Is(err, cluster.ErrForeign) {
		return fmt.Errorf("%w, which this stack will not touch. `pulumi destroy` forgets the resource; then choose another clusterName, or import that cluster", err)
	}
	return err
}
