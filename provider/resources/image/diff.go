package image

import (
	"context"
	"errors"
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
	old := Args{Name: new(call.OldText("name")), Archive: new(call.OldText("archive"))}.source()
	r.oldSources.Update(call.URN, func(source **feature.Source) { *source = &old })

	changes, err := r.diffImage(ctx, req.Inputs, req.State)
	if err != nil {
		return p.DiffResponse{}, err
	}
	// Only an update can give a program the outputs that an earlier release did not store.
	if req.State.Repository == "" && !changes.Replaces() {
		changes.AddDrift("repository", protocol.InPlace)
	}
	return changes.Response(), nil
}

// diffImage compares the state with the inputs, with the image's source and with the nodes.
func (r *Image) diffImage(ctx context.Context, args Args, state State) (protocol.ChangeSet, error) {
	call := protocol.CallOf(ctx)
	changes := protocol.ChangeSet{}

	for _, input := range []string{"name", "archive"} {
		if call.Unknown(input) {
			changes.AddInput(call, input, protocol.Replace)
		}
	}
	args.ReplaceIfMoved(call, state.Attachment, changes)
	if changes.Replaces() {
		return changes, nil
	}

	site, err := r.config.Site(state.MinikubeHome)
	if err != nil {
		return nil, err
	}
	cluster, err := state.Find(ctx, site.SharedNodes)
	if err != nil {
		return nil, err
	}
	if cluster == nil {
		changes.AddDrift("clusterId", protocol.Replace)
		return changes, nil
	}
	warnOfStuckPods(ctx, cluster, state)

	source, err := compareSource(ctx, cluster, r.sourceOf(ctx, args), state)
	if err != nil {
		return nil, err
	}
	if source.changed {
		changes.AddDrift("imageId", protocol.Replace)
		return changes, nil
	}
	// The next diff will not know of the edit, so its names are recorded now, even if the nodes happen to have them.
	if source.renamed {
		changes.AddDrift("tags", protocol.InPlace)
		return changes, nil
	}
	return changes, diffNodes(ctx, cluster, state, source, changes)
}

// sourceStatus says how the image on the host, or in the archive, compares with the one that was loaded.
type sourceStatus struct {
	changed bool
	// gone means that the inputs are the same, but the host does not have the image. The nodes' copies will do.
	gone bool
	// newNames are the names that the same image has gained since it was loaded, as far as the nodes can hold them.
	newNames []string
	// renamed means that there are newNames, and that the inputs were edited.
	renamed bool
}

func compareSource(
	ctx context.Context, cluster *observe.Cluster, source feature.Source, state State,
) (sourceStatus, error) {
	content, err := feature.Resolve(ctx, cluster.Site, source)
	if errors.Is(err, feature.ErrNotFound) {
		return sourceStatus{changed: source.Edited, gone: !source.Edited}, nil
	}
	if err != nil {
		return sourceStatus{}, err
	}

	content.Keep(state.ImageID, state.ImageRef)
	content.KeepRecorded(cluster, state.ImageRef)
	if content.Supersedes(state.Tags) {
		return sourceStatus{changed: true}, nil
	}
	newNames := feature.NodesOf(cluster).Nameable(content.NamesBeyond(state.ImageID, state.Tags))
	return sourceStatus{newNames: newNames, renamed: source.Edited && len(newNames) > 0}, nil
}

// diffNodes records a change if a running node lacks the image, or one of its new names.
func diffNodes(
	ctx context.Context, cluster *observe.Cluster, state State, source sourceStatus, changes protocol.ChangeSet,
) error {
	names := append([]string{state.ImageRef}, source.newNames...)
	lacking, err := feature.NodesOf(cluster).Lacking(ctx, cluster.RunningMachines(), names...)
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
		// If the source is gone, this run may yet build or pull it again, with other content.
		changes.AddDrift("tags", protocol.ReplaceIf(source.gone))
	}
	return nil
}

// warnOfStuckPods names the pods that can't start, because their pull policy ignores the loaded image.
func warnOfStuckPods(ctx context.Context, cluster *observe.Cluster, state State) {
	if warning := feature.DescribeStuckPods(ctx, cluster, state.Tags); warning != "" {
		protocol.Log(ctx).Warning(warning)
	}
}
