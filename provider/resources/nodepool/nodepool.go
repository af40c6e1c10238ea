// Package nodepool is the NodePool resource, a named group of worker nodes on a cluster.
package nodepool

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:NodePool"

// NodePool is the resource. Its ID is CLUSTER/POOL, with the name that the pool was created under.
type NodePool struct {
	config *instance.Config
}

var _ protocol.Lifecycle[Args, State] = (*NodePool)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	definition := protocol.Define(Token, &NodePool{config: config})
	definition.PatchSchema = patchSchema
	return definition
}

func patchSchema(pkg *schema.PackageSpec) {
	inputs := pkg.Resources[Token].InputProperties
	protocol.SetType(inputs, options.Cpus, protocol.NumberOrText("integer"))
	protocol.SetType(inputs, options.Memory, protocol.NumberOrText("integer"))
	protocol.RequireList(pkg, Token, "nodeList")

	protocol.AddEnum(pkg, "TaintEffect", "What a taint does to pods that don't tolerate it.", taintEffects)
	taint := pkg.Types[protocol.TypeToken("Taint")]
	protocol.SetType(taint.Properties, "effect", protocol.OpenEnum("TaintEffect"))
}

// Annotate describes the resource.
func (r *NodePool) Annotate(a infer.Annotator) {
	a.Describe(&r, "A named group of worker nodes on a cluster, with labels, taints and a size of their own. "+
		"The cluster's `nodes` does not count them. Import a pool as `CLUSTER/POOL`.")
}

// State holds a pool's outputs.
type State struct {
	attachment.Attachment
	Name     string         `pulumi:"name" from:"name"`
	NodeList []cluster.Node `pulumi:"nodeList,optional" from:"clusterName,nodeCount"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.Name, "The pool's name, which its nodes carry as the label `"+kube.PoolLabel+"`.")
	a.Describe(&s.NodeList, "The pool's nodes.")
}

// stateOf returns the outputs of the cluster's pool with that name.
func stateOf(c *observe.Cluster, name string) State {
	return State{Attachment: attachment.To(c), Name: name, NodeList: cluster.NodeList(c, name)}
}

// Create adds the pool's nodes.
func (r *NodePool) Create(ctx context.Context, req infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	destination, err := req.Inputs.Resolve(ctx, r.config, attachment.Attachment{})
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	pool := req.Inputs.pool(protocol.CallOf(ctx))
	if req.DryRun {
		return infer.CreateResponse[State]{}, previewCreate(ctx, req.Inputs.Target, destination, pool)
	}

	state, err := apply(ctx, destination.Site, destination.Ref, pool)
	return infer.CreateResponse[State]{ID: destination.Ref.Name + "/" + pool.Name, Output: state}, err
}

// previewCreate refuses a cluster that can't have the pool, and sets the outputs that are known.
func previewCreate(
	ctx context.Context, target attachment.Target, destination attachment.Destination, pool spec.PoolInputs,
) error {
	if pool.Count > 0 {
		destination.Run.NoteGrowth(destination.Ref.Name)
	}

	err := destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			return scaling.CheckClusterForPool(destination.Site.Library, inputs)
		},
		Existing: func(c *observe.Cluster) error {
			_, err := planChanges(ctx, c, pool)
			return err
		},
		Observer: destination.Site.Observe,
	})
	if err != nil {
		return err
	}

	call := protocol.CallOf(ctx)
	unknown := []string{"clusterId", "minikubeHome", "nodeList"}
	if !target.NameIsKnown(call) {
		unknown = append(unknown, "clusterName")
	}
	if call.Unknown("name") {
		unknown = append(unknown, "name")
	}
	state := State{ClusterName: destination.Ref.Name, Name: pool.Name}
	return call.PreviewAs(state, unknown...)
}

// planChanges returns what it would take to give the cluster that pool. It changes nothing.
func planChanges(ctx context.Context, c *observe.Cluster, pool spec.PoolInputs) (reconcile.Plan, error) {
	call := protocol.CallOf(ctx)
	unknown := map[string]bool{}
	for name := range call.Inputs.All {
		unknown[name] = call.Unknown(name)
	}
	return workflow.PreviewPool(ctx, spec.ResolvePool(c, pool, string(call.URN), unknown), c)
}

// Update changes or repairs the pool in place.
func (r *NodePool) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	call := protocol.CallOf(ctx)
	pool := req.Inputs.pool(call)
	pool.FormerName = req.State.Name
	if req.DryRun {
		return infer.UpdateResponse[State]{}, previewUpdate(call, req.State, pool)
	}

	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	state, err := apply(ctx, site, req.State.Ref(), pool)
	return infer.UpdateResponse[State]{Output: state}, err
}

func previewUpdate(call *protocol.Call, state State, pool spec.PoolInputs) error {
	state.Name = pool.Name
	unknown := []string{"nodeList"}
	if call.Unknown("name") {
		unknown = append(unknown, "name")
	}
	return call.PreviewAs(state, unknown...)
}

// apply does a create or an update. If it fails after it has made changes, it returns a state with a partial failure.
func apply(ctx context.Context, site *observe.Site, ref observe.Ref, pool spec.PoolInputs) (State, error) {
	c, err := workflow.ApplyPool(ctx, site, ref, pool, protocol.OperationRequest(ctx))
	if protocol.FailedBeforeChanges(err) {
		return State{}, err
	}
	return stateOf(c, pool.Name), protocol.Partial(err)
}

// Delete drains and removes the pool's nodes.
func (r *NodePool) Delete(ctx context.Context, req infer.DeleteRequest[State]) (infer.DeleteResponse, error) {
	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	err = workflow.DeletePool(ctx, site, req.State.Ref(), req.State.Name, protocol.OperationRequest(ctx))
	return infer.DeleteResponse{}, protocol.IgnoreForeign(err)
}
