package resources

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// NodePool is the minikube:index:NodePool resource.
type NodePool struct{ Config *instance.Config }

// NodePoolState holds a pool's outputs.
type NodePoolState struct {
	Attachment
	Name     string         `pulumi:"name" from:"name"`
	NodeList []cluster.Node `pulumi:"nodeList,optional" from:"clusterName,nodeCount"`
}

var (
	_ infer.CustomResource[NodePoolArgs, NodePoolState] = (*NodePool)(nil)
	_ infer.CustomCheck[NodePoolArgs]                   = (*NodePool)(nil)
	_ infer.CustomDiff[NodePoolArgs, NodePoolState]     = (*NodePool)(nil)
	_ infer.CustomRead[NodePoolArgs, NodePoolState]     = (*NodePool)(nil)
	_ infer.CustomUpdate[NodePoolArgs, NodePoolState]   = (*NodePool)(nil)
	_ infer.CustomDelete[NodePoolState]                 = (*NodePool)(nil)
)

// Annotate describes the resource.
func (r *NodePool) Annotate(a infer.Annotator) {
	a.Describe(&r, "A named group of worker nodes on a cluster, with labels, taints and a size of their own. "+
		"The cluster's `nodes` does not count them. Import a pool as `CLUSTER/POOL`.")
}

// Annotate describes the outputs.
func (s *NodePoolState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.Name, "The pool's name, which its nodes carry as the label `"+kube.PoolLabel+"`.")
	a.Describe(&s.NodeList, "The pool's nodes.")
}

func poolState(c *observe.Cluster, name string) NodePoolState {
	return NodePoolState{Attachment: attachedTo(c), Name: name, NodeList: cluster.NodeList(c, name)}
}

// Create adds the pool's nodes.
func (r *NodePool) Create(ctx context.Context, req infer.CreateRequest[NodePoolArgs]) (resp infer.CreateResponse[NodePoolState], err error) {
	site, ref, err := resolve(ctx, r.Config, req.Inputs.AttachmentArgs, Attachment{})
	if err != nil {
		return resp, err
	}
	call := protocol.CallOf(ctx)
	pool, _ := req.Inputs.pool(call)
	if !req.DryRun {
		resp.ID = ref.Name + "/" + pool.Name
		resp.Output, err = applyPool(ctx, site, ref, pool)
		return resp, err
	}
	if pool.Count > 0 {
		r.Config.Run().NoteGrowth(ref.Name)
	}
	err = checkAhead(ctx, r.Config.Run(), ref, site.Observe, func(inputs *options.Parsed) error { return scaling.CheckPoolOn(site.Library, inputs) }, func(c *observe.Cluster) error {
		_, err := previewPool(ctx, c, pool)
		return err
	})
	if err != nil {
		return resp, err
	}
	unknown := []string{"clusterId", "minikubeHome", "nodeList"}
	if !req.Inputs.previewsName(call) {
		unknown = append(unknown, "clusterName")
	}
	if call.Unknown("name") {
		unknown = append(unknown, "name")
	}
	return resp, call.PreviewAs(NodePoolState{Attachment: Attachment{ClusterName: ref.Name}, Name: pool.Name}, unknown...)
}

func applyPool(ctx context.Context, site *observe.Site, ref observe.Ref, pool spec.PoolInputs) (NodePoolState, error) {
	c, err := workflow.ApplyPool(ctx, site, ref, pool, protocol.Request(ctx))
	if err != nil && !protocol.Touched(err) {
		return NodePoolState{}, err
	}
	return poolState(c, pool.Name), protocol.Partial(err)
}

// Diff compares the inputs with the pool as it is.
func (r *NodePool) Diff(ctx context.Context, req infer.DiffRequest[NodePoolArgs, NodePoolState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	pool, _ := req.Inputs.pool(call)
	req.Inputs.replace(changes, call, req.State.Attachment)
	if changes.Replaces() {
		return changes.Response(), nil
	}
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	c, err := req.State.find(ctx, site.Observe)
	if err != nil || c == nil {
		changes.Drift("clusterId", true)
		return changes.Response(), err
	}
	pool.FormerName = req.State.Name
	plan, err := previewPool(ctx, c, pool)
	if err != nil {
		return p.DiffResponse{}, err
	}
	for name, need := range plan.Edits() {
		// A stopped cluster's pool gets these at the next start, and any other heals them.
		deferred := slices.Contains([]string{"nodeCount", "labels", "taints"}, name)
		if !deferred || !call.OldInputs.Get(name).Equals(call.Inputs.Get(name)) {
			changes.Input(call, name, need == reconcile.Replace)
		}
	}
	if changes.Replaces() {
		protocol.Log(ctx).Warning("The new size replaces the pool's nodes, and the data of volumes on them will be erased")
	}
	if len(changes) == 0 && plan.Drift() != "" {
		protocol.Log(ctx).Info("The pool needs an update: " + plan.Drift())
		changes.Drift("nodeList", false)
	} else if len(changes) == 0 && !slices.Equal(cluster.NodeList(c, pool.Name), req.State.NodeList) {
		changes.Drift("nodeList", false)
	}
	// A pool of another size has the same name on the same cluster.
	resp := changes.Response()
	resp.DeleteBeforeReplace = true
	return resp, nil
}

func previewPool(ctx context.Context, c *observe.Cluster, pool spec.PoolInputs) (reconcile.Plan, error) {
	call, unknown := protocol.CallOf(ctx), map[string]bool{}
	for name := range call.Inputs.All {
		unknown[name] = call.Unknown(name)
	}
	return workflow.PreviewPool(ctx, spec.ResolvePool(c, pool, string(call.URN), unknown), c)
}

// Update changes or heals the pool in place.
func (r *NodePool) Update(ctx context.Context, req infer.UpdateRequest[NodePoolArgs, NodePoolState]) (resp infer.UpdateResponse[NodePoolState], err error) {
	call := protocol.CallOf(ctx)
	pool, _ := req.Inputs.pool(call)
	if pool.FormerName = req.State.Name; req.DryRun {
		unknown := []string{"nodeList"}
		if req.State.Name = pool.Name; call.Unknown("name") {
			unknown = append(unknown, "name")
		}
		return resp, call.PreviewAs(req.State, unknown...)
	}
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	resp.Output, err = applyPool(ctx, site, req.State.ref(), pool)
	return resp, err
}

// Read refreshes the outputs, or adopts a pool by CLUSTER/POOL.
func (r *NodePool) Read(ctx context.Context, req infer.ReadRequest[NodePoolArgs, NodePoolState]) (resp infer.ReadResponse[NodePoolArgs, NodePoolState], err error) {
	clusterName, name, separated := strings.Cut(req.ID, "/")
	if !separated {
		return resp, fmt.Errorf("the ID of a pool is CLUSTER/POOL, not %q", req.ID)
	}
	site, err := r.Config.Site(cmp.Or(req.State.MinikubeHome, r.Config.Run().HomeOf(observe.Ref{Name: clusterName})))
	if err != nil {
		return resp, err
	}
	c, err := Attachment{ClusterName: clusterName, ClusterID: req.State.ClusterID}.find(ctx, site.Observe)
	adopting := req.State.ClusterID == ""
	if c != nil && !adopting {
		name = spec.PoolName(c, req.State.Name, string(protocol.CallOf(ctx).URN)) // the ID keeps the first name
	}
	if err != nil || c == nil || scaling.Describe(c, name) == nil {
		if err == nil && adopting {
			err = fmt.Errorf("there is no pool %q on a cluster %q in %s", name, clusterName, site.Home.Dir)
		}
		return resp, err
	}
	resp = infer.ReadResponse[NodePoolArgs, NodePoolState]{ID: req.ID, Inputs: req.Inputs, State: poolState(c, name)}
	if adopting {
		resp.Inputs = poolArgs(clusterName, scaling.Describe(c, name))
	}
	return resp, nil
}

// Delete drains and removes the pool's nodes.
func (r *NodePool) Delete(ctx context.Context, req infer.DeleteRequest[NodePoolState]) (infer.DeleteResponse, error) {
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err == nil {
		err = workflow.DeletePool(ctx, site, req.State.ref(), req.State.Name, protocol.Request(ctx))
	}
	return infer.DeleteResponse{}, cluster.UnlessForeign(err)
}
