package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// NodePool is the minikube:index:NodePool resource.
type NodePool struct{ config *Config }

// NodePoolState holds a pool's outputs.
type NodePoolState struct {
	Attachment
	Name     string `pulumi:"name"`
	NodeList []Node `pulumi:"nodeList,optional"`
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

func poolState(manager *cluster.Manager, c *cluster.Cluster, name string) NodePoolState {
	return NodePoolState{Attachment: attachedTo(manager, c), Name: name, NodeList: nodeList(c, name)}
}

// Create adds the pool's nodes.
func (r *NodePool) Create(ctx context.Context, req infer.CreateRequest[NodePoolArgs]) (resp infer.CreateResponse[NodePoolState], err error) {
	manager, ref, err := r.config.resolve(ctx, req.Inputs.AttachmentArgs, Attachment{})
	if err != nil {
		return resp, err
	}
	call := callOf(ctx)
	pool, _ := req.Inputs.pool(call)
	if !req.DryRun {
		resp.ID = ref.Name + "/" + pool.Name
		resp.Output, err = applyPool(ctx, manager, ref, pool, true)
		return resp, err
	}
	if pool.Count > 0 {
		r.config.run.noteGrowth(ref.Name)
	}
	err = r.config.run.checkAhead(ctx, ref, manager.Observe, manager.CheckPoolOn, func(c *cluster.Cluster) error { return manager.CheckPool(c, pool) })
	if err != nil {
		return resp, err
	}
	unknown := []string{"clusterId", "minikubeHome", "nodeList"}
	if !req.Inputs.previewsName(call) {
		unknown = append(unknown, "clusterName")
	}
	if call.unknown("name") {
		unknown = append(unknown, "name")
	}
	return resp, call.previewAs(NodePoolState{Attachment: Attachment{ClusterName: ref.Name}, Name: pool.Name}, unknown...)
}

func applyPool(ctx context.Context, manager *cluster.Manager, ref cluster.Ref, pool cluster.Pool, create bool) (NodePoolState, error) {
	c, err := manager.ApplyPool(ctx, ref, pool, create, request(ctx, nil))
	if err != nil && !touched(err) {
		return NodePoolState{}, err
	}
	if err != nil {
		err = partial(err)
	}
	return poolState(manager, c, pool.Name), err
}

// Diff compares the inputs with the pool as it is.
func (r *NodePool) Diff(ctx context.Context, req infer.DiffRequest[NodePoolArgs, NodePoolState]) (p.DiffResponse, error) {
	call, changes := callOf(ctx), changeSet{}
	pool, _ := req.Inputs.pool(call)
	changes.attachment(call, req.Inputs.AttachmentArgs, req.State.Attachment)
	if changes.replaces() {
		return changes.response(), nil
	}
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	c, err := req.State.find(ctx, manager.Observe)
	if err != nil || c == nil {
		changes.drift("clusterId", true)
		return changes.response(), err
	}
	// The rest is compared under the name that the pool has now.
	wanted := pool.Name
	if pool.Name = c.PoolName(req.State.Name, string(callOf(ctx).urn)); call.unknown("name") || wanted != pool.Name || wanted != req.State.Name {
		changes.input(call, "name", false)
	}
	if err := manager.CheckPool(c, pool); err != nil && pool.Count > len(c.Nodes(pool.Name)) {
		return p.DiffResponse{}, err
	}

	if err := c.CheckPoolSize(ctx, pool); err != nil {
		return p.DiffResponse{}, err
	}

	current := cmp.Or(c.Pool(pool.Name), &cluster.Pool{})
	newCPUs, newMemory := c.Resized(pool)
	for name, differs := range map[string]bool{
		options.Cpus: newCPUs, options.Memory: newMemory,
		"nodeCount": current.Count != pool.Count && !call.oldInputs.Get("nodeCount").Equals(call.inputs.Get("nodeCount")),
		"labels":    !maps.Equal(current.Labels, pool.Labels),
		"taints":    !slices.Equal(current.Taints, pool.Taints),
	} {
		if differs || call.unknown(name) {
			changes.input(call, name, (name == options.Cpus || name == options.Memory) && !c.ResizesInPlace())
		}
	}
	if changes.replaces() {
		p.GetLogger(ctx).Warning("The new size replaces the pool's nodes, and the data of volumes on them will be erased")
	}
	if drift := c.PoolDrift(pool); len(changes) == 0 && drift != "" {
		p.GetLogger(ctx).Info("The pool needs an update: " + drift)
		changes.drift("nodeList", false)
	} else if len(changes) == 0 && !slices.Equal(nodeList(c, pool.Name), req.State.NodeList) {
		changes.drift("nodeList", false)
	}
	// A pool of another size has the same name on the same cluster.
	resp := changes.response()
	resp.DeleteBeforeReplace = true
	return resp, nil
}

// Update changes or heals the pool in place.
func (r *NodePool) Update(ctx context.Context, req infer.UpdateRequest[NodePoolArgs, NodePoolState]) (resp infer.UpdateResponse[NodePoolState], err error) {
	call := callOf(ctx)
	pool, _ := req.Inputs.pool(call)
	if pool.Formerly = req.State.Name; req.DryRun {
		unknown := []string{"nodeList"}
		if req.State.Name = pool.Name; call.unknown("name") {
			unknown = append(unknown, "name")
		}
		return resp, call.previewAs(req.State, unknown...)
	}
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	resp.Output, err = applyPool(ctx, manager, req.State.ref(), pool, false)
	return resp, err
}

// Read refreshes the outputs, or adopts a pool by CLUSTER/POOL.
func (r *NodePool) Read(ctx context.Context, req infer.ReadRequest[NodePoolArgs, NodePoolState]) (resp infer.ReadResponse[NodePoolArgs, NodePoolState], err error) {
	clusterName, name, separated := strings.Cut(req.ID, "/")
	if !separated {
		return resp, fmt.Errorf("the ID of a pool is CLUSTER/POOL, not %q", req.ID)
	}
	manager, err := r.config.manager(cmp.Or(req.State.MinikubeHome, r.config.run.homeOf(cluster.Ref{Name: clusterName})))
	if err != nil {
		return resp, err
	}
	c, err := Attachment{ClusterName: clusterName, ClusterID: req.State.ClusterID}.find(ctx, manager.Observe)
	adopting := req.State.ClusterID == ""
	if c != nil && !adopting {
		name = c.PoolName(req.State.Name, string(callOf(ctx).urn)) // the ID keeps the first name
	}
	if err != nil || c == nil || c.Pool(name) == nil {
		if err == nil && adopting {
			err = fmt.Errorf("there is no pool %q on a cluster %q in %s", name, clusterName, manager.Home.Dir)
		}
		return resp, err
	}
	resp = infer.ReadResponse[NodePoolArgs, NodePoolState]{ID: req.ID, Inputs: req.Inputs, State: poolState(manager, c, name)}
	if adopting {
		resp.Inputs = poolArgs(clusterName, c.Pool(name))
	}
	return resp, nil
}

// Delete drains and removes the pool's nodes.
func (r *NodePool) Delete(ctx context.Context, req infer.DeleteRequest[NodePoolState]) (infer.DeleteResponse, error) {
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err == nil {
		err = manager.DeletePool(ctx, req.State.ref(), req.State.Name, request(ctx, nil))
	}
	return infer.DeleteResponse{}, unlessForeign(err)
}
