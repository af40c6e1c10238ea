package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
)

// Snapshot is the minikube:index:Snapshot resource. Its ID is a random token, which its file holds too.
type Snapshot struct{ config *Config }

// SnapshotArgs are a snapshot's inputs.
type SnapshotArgs struct {
	AttachmentArgs
	Path     string `pulumi:"path"`
	Triggers []any  `pulumi:"triggers,optional"`
}

// SnapshotState holds a snapshot's outputs.
type SnapshotState struct {
	Attachment
	Path   string `pulumi:"path"`
	Digest string `pulumi:"digest"`
	// SizeBytes is no int, which has 32 bits in a schema.
	SizeBytes float64 `pulumi:"sizeBytes"`
}

var (
	_ infer.CustomResource[SnapshotArgs, SnapshotState] = (*Snapshot)(nil)
	_ infer.CustomCheck[SnapshotArgs]                   = (*Snapshot)(nil)
	_ infer.CustomDiff[SnapshotArgs, SnapshotState]     = (*Snapshot)(nil)
	_ infer.CustomRead[SnapshotArgs, SnapshotState]     = (*Snapshot)(nil)
	_ infer.CustomUpdate[SnapshotArgs, SnapshotState]   = (*Snapshot)(nil)
	_ infer.CustomDelete[SnapshotState]                 = (*Snapshot)(nil)
)

// Annotate describes the resource.
func (r *Snapshot) Annotate(a infer.Annotator) {
	a.Describe(&r, "A cluster's objects, volumes and images in one file, from which `fromSnapshot` creates another. "+
		"The file holds the cluster's Secrets. Pods stop while it is written, so let it depend on all that it is to hold.")
}

// Annotate describes the inputs.
func (args *SnapshotArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Path, "The file to write. An earlier snapshot there is overwritten; any other file is refused.")
	a.Describe(&args.Triggers, "Any values. When one changes, the snapshot is taken again.")
}

// Annotate describes the outputs.
func (s *SnapshotState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.Path, "The file's absolute path.")
	a.Describe(&s.Digest, "`sha256:` and the file's SHA-256.")
	a.Describe(&s.SizeBytes, "The file's size.")
}

func (args SnapshotArgs) path() (string, error) {
	path := strings.TrimSpace(args.Path)
	if path == "" || os.IsPathSeparator(path[len(path)-1]) || len(path) > options.MaxText {
		return "", errors.New(`must name a file, such as "dev.snapshot"`)
	}
	return home.AbsolutePath(path)
}

// Check validates the inputs that are known.
func (*Snapshot) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[SnapshotArgs], error) {
	args, failures, err := infer.DefaultCheck[SnapshotArgs](ctx, req.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[SnapshotArgs]{Inputs: args, Failures: failures}, err
	}
	problems := args.problems(callOf(ctx))
	if _, err := args.path(); err != nil && !callOf(ctx).unknown("path") {
		problems = append(problems, options.Problem{Property: "path", Reason: err.Error()})
	}
	return infer.CheckResponse[SnapshotArgs]{Inputs: args, Failures: checkFailures(ctx, problems)}, nil
}

// Create writes the file.
func (r *Snapshot) Create(ctx context.Context, req infer.CreateRequest[SnapshotArgs]) (resp infer.CreateResponse[SnapshotState], err error) {
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs, SnapshotState{})
	}
	resp.ID = strings.ToLower(rand.Text())
	resp.Output, err = r.save(ctx, req.Inputs, resp.ID, SnapshotState{})
	return resp, err
}

// Update writes it again.
func (r *Snapshot) Update(ctx context.Context, req infer.UpdateRequest[SnapshotArgs, SnapshotState]) (resp infer.UpdateResponse[SnapshotState], err error) {
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs, req.State)
	}
	resp.Output, err = r.save(ctx, req.Inputs, req.ID, req.State)
	return resp, err
}

func (r *Snapshot) preview(ctx context.Context, args SnapshotArgs, prior SnapshotState) error {
	call := callOf(ctx)
	manager, ref, err := r.config.resolve(ctx, args.AttachmentArgs, prior.Attachment)
	if err != nil {
		return err
	}
	if r.config.run.grows(ref.Name) {
		err = errors.New("a snapshot needs a cluster of one node, and this one gets more")
	} else {
		err = r.config.run.checkAhead(ctx, ref, manager.LocateNodes, manager.CheckSnapshotOf, (*cluster.Cluster).CheckSnapshot)
	}
	if path, _ := args.path(); err == nil && !call.unknown("path") {
		err = snapshot.CheckReplaceable(path)
	}
	if err != nil {
		return withoutSecrets(ctx, err)
	}
	// With the path unknown, a cluster that is made from it does not look for a file that is yet to be written.
	return call.previewAs(SnapshotState{}, "clusterName", "clusterId", "minikubeHome", "path", "digest", "sizeBytes")
}

func (r *Snapshot) save(ctx context.Context, args SnapshotArgs, token string, prior SnapshotState) (SnapshotState, error) {
	manager, ref, err := r.config.resolve(ctx, args.AttachmentArgs, prior.Attachment)
	if err != nil {
		return prior, err
	}
	path, err := args.path()
	if err != nil {
		return prior, err
	}
	c, written, err := manager.Save(ctx, ref, path, token, request(ctx, nil))
	if written.Digest == "" {
		return prior, err
	} else if err != nil {
		err = partial(err)
	}
	return SnapshotState{Attachment: attachedTo(manager, c), Path: path, Digest: written.Digest, SizeBytes: float64(written.Size)}, err
}

// Diff also looks at the file, so that a plain `pulumi up` writes a lost one again. Only a refresh reads all of it.
func (*Snapshot) Diff(ctx context.Context, req infer.DiffRequest[SnapshotArgs, SnapshotState]) (p.DiffResponse, error) {
	call, changes := callOf(ctx), changeSet{}
	changes.follow(call, req.Inputs.AttachmentArgs, req.State.Attachment, map[string]bool{
		"triggers": !reflect.DeepEqual(triggersIn(call.oldInputs), triggersIn(call.inputs)),
	})
	if path, _ := req.Inputs.path(); path != req.State.Path || call.unknown("path") {
		changes.input(call, "path", true)
	}
	if len(changes) > 0 {
		return changes.response(), nil
	}
	if err := req.State.inspect(req.ID, func(*snapshot.File) error { return nil }); err != nil {
		p.GetLogger(ctx).Info("The snapshot is taken again: its file " + withoutSecrets(ctx, err).Error())
		changes.drift("digest", false)
	}
	return changes.response(), nil
}

// triggersIn takes none and an empty list for the same.
func triggersIn(inputs property.Map) []any {
	triggers, _ := plain(inputs.Get("triggers")).([]any)
	return append([]any{}, triggers...)
}

var errAnothersFile = errors.New("was written by another resource")

// inspect runs a further check on the file, if that looks like the one that the resource wrote.
func (s SnapshotState) inspect(token string, check func(*snapshot.File) error) error {
	file, err := snapshot.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	switch {
	case file.Token != token:
		return errAnothersFile
	case float64(file.Size) != s.SizeBytes:
		return errors.New("has another size")
	}
	return check(file)
}

// Read has the next `up` take the snapshot again when its file is altered. The file outlives its cluster.
func (*Snapshot) Read(ctx context.Context, req infer.ReadRequest[SnapshotArgs, SnapshotState]) (resp infer.ReadResponse[SnapshotArgs, SnapshotState], err error) {
	if req.State.ClusterID == "" {
		return resp, errors.New("a Snapshot can't be imported or read by ID; give its path as a Cluster's fromSnapshot")
	}
	err = req.State.inspect(req.ID, func(file *snapshot.File) error {
		_, err := file.Verify(ctx)
		return err
	})
	if err != nil {
		req.State.Digest, req.State.SizeBytes = "", 0
	}
	return infer.ReadResponse[SnapshotArgs, SnapshotState](req), ctx.Err()
}

// Delete removes the file, unless another has taken its place.
func (*Snapshot) Delete(ctx context.Context, req infer.DeleteRequest[SnapshotState]) (resp infer.DeleteResponse, err error) {
	file, err := snapshot.Open(req.State.Path)
	if err == nil {
		if err = file.Close(); file.Token != req.ID {
			return resp, nil // a replacement's, or another stack's
		}
	}
	switch {
	case errors.Is(err, os.ErrNotExist):
		return resp, nil
	case err != nil && !errors.Is(err, snapshot.ErrDamaged):
		p.GetLogger(ctx).Warning(withoutSecrets(ctx, fmt.Errorf("%s is left alone: it %w", req.State.Path, err)).Error())
		return resp, nil
	}
	return resp, os.Remove(req.State.Path)
}
