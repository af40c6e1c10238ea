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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube"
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
	engine, err := r.config.engine("")
	if err != nil {
		return resp, err
	}
	call := callOf(ctx)
	parsed := engine.Library.Parse(plainMap(call.inputs))
	values, name := parsed.Values, parsed.Values["clusterName"].String()
	if req.DryRun {
		r.config.previewed.Store(name, parsed)
		unknown := slices.Concat(accessOutputs, liveOutputs, []string{"clusterId", "driverInUse"})
		if name == "" {
			unknown = append(unknown, "clusterName")
		}
		return resp, call.previewAs(ClusterState{ClusterName: name, MinikubeHome: engine.Home}, unknown...)
	}
	if version := r.defaultVersion(engine.Library, parsed); version != nil {
		values["kubernetesVersion"] = version
	}

	predecessor, err := r.removeCondemned(ctx, engine, values)
	if err != nil {
		return resp, explainForeign(err)
	}
	resp.ID = name
	for option, status := range map[string]string{"downloadOnly": statusDownloaded, "dryRun": statusValidated} {
		if values[option].Bool() {
			resp.Output = ClusterState{
				ClusterName: name, ClusterID: status, Status: status, MinikubeHome: engine.Home, NodeList: []Node{},
				Kubeconfig: refusingKubeconfig(name, option+" is set"),
			}
			return resp, engine.Rehearse(ctx, request(ctx, values))
		}
	}
	c, failure := engine.Create(ctx, predecessor, request(ctx, values))
	if c == nil {
		return resp, failure
	}
	resp.Output, err = outcome(engine, c, ClusterState{}, failure)
	return resp, err
}

// outcome returns the state after an operation that has changed things, failed or not.
func outcome(engine *minikube.Engine, c *minikube.Cluster, prior ClusterState, failure error) (ClusterState, error) {
	state, err := stateOf(engine, c, prior)
	if err = errors.Join(failure, err); err != nil {
		state.Status = minikube.Degraded
		return state, partial(err)
	}
	return state, nil
}

// Update changes or heals the cluster in place.
func (r *Cluster) Update(ctx context.Context, req infer.UpdateRequest[ClusterArgs, ClusterState]) (resp infer.UpdateResponse[ClusterState], err error) {
	engine, err := r.config.engine(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	call := callOf(ctx)
	old, next := engine.Library.Parse(plainMap(call.oldInputs)).Values, engine.Library.Parse(plainMap(call.inputs))
	if req.DryRun {
		return resp, previewUpdate(ctx, engine, req, old, next)
	}
	c, failure := engine.Update(ctx, req.State.ref(req.ID), old, request(ctx, next.Values))
	if failure != nil && !touched(failure) {
		return resp, explainForeign(failure)
	}
	resp.Output, err = outcome(engine, c, req.State, failure)
	if _, wasDown := r.foundDown.Load(call.urn); wasDown && err == nil && next.Values.Running() {
		// The Kubernetes provider took the cluster for unreachable in the refresh, and looks again
		// only if its configuration changes.
		kubeconfig, _, _ := strings.Cut(resp.Output.Kubeconfig, reconnectNote)
		resp.Output.Kubeconfig = kubeconfig + reconnectNote + time.Now().UTC().Format(time.RFC3339) + "\n"
	}
	return resp, err
}

// previewUpdate keeps the kubeconfig known where it can, so that the preview shows the cluster alone.
func previewUpdate(
	ctx context.Context, engine *minikube.Engine, req infer.UpdateRequest[ClusterArgs, ClusterState], old options.Values, next *options.Parsed,
) error {
	c, err := engine.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return explainForeign(err)
	}
	if err := c.RequirePresent(engine.Home); err != nil {
		return err
	}
	plan, err := engine.Plan(c, old, next)
	if err != nil {
		return err
	}
	state, err := stateOf(engine, c, req.State)
	if err != nil {
		return err
	}
	var unknown []string
	if plan.Drift != "" || plan.Needs(options.Live) || plan.Needs(options.Restart) {
		unknown = append(unknown, "nodeList", "status")
	}
	if plan.Changes["kubernetesVersion"] == options.Restart {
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
	engine, err := r.config.engine(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	c, err := engine.Observe(ctx, req.State.ref(req.ID))
	if errors.Is(err, minikube.ErrSucceeded) {
		// A replacement that failed late leaves both clusters in the state.
		return infer.ReadResponse[ClusterArgs, ClusterState]{}, nil
	} else if err != nil {
		return resp, explainForeign(err)
	}
	if adopting := req.State.ClusterID == ""; adopting {
		if err := c.RequirePresent(engine.Home); err != nil {
			return resp, err
		}
		if resp.Inputs, err = argsOf(engine.Inputs(ctx, c)); err != nil {
			return resp, err
		}
	} else if c.Presence == minikube.Absent {
		// Remains stay in the state, so that the replacement or the destroy removes them.
		return infer.ReadResponse[ClusterArgs, ClusterState]{}, nil
	}
	if c.Status != minikube.Running {
		r.foundDown.Store(callOf(ctx).urn, true)
	}
	resp.State, err = stateOf(engine, c, req.State)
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
	if errors.Is(err, minikube.ErrForeign) && !errors.Is(err, minikube.ErrSucceeded) {
		p.GetLogger(ctx).Warningf("Nothing was removed: %v", err)
	}
	return infer.DeleteResponse{}, unlessForeign(err)
}

func (r *Cluster) remove(ctx context.Context, id string, state ClusterState) error {
	if state.hasNoCluster() {
		return nil
	}
	engine, err := r.config.engine(state.MinikubeHome)
	if err != nil {
		return err
	}
	return engine.Delete(ctx, state.ref(id), request(ctx, nil))
}

func explainForeign(err error) error {
	if errors.Is(err, minikube.ErrForeign) {
		return fmt.Errorf("%w, which this stack will not touch. `pulumi destroy` forgets the resource; then choose another clusterName, or import that cluster", err)
	}
	return err
}
