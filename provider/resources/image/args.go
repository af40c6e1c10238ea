package image

import (
	"context"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Args are an image's inputs.
type Args struct {
	attachment.Target
	Name    *string `pulumi:"name,optional"`
	Archive *string `pulumi:"archive,optional"`
	Pull    *bool   `pulumi:"pull,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Name, "An image of the host's Docker, by name, digest or ID. "+
		"With `archive`, the one of that archive's images to load.")
	a.Describe(&args.Archive, "The path of a Docker or OCI archive, plain or gzipped. "+
		"A gzipped one is read whole at every preview.")
	a.Describe(&args.Pull, "Has the host's Docker pull `name` if it lacks that image. The host's login is used, "+
		"and no credential enters the cluster. A preview never pulls. Defaults to false.")
}

func (args Args) source() feature.Source {
	return feature.Source{
		Name:    protocol.Text(args.Name),
		Archive: protocol.Text(args.Archive),
		Pull:    args.Pull != nil && *args.Pull,
	}
}

// Check validates the inputs that are known.
func (*Image) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[Args], error) {
	call := protocol.CallOf(ctx)
	return protocol.Check(ctx, req, func(args *Args) ([]options.Problem, error) {
		problems := protocol.NewProblems(call)
		args.Validate(call, problems)

		source := args.source()
		if source.Name == "" && source.Archive == "" && !call.Unknown("name", "archive") {
			problems.Addf("name", "give name, archive, or both")
		}
		if source.Name != "" {
			problems.Add("name", feature.CheckName(source.Name))
		}
		if source.Archive != "" && strings.Contains(source.Name, "@") {
			problems.Addf("name", "has a digest, which an archive does not keep; give the tag alone, or the image's ID")
		}
		if source.Pull && source.Archive != "" {
			problems.Addf(
				"pull",
				"can't be used with archive, which is a file and not in a registry; remove one of them",
			)
		} else if source.Pull {
			problems.Add("pull", feature.CheckPullable(source.Name))
		}
		return problems.List(), nil
	})
}
