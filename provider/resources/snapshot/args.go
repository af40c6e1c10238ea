package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Args are a snapshot's inputs.
type Args struct {
	attachment.Target
	Path     string   `pulumi:"path"`
	Claims   []string `pulumi:"claims,optional"`
	Triggers []any    `pulumi:"triggers,optional"`
	// Passphrase is marked as secret by backup.Credentials, and not in the schema. For a secret of the schema, the
	// TypeScript SDK drops an empty text, so Check could not refuse it, and the file would be saved in the clear.
	Passphrase *string `pulumi:"passphrase,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Path, "The file to write, relative to the folder in which the program runs. "+
		"A snapshot that is already there is taken as the result; any other file is refused.")
	a.Describe(&args.Claims, "Save only the data of these PersistentVolumeClaims, at most 100: each `NAMESPACE/NAME`, "+
		"or `NAME` in `default`. Only the pods that use them pause. Another list saves over the file.")
	a.Describe(&args.Triggers, "Any values. When one changes, the snapshot is taken again, over the file. "+
		"A new cluster is no reason for that.")
	a.Describe(&args.Passphrase, "Encrypts the whole file, in the format of age. When you add, change or remove it, "+
		"the file is rewritten with the data that it has, and nothing is saved again. It is always secret.")
}

// Check validates the inputs that are known. It also records that the program declares this resource and its file,
// which Delete needs to know. Pulumi calls Check only for the resources that the program has.
func (r *Snapshot) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[Args], error) {
	call := protocol.CallOf(ctx)
	return protocol.Check(ctx, req, func(args *Args) ([]options.Problem, error) {
		problems := protocol.NewProblems(call)
		args.Validate(call, problems)
		backup.ValidateClaims(call, args.Claims, problems)
		backup.ValidatePassphrase(args.Passphrase, problems)

		if err := r.declarations.declareResource(ctx, call.URN); err != nil {
			return nil, err
		}
		problems.Add("path", r.declarePath(ctx, args.Path))
		return problems.List(), nil
	})
}

// declarePath records the resource's file. It refuses a path that is not valid, or that another Snapshot has.
func (r *Snapshot) declarePath(ctx context.Context, given string) error {
	path, err := backup.ParsePath(given)
	if err != nil {
		return err
	}

	urn := protocol.CallOf(ctx).URN
	first, err := r.declarations.declareFile(ctx, path, urn)
	if err != nil {
		return err
	}
	if first != urn {
		return fmt.Errorf("is also the path of the Snapshot %q; give each its own", first.Name())
	}
	return nil
}

// fileRef returns the file that the inputs name. The file may still have the old passphrase.
func (args Args) fileRef(oldPassphrase string) feature.Ref {
	return feature.Ref{
		Path:          backup.Path(args.Path),
		Passphrase:    backup.Passphrase(args.Passphrase),
		OldPassphrase: oldPassphrase,
	}
}

// saveDue reports whether the program asks for new data in the file.
func (args Args) saveDue(call *protocol.Call) bool {
	return backup.TriggersChanged(call) || args.claimsChanged(call)
}

// claimsChanged reports whether the program names other claims than before, or unknown ones.
func (args Args) claimsChanged(call *protocol.Call) bool {
	if call.Unknown("claims") {
		return true
	}

	var old []string
	entries, _ := protocol.Plain(call.OldInputs.Get("claims")).([]any)
	for _, entry := range entries {
		old = append(old, fmt.Sprint(entry))
	}
	return !slices.Equal(backup.ClaimNames(old), backup.ClaimNames(args.Claims))
}

// passphraseChanged reports whether the program gives another passphrase than before, or an unknown one.
func (args Args) passphraseChanged(call *protocol.Call) bool {
	return call.Unknown("passphrase") || backup.Passphrase(args.Passphrase) != backup.OldPassphrase(call)
}

// pathChanged reports whether the program names another file than before, or an unknown one. The old path is resolved
// from the project's present folder too, so moving that folder is no change.
func (args Args) pathChanged(call *protocol.Call) bool {
	return call.Unknown("path") || backup.Path(args.Path) != backup.Path(call.OldText("path"))
}
