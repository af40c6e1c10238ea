// Package attachment ties a resource to the cluster that it is on. The resource embeds Target in its inputs and
// Attachment in its outputs, and this package finds the cluster from either.
package attachment

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

// Attachment holds the outputs that say which cluster a resource is on. It is empty before the resource is created.
type Attachment struct {
	ClusterName  string `pulumi:"clusterName" from:"clusterName"`
	ClusterID    string `pulumi:"clusterId" from:"clusterId"`
	MinikubeHome string `pulumi:"minikubeHome" from:"provider.minikubeHome"`
}

// Annotate describes the outputs. infer also calls it for each struct that embeds Attachment.
func (s *Attachment) Annotate(a infer.Annotator) {
	a.Describe(&s.ClusterName, "The name of the cluster.")
	a.Describe(&s.ClusterID, "The identity of the cluster.")
	a.Describe(&s.MinikubeHome, "The folder that holds the cluster's profile.")
}

// To returns the outputs of a resource that is on the cluster.
func To(cluster *observe.Cluster) Attachment {
	return Attachment{ClusterName: cluster.Name, ClusterID: cluster.ID, MinikubeHome: cluster.Site.Home.Dir}
}

// Ref returns a reference to the cluster.
func (s Attachment) Ref() observe.Ref {
	return observe.Ref{Name: s.ClusterName, ID: s.ClusterID}
}

// Observer is one of the methods of observe.Site that observe a cluster. They differ in how much they find out.
type Observer func(context.Context, observe.Ref) (*observe.Cluster, error)

// Find observes the cluster. It returns nil, and no error, if the cluster is gone or has been replaced.
func (s Attachment) Find(ctx context.Context, observer Observer) (*observe.Cluster, error) {
	cluster, err := observer(ctx, s.Ref())
	if errors.Is(err, observe.ErrForeign) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	if !cluster.HasData() || replace.Superseded(cluster) {
		return nil, nil
	}
	return cluster, nil
}
