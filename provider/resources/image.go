package resources

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Image is the minikube:index:Image resource. Its ID is a random token, by which the cluster's
// record tells it from its replacement.
type Image struct{ Config *instance.Config }

// ImageArgs are an image's inputs.
type ImageArgs struct {
	AttachmentArgs
	Name    *string `pulumi:"name,optional"`
	Archive *string `pulumi:"archive,optional"`
}

// ImageState holds an image's outputs.
type ImageState struct {
	Attachment
	ImageID string   `pulumi:"imageId" from:"name"`
	Ref     string   `pulumi:"ref" from:"name"`
	Tags    []string `pulumi:"tags,optional" from:"name"`
}

var (
	_ infer.CustomResource[ImageArgs, ImageState] = (*Image)(nil)
	_ infer.CustomCheck[ImageArgs]                = (*Image)(nil)
	_ infer.CustomDiff[ImageArgs, ImageState]     = (*Image)(nil)
	_ infer.CustomRead[ImageArgs, ImageState]     = (*Image)(nil)
	_ infer.CustomUpdate[ImageArgs, ImageState]   = (*Image)(nil)
	_ infer.CustomDelete[ImageState]              = (*Image)(nil)
)

// Annotate describes the resource.
func (r *Image) Annotate(a infer.Annotator) {
	a.Describe(&r, "An image of the host's Docker, or of a tar archive, on every node of a cluster. "+
		"Use `ref` in a pod: it changes with the content, so a rebuilt image rolls out by itself.")
}

// Annotate describes the inputs.
func (args *ImageArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Name, "An image of the host's Docker, by name, digest or ID. With `archive`, the one of that archive's images to load.")
	a.Describe(&args.Archive, "The path of a Docker or OCI archive, plain or gzipped. A gzipped one is read whole at every preview.")
}

// Annotate describes the outputs.
func (s *ImageState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.ImageID, "The image's ID, as `sha256:` and a digest.")
	a.Describe(&s.Ref, "A name for the image on the nodes that changes with its content. No registry serves it, so it is never pulled.")
	a.Describe(&s.Tags, "Every name that the image was given on the nodes: `ref`, then its own.")
}

func (args ImageArgs) source() image.Source {
	return image.Source{Name: protocol.Text(args.Name), Archive: protocol.Text(args.Archive)}
}

// Check validates the inputs that are known.
func (*Image) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[ImageArgs], error) {
	args, failures, err := infer.DefaultCheck[ImageArgs](ctx, req.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[ImageArgs]{Inputs: args, Failures: failures}, err
	}
	c, source := protocol.CallOf(ctx), args.source()
	problems := args.problems(c)
	if !c.Unknown("name", "archive") && source == (image.Source{}) {
		problems = append(problems, options.Problem{Property: "name", Reason: "give name, archive, or both"})
	}
	if err := image.CheckName(source.Name); err != nil && source.Name != "" {
		problems = append(problems, options.Problem{Property: "name", Reason: err.Error()})
	}
	if source.Archive != "" && strings.Contains(source.Name, "@") {
		problems = append(problems, options.Problem{Property: "name", Reason: "has a digest, which an archive does not keep; give the tag alone, or the image's ID"})
	}
	return infer.CheckResponse[ImageArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, problems)}, nil
}

// Create loads the image into every node.
func (r *Image) Create(ctx context.Context, req infer.CreateRequest[ImageArgs]) (resp infer.CreateResponse[ImageState], err error) {
	call := protocol.CallOf(ctx)
	if !req.DryRun {
		resp.ID = strings.ToLower(rand.Text())
		resp.Output, err = r.load(ctx, req.Inputs, resp.ID, ImageState{})
		return resp, err
	}
	site, _, err := resolve(ctx, r.Config, req.Inputs.AttachmentArgs, Attachment{})
	if err != nil {
		return resp, err
	}
	// The same run may yet build the image, so its content is unknown and its absence no error.
	if !call.Unknown("name", "archive") {
		if _, err := image.Resolve(ctx, site, req.Inputs.source()); errors.Is(err, image.ErrNotFound) {
			protocol.Log(ctx).Warning(err.Error())
		} else if err != nil {
			return resp, err
		}
	}
	return resp, call.PreviewAs(ImageState{}, "clusterName", "clusterId", "minikubeHome", "imageId", "ref", "tags")
}

func (r *Image) load(ctx context.Context, args ImageArgs, token string, prior ImageState) (ImageState, error) {
	site, ref, err := resolve(ctx, r.Config, args.AttachmentArgs, prior.Attachment)
	if err != nil {
		return ImageState{}, err
	}
	ref.ID = cmp.Or(ref.ID, prior.ClusterID)
	content, err := image.Resolve(ctx, site, args.source())
	if err != nil {
		return ImageState{}, err
	}
	content.Keep(prior.ImageID, prior.Ref)
	protocol.CallOf(ctx).HideDerived("name", content.Tags...)
	request := protocol.Request(ctx)
	request.NodesOnly = true
	c, err := operation.Run(ctx, site, "image", ref, request, func(h *operation.Handle) error { return image.Load(ctx, h, content, token) })
	if err != nil && !protocol.Touched(err) {
		return ImageState{}, err
	}
	return ImageState{Attachment: attachedTo(c), ImageID: content.ID, Ref: content.Ref, Tags: content.Tags}, protocol.Partial(err)
}

// Diff replaces the resource when the content changes, and updates it when a node lacks the image.
// The replacement creates first: pods need the old image until they have rolled over.
func (r *Image) Diff(ctx context.Context, req infer.DiffRequest[ImageArgs, ImageState]) (p.DiffResponse, error) {
	changes := protocol.ChangeSet{}
	err := r.findChanges(ctx, req, changes)
	return changes.Response(), err
}

func (r *Image) findChanges(ctx context.Context, req infer.DiffRequest[ImageArgs, ImageState], changes protocol.ChangeSet) error {
	call := protocol.CallOf(ctx)
	for _, name := range []string{"name", "archive"} {
		if call.Unknown(name) {
			changes.Input(call, name, true)
		}
	}
	req.Inputs.replace(changes, call, req.State.Attachment)
	if changes.Replaces() {
		return nil
	}
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return err
	}
	content, err := image.Resolve(ctx, site, req.Inputs.source())
	if err == nil {
		content.Keep(req.State.ImageID, req.State.Ref)
	}
	// The nodes' copies stand for a source that the host no longer has.
	old := ImageArgs{Name: new(protocol.OldText(call, "name")), Archive: new(protocol.OldText(call, "archive"))}
	onNodesAlone := errors.Is(err, image.ErrNotFound) && req.Inputs.source() == old.source()
	switch {
	case onNodesAlone:
	case errors.Is(err, image.ErrNotFound), err == nil && !slices.Equal(content.Tags, req.State.Tags):
		changes.Drift("imageId", true)
		return nil
	case err != nil:
		return err
	}
	c, err := req.State.find(ctx, site.SharedNodes)
	if err != nil || c == nil {
		changes.Drift("clusterId", true)
		return err
	}
	lacking, err := image.NodesOf(c).Lacking(ctx, c.RunningMachines(), req.State.Ref)
	if err != nil && ctx.Err() == nil {
		// The cluster's own update may yet start the node's runtime, and Diff is asked again after it.
		protocol.Log(ctx).Info("The nodes can't tell which images they have")
		changes.Drift("tags", false)
		return nil
	}
	if len(lacking) > 0 {
		protocol.Log(ctx).Info("The image is missing on " + strings.Join(lacking, ", "))
		changes.Drift("tags", onNodesAlone) // this run may yet build it, with other content
	}
	return err
}

// Update loads the image into the nodes that lack it.
func (r *Image) Update(ctx context.Context, req infer.UpdateRequest[ImageArgs, ImageState]) (resp infer.UpdateResponse[ImageState], err error) {
	if req.DryRun {
		return resp, protocol.CallOf(ctx).PreviewAs(req.State)
	}
	resp.Output, err = r.load(ctx, req.Inputs, req.ID, req.State)
	return resp, err
}

// Read drops the resource when its cluster is gone.
func (r *Image) Read(ctx context.Context, req infer.ReadRequest[ImageArgs, ImageState]) (resp infer.ReadResponse[ImageArgs, ImageState], err error) {
	if req.State.ClusterID == "" {
		return resp, errors.New("an Image can't be imported or read by ID; declare it, and nodes that have it are left as they are")
	}
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	if c, err := req.State.find(ctx, site.SharedNodes); err != nil || c == nil {
		return resp, err
	}
	return infer.ReadResponse[ImageArgs, ImageState](req), nil
}

// Delete takes the image off the running nodes, unless another Image uses it.
func (r *Image) Delete(ctx context.Context, req infer.DeleteRequest[ImageState]) (infer.DeleteResponse, error) {
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err == nil {
		_, err = operation.Run(ctx, site, "image-delete", req.State.ref(), protocol.Request(ctx), func(h *operation.Handle) error { return image.Unload(ctx, h, req.ID) })
	}
	return infer.DeleteResponse{}, cluster.UnlessForeign(err)
}
