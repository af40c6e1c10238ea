package resources

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// A listener is a resource that answers on the host's loopback, and moves with its cluster: a Forward or an IngressController.

// previewListener refuses a cluster that can't have one. It updates the outputs that tell of the cluster, and names those that are unknown.
func previewListener(ctx context.Context, config *instance.Config, on AttachmentArgs, attachment *Attachment, driver *string) (unknown []string, err error) {
	site, ref, err := resolve(ctx, config, on, *attachment)
	if err != nil {
		return nil, err
	}
	unknown = []string{"clusterId", "minikubeHome", "driverInUse"}
	planned := func(inputs *options.Parsed) error {
		return forward.CheckOn(site.Library.Known(inputs, options.Driver).String(), !inputs.Values[options.NoKubernetes].Bool())
	}
	err = checkAhead(ctx, config.Run(), ref, site.LocateNodes, planned, func(c *observe.Cluster) error {
		*attachment, *driver, unknown = attachedTo(c), c.Driver, nil
		return forward.CheckOn(c.Driver, c.HasKubernetes())
	})
	if attachment.ClusterName = ref.Name; !on.previewsName(protocol.CallOf(ctx)) {
		unknown = append(unknown, "clusterName")
	}
	return unknown, err
}

// diffListener looks at the cluster unless an input has changed. What it finds shows as a change of that output.
func diffListener(
	ctx context.Context, config *instance.Config, on Attachment, changes protocol.ChangeSet, kind, output string, look func(*observe.Cluster) (string, error),
) (p.DiffResponse, error) {
	if len(changes) > 0 {
		return changes.Response(), nil
	}
	site, err := config.Site(on.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	c, err := on.find(ctx, site.SharedObserve)
	drift := "its cluster has been replaced, or is gone"
	if c != nil && err == nil {
		drift, err = look(c)
	}
	if drift != "" && err == nil {
		protocol.Log(ctx).Info("The " + kind + " needs an update: " + drift)
		changes.Drift(output, false)
	}
	return changes.Response(), err
}
