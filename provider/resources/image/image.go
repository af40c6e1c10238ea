// Package image is the Image resource, which puts a container image on every node of a cluster.
package image

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:Image"

// Image is the resource. Its ID is a random token, by which the cluster's record tells it from its replacement.
type Image struct {
	config *instance.Config
	// oldSources holds the previous source of each resource that this run has diffed. A create uses it to tell whether
	// it is a replacement, and whether the user has edited the source.
	oldSources instance.Notes[*feature.Source]
	// policyAdvice keeps a run with many new images from repeating the same advice.
	policyAdvice sync.Once
}

var _ protocol.Lifecycle[Args, State] = (*Image)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	definition := protocol.Define(Token, &Image{config: config})
	definition.PatchSchema = patchSchema
	return definition
}

func patchSchema(spec *schema.PackageSpec) {
	protocol.RequireList(spec, Token, "tags")

	// Every Image has these outputs after an update, and only a state from before they existed lacks them.
	resource := spec.Resources[Token]
	resource.Required = append(resource.Required, "repository", "tag")
	spec.Resources[Token] = resource
}

// Annotate describes the resource.
func (r *Image) Annotate(a infer.Annotator) {
	a.Describe(&r, "An image of the host's Docker, or of a tar archive, on every node of a cluster. "+
		"Use `ref` in a pod: it changes with the content, so a rebuilt image rolls out by itself.")
}

// State holds an image's outputs.
type State struct {
	attachment.Attachment
	ImageID    string   `pulumi:"imageId" from:"name"`
	ImageRef   string   `pulumi:"ref" from:"name"`
	Repository string   `pulumi:"repository,optional" from:"name"`
	Tag        string   `pulumi:"tag,optional" from:"name"`
	Tags       []string `pulumi:"tags,optional" from:"name"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.ImageID, "The image's ID, as `sha256:` and a digest.")
	a.Describe(&s.ImageRef, "A name for the image on the nodes that changes with its content. No registry serves it, "+
		"so a pod's `imagePullPolicy` must be `IfNotPresent`, which is the default for it, or `Never`.")
	a.Describe(&s.Repository, "The part of `ref` before the colon, for a chart that takes an image in parts.")
	a.Describe(&s.Tag, "The part of `ref` after the colon. It changes with the content, and fits in an object's name.")
	a.Describe(&s.Tags, "Every name that the image was given on the nodes: `ref`, then its own.")
}

// withRefParts returns the state with the outputs that follow from its ref.
func (s State) withRefParts() State {
	s.Repository, s.Tag = feature.SplitRef(s.ImageRef)
	return s
}

// Create loads the image into every node.
func (r *Image) Create(ctx context.Context, req infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	if req.DryRun {
		return infer.CreateResponse[State]{}, r.previewCreate(ctx, req.Inputs)
	}

	id := strings.ToLower(rand.Text())
	state, err := r.load(ctx, id, req.Inputs, State{})
	return infer.CreateResponse[State]{ID: id, Output: state}, err
}

// Update loads the image into the nodes that lack it.
func (r *Image) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	if req.DryRun {
		return infer.UpdateResponse[State]{}, protocol.CallOf(ctx).PreviewAs(req.State.withRefParts())
	}

	// A state that only lacks the parts of its ref needs neither a running cluster nor the host's image.
	if req.State.Repository == "" {
		changes, err := r.diffImage(ctx, req.Inputs, req.State)
		if err == nil && len(changes) == 0 {
			return infer.UpdateResponse[State]{Output: req.State.withRefParts()}, nil
		}
	}

	state, err := r.load(ctx, req.ID, req.Inputs, req.State)
	return infer.UpdateResponse[State]{Output: state}, err
}

// load does a create or an update. If it fails after it has changed a node, it returns a state with a partial failure.
func (r *Image) load(ctx context.Context, id string, args Args, prior State) (State, error) {
	destination, err := args.Resolve(ctx, r.config, prior.Attachment)
	if err != nil {
		return State{}, err
	}
	ref := destination.Ref
	ref.ID = cmp.Or(ref.ID, prior.ClusterID)

	content, err := obtain(ctx, destination.Site, ref, r.sourceOf(ctx, args))
	if err != nil {
		return State{}, err
	}
	content.Keep(prior.ImageID, prior.ImageRef)
	protocol.CallOf(ctx).HideDerived("name", content.Tags...)

	request := protocol.OperationRequest(ctx)
	request.NodesOnly = true
	cluster, err := operation.Run(ctx, destination.Site, "image", ref, request, func(h *operation.Handle) error {
		return feature.Load(ctx, h, content, id)
	})
	if protocol.FailedBeforeChanges(err) {
		return State{}, err
	}

	state := State{Attachment: attachment.To(cluster), ImageID: content.ID, ImageRef: content.Ref, Tags: content.Tags}
	return state.withRefParts(), protocol.Partial(err)
}

// sourceOf returns the source that the inputs name. It keeps the spellings of a secret name out of later messages.
func (r *Image) sourceOf(ctx context.Context, args Args) feature.Source {
	call := protocol.CallOf(ctx)
	source := args.source()
	call.HideDerived("name", feature.Spellings(source.Name)...)

	if old := r.oldSources.Of(call.URN); old != nil {
		source.Edited = source.Name != old.Name || source.Archive != old.Archive
	}
	return source
}

// obtain finds the image on the host. If the host lacks it, obtain takes it from restored nodes, or pulls it.
func obtain(ctx context.Context, site *observe.Site, ref observe.Ref, source feature.Source) (*feature.Image, error) {
	content, notFound := feature.Resolve(ctx, site, source)
	if !errors.Is(notFound, feature.ErrNotFound) {
		return content, notFound
	}

	request := protocol.OperationRequest(ctx)
	request.NodesOnly = true
	_, err := operation.Run(ctx, site, "image-find", ref, request, func(h *operation.Handle) error {
		var err error
		content, err = feature.FindElsewhere(ctx, h, source)
		return err
	})
	if err != nil {
		return nil, err
	}
	if content == nil {
		return nil, notFound
	}
	return content, nil
}

// Read drops the resource from the state when its cluster is gone.
func (r *Image) Read(ctx context.Context, req infer.ReadRequest[Args, State]) (infer.ReadResponse[Args, State], error) {
	var none infer.ReadResponse[Args, State]
	if req.State.ClusterID == "" {
		return none, errors.New("an Image can't be imported or read by ID; declare it in the program. " +
			"Nodes that already have the image are left as they are")
	}

	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return none, err
	}
	cluster, err := req.State.Find(ctx, site.SharedNodes)
	if err != nil {
		return none, err
	}

	if cluster == nil {
		return none, nil // a response with no ID tells Pulumi that the resource is gone
	}
	req.State = req.State.withRefParts()
	return infer.ReadResponse[Args, State](req), nil
}

// Delete removes the image from the running nodes, unless another Image uses it.
func (r *Image) Delete(ctx context.Context, req infer.DeleteRequest[State]) (infer.DeleteResponse, error) {
	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return infer.DeleteResponse{}, err
	}

	request := protocol.OperationRequest(ctx)
	_, err = operation.Run(ctx, site, "image-delete", req.State.Ref(), request, func(h *operation.Handle) error {
		return feature.Unload(ctx, h, req.ID)
	})
	return infer.DeleteResponse{}, protocol.IgnoreForeign(err)
}
