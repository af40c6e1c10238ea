package restore

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Args are a restore's inputs.
type Args struct {
	attachment.Target
	Path       string   `pulumi:"path"`
	Claims     []string `pulumi:"claims,optional"`
	Triggers   []any    `pulumi:"triggers,optional"`
	OnCreate   *bool    `pulumi:"onCreate,optional"`
	Passphrase *string  `pulumi:"passphrase,optional" provider:"secret"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Path, "A `Snapshot`'s file, of claims or of a whole cluster. It may be from another cluster.")
	a.Describe(&args.Claims, "The claims to overwrite, at most 100: each `NAMESPACE/NAME`, or `NAME` in `default`. "+
		"They must be bound. Default: all in the file.")
	a.Describe(&args.Triggers, "Any values. When one changes, the claims are overwritten again. "+
		"A change of another input, or of the file, waits for that.")
	a.Describe(&args.Passphrase, "The `passphrase` that the file was saved with. A file that is not encrypted opens "+
		"with or without it. It is always secret.")
	a.Describe(&args.OnCreate, "Whether to overwrite the claims when this resource is created. With `false`, only a "+
		"change of `triggers` does so, and the file need not exist until then. Default: `true`.")
}

// waitsForTriggers reports whether the program has turned the restore at creation off. It returns false while
// onCreate is unknown.
func (args Args) waitsForTriggers(call *protocol.Call) bool {
	return !call.Unknown("onCreate") && args.OnCreate != nil && !*args.OnCreate
}

// Check validates the inputs that are known.
func (*Restore) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[Args], error) {
	call := protocol.CallOf(ctx)
	return protocol.Check(ctx, req, func(args *Args) ([]options.Problem, error) {
		problems := protocol.NewProblems(call)
		args.Validate(call, problems)
		backup.ValidateClaims(call, args.Claims, problems)
		backup.ValidatePassphrase(args.Passphrase, problems)

		_, err := backup.ParsePath(args.Path)
		problems.Add("path", err)
		return problems.List(), nil
	})
}

// errSubstitute refuses a file that a Snapshot wrote in place of a lost one. It has later data than the user expects.
var errSubstitute = errors.New("path: this is not the data that its Snapshot first saved. " +
	"That file was lost, or its path changed, and later data is saved in its place. " +
	"Put the first file at this path, or change the Snapshot's triggers to save the present data on purpose")

func (args Args) ref() snapshot.Ref {
	return snapshot.Ref{Path: backup.Path(args.Path), Passphrase: backup.Passphrase(args.Passphrase)}
}

// openFile opens the snapshot. It also returns, for each claim to restore, the folder in the file that has its data.
func (args Args) openFile() (*snapshot.File, map[string]string, error) {
	ref := args.ref()
	file, err := snapshot.Open(ref)
	if err != nil {
		return nil, nil, badFileError(ref.Path, err)
	}
	if file.Substitute {
		return nil, nil, errors.Join(errSubstitute, file.Close())
	}

	folders, err := file.Members(backup.ClaimNames(args.Claims))
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, folders, nil
}

func badFileError(path string, cause error) error {
	if snapshot.IsPassphraseError(cause) {
		return fmt.Errorf("passphrase: %s %w; give the one that it was saved with. No claim was changed", path, cause)
	}
	return fmt.Errorf("path: %s %w; give a Snapshot's file. No claim was changed", path, cause)
}
