package cluster

import (
	"context"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
)

const getClusterToken = "minikube:index:getCluster"

// GetCluster is the function getCluster.
type GetCluster struct {
	config *instance.Config
}

// GetClusterArgs names the cluster to look up.
type GetClusterArgs struct {
	ClusterName string `pulumi:"clusterName"`
}

// Annotate describes the function.
func (f *GetCluster) Annotate(a infer.Annotator) {
	a.Describe(&f, "Returns the credentials and the condition of a cluster that exists, whoever made it. "+
		"It changes nothing.")
}

// Annotate describes the arguments.
func (args *GetClusterArgs) Annotate(a infer.Annotator) {
	a.Describe(&args.ClusterName, "The name of the minikube profile.")
}

// Invoke observes the cluster, and returns the outputs that a Cluster resource would have.
func (f *GetCluster) Invoke(
	ctx context.Context, req infer.FunctionRequest[GetClusterArgs],
) (infer.FunctionResponse[State], error) {
	site, err := f.config.Site("")
	if err != nil {
		return infer.FunctionResponse[State]{}, err
	}
	c, err := site.Observe(ctx, observe.Ref{Name: strings.TrimSpace(req.Input.ClusterName)})
	if err != nil {
		return infer.FunctionResponse[State]{}, err
	}
	if err := c.RequirePresent(); err != nil {
		return infer.FunctionResponse[State]{}, err
	}

	state, err := stateOf(c, State{})
	if err != nil {
		return infer.FunctionResponse[State]{}, err
	}
	state.setLocation(ctx, c)
	return infer.FunctionResponse[State]{Output: state}, nil
}
