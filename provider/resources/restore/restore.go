// Package restore is the Restore resource, which overwrites the data of PersistentVolumeClaims from a snapshot.
package restore

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:Restore"

// Restore is the resource. It stands for an action, and not for a thing, so it has nothing to repair or to delete.
type Restore struct {
	config *instance.Config
}

var (
	_ infer.Annotated                   = (*Restore)(nil)
	_ infer.CustomResource[Args, State] = (*Restore)(nil)
	_ infer.CustomCheck[Args]           = (*Restore)(nil)
	_ infer.CustomDiff[Args, State]     = (*Restore)(nil)
	_ infer.CustomRead[Args, State]     = (*Restore)(nil)
	_ infer.CustomUpdate[Args, State]   = (*Restore)(nil)
)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	definition := protocol.Define(Token, &Restore{config: config})
	definition.Credentials = backup.Credentials
	return definition
}

// Annotate describes the resource.
func (r *Restore) Annotate(a infer.Annotator) {
	a.Describe(&r, "Overwrites the data of PersistentVolumeClaims with that in a snapshot, while the cluster runs. It "+
		"does so when its `triggers` change, at its creation unless `onCreate` is `false`, and at no other time. "+
		"The pods that use the claims restart. Deleting it changes nothing.")
}

// State holds the outputs, which describe the last time that the resource overwrote claims.
type State struct {
	attachment.Attachment
	Claims []string `pulumi:"claims" from:"claims" quotes:"others"`
	Digest string   `pulumi:"digest" from:"-"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.Claims, "The claims that were last overwritten, each as `NAMESPACE/NAME`. "+
		"It is empty until the first restore.")
	a.Describe(&s.Digest, "`sha256:` and the SHA-256 of the file that they got their data from. "+
		"It is empty until the first restore.")
}

// Create overwrites the claims, unless the input onCreate is false.
func (r *Restore) Create(ctx context.Context, req infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	if req.Inputs.waitsForTriggers(protocol.CallOf(ctx)) {
		return r.createIdle(ctx, req)
	}
	if req.DryRun {
		return infer.CreateResponse[State]{}, r.preview(ctx, req.Inputs, attachment.Attachment{})
	}

	state, err := r.restore(ctx, req.Inputs, attachment.Attachment{})
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	return infer.CreateResponse[State]{ID: newID(), Output: state}, nil
}

// createIdle only attaches the resource to its cluster. It does not need the file, which the same run may still write.
func (r *Restore) createIdle(ctx context.Context, req infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	destination, err := req.Inputs.Resolve(ctx, r.config, attachment.Attachment{})
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	if req.DryRun {
		return infer.CreateResponse[State]{}, previewIdle(ctx, req.Inputs, destination)
	}

	cluster, err := destination.Site.LocateNodes(ctx, destination.Ref)
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	if err := cluster.RequirePresent(); err != nil {
		return infer.CreateResponse[State]{}, err
	}
	state := State{Attachment: attachment.To(cluster), Claims: []string{}}
	return infer.CreateResponse[State]{ID: newID(), Output: state}, nil
}

func newID() string { return strings.ToLower(rand.Text()) }

// Diff compares only the triggers. Data that has changed since the restore is not drift, and a new cluster is no reason
// to overwrite data.
func (*Restore) Diff(ctx context.Context, _ infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	call := protocol.CallOf(ctx)
	changes := protocol.ChangeSet{}
	if backup.TriggersChanged(call) {
		changes.AddInput(call, "triggers", protocol.InPlace)
	}
	return changes.Response(), nil
}

// Update overwrites the claims again.
func (r *Restore) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	if req.DryRun {
		return infer.UpdateResponse[State]{}, r.preview(ctx, req.Inputs, req.State.Attachment)
	}

	state, err := r.restore(ctx, req.Inputs, req.State.Attachment)
	if err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	return infer.UpdateResponse[State]{Output: state}, nil
}

// Read keeps the resource in the state, whatever has become of its cluster. If it were dropped, the next `pulumi up`
// would create it again, and so overwrite the claims.
func (*Restore) Read(_ context.Context, req infer.ReadRequest[Args, State]) (infer.ReadResponse[Args, State], error) {
	if req.State.ClusterID == "" {
		err := errors.New("a Restore can't be imported or read by ID; declare it in the program")
		return infer.ReadResponse[Args, State]{}, err
	}
	return infer.ReadResponse[Args, State](req), nil
}

// restore checks the whole file, and then overwrites the claims with its data.
func (r *Restore) restore(ctx context.Context, args Args, present attachment.Attachment) (State, error) {
	destination, err := args.Resolve(ctx, r.config, present)
	if err != nil {
		return State{}, err
	}

	file, folders, err := args.openFile()
	if err != nil {
		return State{}, err
	}
	defer file.Close()
	digest, err := file.Verify(ctx)
	if err != nil {
		return State{}, badFileError(args.Path, err)
	}

	overwritten := false
	work := func(h *operation.Handle) error {
		var err error
		overwritten, err = snapshot.RestoreClaims(ctx, h, file, folders)
		return err
	}
	request := protocol.OperationRequest(ctx)
	cluster, err := operation.Run(ctx, destination.Site, "restore", destination.Ref, request, work)
	if !overwritten {
		return State{}, err
	}

	// Once the data is in place, a failure is only a warning. After an error Pulumi would keep the old triggers, and
	// the next `pulumi up` would restore again, and erase what has been written since.
	if err != nil {
		protocol.Log(ctx).Warning(err.Error())
	}
	return State{Attachment: attachment.To(cluster), Claims: slices.Sorted(maps.Keys(folders)), Digest: digest}, nil
}
