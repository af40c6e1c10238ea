package nodepool

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

type readResponse = infer.ReadResponse[Args, State]

// Read refreshes the outputs, or imports a pool by the ID CLUSTER/POOL.
func (r *NodePool) Read(ctx context.Context, req infer.ReadRequest[Args, State]) (readResponse, error) {
	clusterName, poolName, hasSlash := strings.Cut(req.ID, "/")
	if !hasSlash {
		return readResponse{}, fmt.Errorf("the ID of a pool is CLUSTER/POOL, not %q", req.ID)
	}

	homeInThisRun := r.config.Run().HomeOf(observe.Ref{Name: clusterName})
	site, err := r.config.Site(cmp.Or(req.State.MinikubeHome, homeInThisRun))
	if err != nil {
		return readResponse{}, err
	}
	attached := attachment.Attachment{ClusterName: clusterName, ClusterID: req.State.ClusterID}
	c, err := attached.Find(ctx, site.Observe)
	if err != nil {
		return readResponse{}, err
	}

	isImport := req.State.ClusterID == ""
	if !isImport {
		return refresh(ctx, c, req), nil
	}

	if c == nil || scaling.DescribePool(c, poolName) == nil {
		err := fmt.Errorf("there is no pool %q on a cluster %q in %s", poolName, clusterName, site.Home.Dir)
		return readResponse{}, err
	}
	args := argsOf(clusterName, scaling.DescribePool(c, poolName))
	return readResponse{ID: req.ID, Inputs: args, State: stateOf(c, poolName)}, nil
}

// refresh returns the pool's present outputs. If the cluster or the pool is gone, the response has no ID, which makes
// Pulumi drop the resource.
func refresh(ctx context.Context, c *observe.Cluster, req infer.ReadRequest[Args, State]) readResponse {
	if c == nil {
		return readResponse{}
	}

	// The name in the ID is not used, because the pool may have been renamed since.
	name := spec.PoolName(c, req.State.Name, string(protocol.CallOf(ctx).URN))
	if scaling.DescribePool(c, name) == nil {
		return readResponse{}
	}
	return readResponse{ID: req.ID, Inputs: req.Inputs, State: stateOf(c, name)}
}

// argsOf returns the inputs that describe an existing pool.
func argsOf(clusterName string, pool *spec.PoolInputs) Args {
	args := Args{
		ClusterName: &clusterName,
		Name:        &pool.Name,
		NodeCount:   &pool.Count,
		Labels:      pool.Labels,
	}
	for _, stored := range pool.Taints {
		taint := Taint{Key: stored.Key, Effect: stored.Effect}
		if stored.Value != "" {
			taint.Value = &stored.Value
		}
		args.Taints = append(args.Taints, taint)
	}

	if pool.CPUs != nil {
		args.CPUs = options.Named(options.Cpus).Input(pool.CPUs)
	}
	if pool.Memory != nil {
		args.Memory = options.Named(options.Memory).Input(pool.Memory)
	}
	return args
}
