package image

import (
	"context"
	"errors"
	"fmt"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// previewCreate checks the image's source. The same run may yet build the image, so all outputs are unknown, and a
// missing image is only a warning.
func (r *Image) previewCreate(ctx context.Context, args Args) error {
	call := protocol.CallOf(ctx)
	destination, err := args.Resolve(ctx, r.config, attachment.Attachment{})
	if err != nil {
		return err
	}

	if !call.Unknown("name", "archive") {
		if err := previewSource(ctx, destination, r.sourceOf(ctx, args)); err != nil {
			return err
		}
	}
	// A provider never sees another provider's pods before they exist, so a new image comes with advice.
	if r.oldSources.Of(call.URN) == nil {
		r.policyAdvice.Do(func() { protocol.Log(ctx).Info(feature.PullPolicyAdvice) })
	}
	return call.PreviewAs(State{},
		"clusterName", "clusterId", "minikubeHome", "imageId", "ref", "repository", "tag", "tags")
}

func previewSource(ctx context.Context, destination attachment.Destination, source feature.Source) error {
	content, err := feature.Resolve(ctx, destination.Site, source)
	if errors.Is(err, feature.ErrNotFound) {
		previewMissing(ctx, destination, source, err)
		return nil
	}
	if err != nil {
		return err
	}
	if !content.IsForAnotherCPU() {
		return nil
	}

	err = destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			library := destination.Site.Library
			driver := library.Known(inputs, options.Driver).String()
			baseImage := library.Known(inputs, options.BaseImage).String()
			return feature.CheckCPUOfPlanned(ctx, destination.Site, driver, baseImage, content)
		},
		Existing: func(cluster *observe.Cluster) error { return feature.CheckCPU(ctx, cluster, content) },
		Observer: destination.Site.LocateNodes,
	})
	if errors.Is(err, feature.ErrCPUUnchecked) {
		protocol.Log(ctx).Warning(err.Error())
		return nil
	}
	return err
}

// previewMissing says where an image that the host lacks will come from, or else warns with notFound.
func previewMissing(ctx context.Context, destination attachment.Destination, source feature.Source, notFound error) {
	var onNodes, mayBeRestored bool
	// Neither check fails.
	_ = destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			hasSnapshot := inputs.Values[options.FromSnapshot].String() != ""
			mayBeRestored = hasSnapshot && source.Name != "" && !source.Edited
			return nil
		},
		Existing: func(cluster *observe.Cluster) error {
			content, _ := feature.FindOnNodes(ctx, cluster, source)
			onNodes = content != nil
			return nil
		},
		Observer: destination.Site.SharedNodes,
	})

	log := protocol.Log(ctx)
	switch {
	case onNodes:
		log.Info(fmt.Sprintf("The host has no %s, so the nodes' copy will be used", source.Name))
	case source.Pull && mayBeRestored:
		log.Info(fmt.Sprintf("The host's Docker will pull %s, unless the snapshot has it", source.Name))
	case source.Pull:
		log.Info("The host's Docker will pull " + source.Name)
	case mayBeRestored:
		log.Info(fmt.Sprintf("The host has no %s, so it must be in the snapshot that the cluster is made from",
			source.Name))
	case !protocol.CallOf(ctx).Unknown("pull"):
		log.Warning(notFound.Error())
	}
}
