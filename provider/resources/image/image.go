// Package image is the Image resource, which puts a container image on every node of a cluster.
package image

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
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
}

// Annotate describes the resource.
func (r *Image) Annotate(a infer.Annotator) {
	a.Describe(&r, "An image of the host's Docker, or of a tar archive, on every node of a cluster. "+
		"Use `ref` in a pod: it changes with the content, so a rebuilt image rolls out by itself.")
}

// State holds an image's outputs.
type State struct {
	attachment.Attachment
	ImageID  string   `pulumi:"imageId" from:"name"`
	ImageRef string   `pulumi:"ref" from:"name"`
	Tags     []string `pulumi:"tags,optional" from:"name"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.ImageID, "The image's ID, as `sha256:` and a digest.")
	a.Describe(&s.ImageRef, "A name for the image on the nodes that changes with its content. "+
		"No registry serves it, so it is never pulled.")
	a.Describe(&s.Tags, "Every name that the image was given on the nodes: `ref`, then its own.")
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

// previewCreate checks the image's source. The same run may yet build the image, so all outputs are unknown, and a
// missing image is only a warning.
func (r *Image) previewCreate(ctx context.Context, args Args) error {
	call := protocol.CallOf(ctx)
	destination, err := args.Resolve(ctx, r.config, attachment.Attachment{})
	if err != nil {
		return err
	}

	if !call.Unknown("name", "archive") {
		_, err := feature.Resolve(ctx, destination.Site, args.source())
		switch {
		case errors.Is(err, feature.ErrNotFound):
			protocol.Log(ctx).Warning(err.Error())
		case err != nil:
			return err
		}
	}
	return call.PreviewAs(State{}, "clusterName", "clusterId", "minikubeHome", "imageId", "ref", "tags")
}

// Update loads the image into the nodes that lack it.
func (r *Image) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	if req.DryRun {
		return infer.UpdateResponse[State]{}, protocol.CallOf(ctx).PreviewAs(req.State)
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

	content, err := feature.Resolve(ctx, destination.Site, args.source())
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
	return state, protocol.Partial(err)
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
