package image

import (
	"context"
	"errors"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Diff replaces the resource when the image's content changes, and updates it when a node lacks the image. The
// replacement is created before the old image is deleted, because pods need that until they have rolled over.
func (r *Image) Diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	call := protocol.CallOf(ctx)
	changes := protocol.ChangeSet{}

	for _, input := range []string{"name", "archive"} {
		if call.Unknown(input) {
			changes.AddInput(call, input, protocol.Replace)
		}
	}
	req.Inputs.ReplaceIfMoved(call, req.State.Attachment, changes)
	if changes.Replaces() {
		return changes.Response(), nil
	}

	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	source, err := compareSource(ctx, site, req.Inputs, req.State)
	if err != nil {
		return p.DiffResponse{}, err
	}
	if source == sourceChanged {
		changes.AddDrift("imageId", protocol.Replace)
		return changes.Response(), nil
	}

	if err := diffNodes(ctx, site, req.State, source, changes); err != nil {
		return p.DiffResponse{}, err
	}
	return changes.Response(), nil
}

// sourceStatus says how the image on the host, or in the archive, compares with the one that was loaded.
type sourceStatus int

const (
	sourceUnchanged sourceStatus = iota
	sourceChanged
	// sourceGone means that the inputs are the same, but the host no longer has the image. The nodes' copies will do.
	sourceGone
)

func compareSource(ctx context.Context, site *observe.Site, args Args, state State) (sourceStatus, error) {
	content, err := feature.Resolve(ctx, site, args.source())
	if errors.Is(err, feature.ErrNotFound) {
		call := protocol.CallOf(ctx)
		old := Args{Name: new(call.OldText("name")), Archive: new(call.OldText("archive"))}
		if args.source() == old.source() {
			return sourceGone, nil
		}
		return sourceChanged, nil
	}
	if err != nil {
		return sourceUnchanged, err
	}

	content.Keep(state.ImageID, state.ImageRef)
	if !slices.Equal(content.Tags, state.Tags) {
		return sourceChanged, nil
	}
	return sourceUnchanged, nil
}

// diffNodes records a change if the cluster is gone, or a running node lacks the image.
func diffNodes(
	ctx context.Context, site *observe.Site, state State, source sourceStatus, changes protocol.ChangeSet,
) error {
	cluster, err := state.Find(ctx, site.SharedNodes)
	if err != nil {
		return err
	}
	if cluster == nil {
		changes.AddDrift("clusterId", protocol.Replace)
		return nil
	}

	lacking, err := feature.NodesOf(cluster).Lacking(ctx, cluster.RunningMachines(), state.ImageRef)
	if err != nil {
		if ctx.Err() != nil {
			return err
		}
		// The cluster's own update may yet start the node's runtime, and Pulumi calls Diff again after that.
		protocol.Log(ctx).Info("The nodes can't tell which images they have")
		changes.AddDrift("tags", protocol.InPlace)
		return nil
	}

	if len(lacking) > 0 {
		protocol.Log(ctx).Info("The image is missing on " + strings.Join(lacking, ", "))
		// If the source is gone, this run may yet build it again, with other content.
		changes.AddDrift("tags", protocol.ReplaceIf(source == sourceGone))
	}
	return nil
}
