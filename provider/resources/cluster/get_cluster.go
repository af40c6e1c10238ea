package cluster

import (
	"context"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
)

// GetCluster is the minikube:index:getCluster function.
type GetCluster struct{ Config *instance.Config }

// GetClusterArgs names the cluster to look up.
type GetClusterArgs struct {
	ClusterName string `pulumi:"clusterName"`
}

// Annotate describes the function.
func (f *GetCluster) Annotate(a infer.Annotator) {
	a.Describe(&f, "Returns the credentials and the condition of a cluster that exists, whoever made it. It changes nothing.")
}

// Annotate describes the arguments.
func (args *GetClusterArgs) Annotate(a infer.Annotator) {
	a.Describe(&args.ClusterName, "The name of the minikube profile.")
}

// Invoke looks the cluster up.
func (f *GetCluster) Invoke(ctx context.Context, req infer.FunctionRequest[GetClusterArgs]) (resp infer.FunctionResponse[ClusterState], err error) {
	site, err := f.Config.Site("")
	if err != nil {
		return resp, err
	}
	c, err := site.Observe(ctx, observe.Ref{Name: strings.TrimSpace(req.Input.ClusterName)})
	if err == nil {
		err = c.RequirePresent()
	}
	if err == nil {
		resp.Output, err = stateOf(c, ClusterState{})
		resp.Output.place(ctx, c)
	}
	return resp, err
}
