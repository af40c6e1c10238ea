package resources

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Restore is the minikube:index:Restore resource. It stands for an act, and so has nothing to heal or to delete.
type Restore struct{ Config *instance.Config }

// RestoreArgs are a restore's inputs.
type RestoreArgs struct {
	AttachmentArgs
	Path     string   `pulumi:"path"`
	Claims   []string `pulumi:"claims,optional"`
	Triggers []any    `pulumi:"triggers,optional"`
}

// RestoreState describes the last time that it acted.
type RestoreState struct {
	Attachment
	Claims []string `pulumi:"claims" from:"claims"`
	Digest string   `pulumi:"digest" from:"-"`
}

var (
	_ infer.CustomResource[RestoreArgs, RestoreState] = (*Restore)(nil)
	_ infer.CustomCheck[RestoreArgs]                  = (*Restore)(nil)
	_ infer.CustomDiff[RestoreArgs, RestoreState]     = (*Restore)(nil)
	_ infer.CustomRead[RestoreArgs, RestoreState]     = (*Restore)(nil)
	_ infer.CustomUpdate[RestoreArgs, RestoreState]   = (*Restore)(nil)
)

// Annotate describes the resource.
func (r *Restore) Annotate(a infer.Annotator) {
	a.Describe(&r, "Overwrites the data of PersistentVolumeClaims with that in a snapshot, while the cluster runs. "+
		"It does so at its creation and when its `triggers` change, and at no other time. The pods that use the claims restart. Deleting it changes nothing.")
}

// Annotate describes the inputs.
func (args *RestoreArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Path, "A `Snapshot`'s file, of claims or of a whole cluster. It may be from another cluster.")
	a.Describe(&args.Claims, "The claims to overwrite, at most 100: each `NAMESPACE/NAME`, or `NAME` in `default`. They must be bound. Default: all in the file.")
	a.Describe(&args.Triggers, "Any values. When one changes, the claims are overwritten again. A change of another input, or of the file, waits for that.")
}

// Annotate describes the outputs.
func (s *RestoreState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.Claims, "The claims that were last overwritten, each as `NAMESPACE/NAME`.")
	a.Describe(&s.Digest, "`sha256:` and the SHA-256 of the file that they got their data from.")
}

// Check validates the inputs that are known.
func (*Restore) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[RestoreArgs], error) {
	args, failures, err := infer.DefaultCheck[RestoreArgs](ctx, req.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[RestoreArgs]{Inputs: args, Failures: failures}, err
	}
	call := protocol.CallOf(ctx)
	problems := append(args.problems(call), claimProblems(call, args.Claims)...)
	if _, err := snapshotPath(args.Path); err != nil && !call.Unknown("path") {
		problems = append(problems, options.Problem{Property: "path", Reason: err.Error()})
	}
	return infer.CheckResponse[RestoreArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, problems)}, nil
}

// Create overwrites the claims.
func (r *Restore) Create(ctx context.Context, req infer.CreateRequest[RestoreArgs]) (resp infer.CreateResponse[RestoreState], err error) {
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs, Attachment{})
	}
	resp.ID = strings.ToLower(rand.Text())
	resp.Output, err = r.restore(ctx, req.Inputs, Attachment{})
	return resp, err
}

// Diff looks at the triggers alone. Data that has changed is no drift, and a new cluster no reason to overwrite any.
func (*Restore) Diff(ctx context.Context, _ infer.DiffRequest[RestoreArgs, RestoreState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	if triggered(call) {
		changes.Input(call, "triggers", false)
	}
	return changes.Response(), nil
}

// Update overwrites them again.
func (r *Restore) Update(ctx context.Context, req infer.UpdateRequest[RestoreArgs, RestoreState]) (resp infer.UpdateResponse[RestoreState], err error) {
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs, req.State.Attachment)
	}
	resp.Output, err = r.restore(ctx, req.Inputs, req.State.Attachment)
	return resp, err
}

// Read keeps the resource whatever has become of its cluster, since a new one would overwrite the claims.
func (*Restore) Read(_ context.Context, req infer.ReadRequest[RestoreArgs, RestoreState]) (resp infer.ReadResponse[RestoreArgs, RestoreState], err error) {
	if req.State.ClusterID == "" {
		return resp, errors.New("a Restore can't be imported or read by ID; declare it")
	}
	return infer.ReadResponse[RestoreArgs, RestoreState](req), nil
}

// open returns the file, and its folder for each claim.
func (args RestoreArgs) open() (*snapshot.File, map[string]string, error) {
	path, _ := snapshotPath(args.Path)
	file, err := snapshot.Open(path)
	if err != nil {
		return nil, nil, badSnapshot(path, err)
	}
	if file.Substitute {
		return nil, nil, errors.Join(errSubstitute, file.Close())
	}
	members, err := file.Members(claimNames(args.Claims))
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, members, nil
}

var errSubstitute = errors.New("path: this is not the data that its Snapshot first saved. That file was lost, or its path changed, " +
	"and later data is saved in its place. Put the first file at this path, or change the Snapshot's triggers to save the present data on purpose")

func badSnapshot(path string, cause error) error {
	return fmt.Errorf("path: %s %w; give a Snapshot's file. No claim was changed", path, cause)
}

func (r *Restore) restore(ctx context.Context, args RestoreArgs, prior Attachment) (state RestoreState, err error) {
	site, ref, err := resolve(ctx, r.Config, args.AttachmentArgs, prior)
	if err != nil {
		return state, err
	}
	file, members, err := args.open()
	if err != nil {
		return state, err
	}
	defer file.Close()
	digest, err := file.Verify(ctx)
	if err != nil {
		return state, badSnapshot(args.Path, err)
	}
	var done bool
	c, err := operation.Run(ctx, site, "restore", ref, protocol.Request(ctx), func(h *operation.Handle) (err error) {
		done, err = snapshot.RestoreClaims(ctx, h, file, members)
		return err
	})
	if !done {
		return state, err
	} else if err != nil {
		// After any error Pulumi keeps the old triggers, and the next up would erase what was written since.
		protocol.Log(ctx).Warning(err.Error())
	}
	return RestoreState{Attachment: attachedTo(c), Claims: slices.Sorted(maps.Keys(members)), Digest: digest}, nil
}
