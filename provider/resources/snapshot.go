package resources

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/protocol"
)

// Snapshot is the minikube:index:Snapshot resource. Its ID is a random token, which its file holds too.
type Snapshot struct{ Config *instance.Config }

// SnapshotArgs are a snapshot's inputs.
type SnapshotArgs struct {
	AttachmentArgs
	Path     string   `pulumi:"path"`
	Claims   []string `pulumi:"claims,optional"`
	Triggers []any    `pulumi:"triggers,optional"`
}

// SnapshotState holds a snapshot's outputs.
type SnapshotState struct {
	Attachment
	Path   string `pulumi:"path" from:"path"`
	Digest string `pulumi:"digest" from:"-"`
	// SizeBytes is no int, which has 32 bits in a schema.
	SizeBytes float64 `pulumi:"sizeBytes" from:"-"`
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
		"The file holds the cluster's Secrets. Pods stop while it is written, so let it depend on all that it is to hold. With `claims` it holds only their data, for a `Restore`.")
}

// Annotate describes the inputs.
func (args *SnapshotArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Path, "The file to write. A snapshot that is already there is taken as the result; any other file is refused.")
	a.Describe(&args.Claims, "Save only the data of these PersistentVolumeClaims, at most 100: each `NAMESPACE/NAME`, or `NAME` in `default`. "+
		"Only the pods that use them pause. Another list saves over the file.")
	a.Describe(&args.Triggers, "Any values. When one changes, the snapshot is taken again, over the file. A new cluster is no reason for that.")
}

// Annotate describes the outputs.
func (s *SnapshotState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.Path, "The file's absolute path.")
	a.Describe(&s.Digest, "`sha256:` and the file's SHA-256.")
	a.Describe(&s.SizeBytes, "The file's size.")
}

func (args SnapshotArgs) path() (string, error) { return snapshotPath(args.Path) }

func snapshotPath(text string) (string, error) {
	path := strings.TrimSpace(text)
	if path == "" || os.IsPathSeparator(path[len(path)-1]) || len(path) > options.MaxText {
		return "", errors.New(`must name a file, such as "dev.snapshot"`)
	}
	return home.AbsolutePath(path)
}

// claimNames is for a list that has passed its check.
func claimNames(given []string) []string {
	names, _ := claims.Names(given)
	return names
}

func claimProblems(c *protocol.Call, given []string) []options.Problem {
	c.HideDerived("claims", claimNames(given)...)
	// A list that a program has computed, and that came out empty, must not stand for everything.
	if list := c.Inputs.Get("claims"); list.IsArray() && list.AsArray().Len() == 0 {
		return []options.Problem{{Property: "claims", Reason: "is empty; name at least one, or leave it out"}}
	} else if _, err := claims.Names(given); err != nil && !c.Unknown("claims") {
		return []options.Problem{{Property: "claims", Reason: err.Error()}}
	}
	return nil
}

// otherClaims reports whether the program has changed which claims are saved.
func (args SnapshotArgs) otherClaims(c *protocol.Call) bool {
	var old []string
	entries, _ := protocol.Plain(c.OldInputs.Get("claims")).([]any)
	for _, entry := range entries {
		old = append(old, fmt.Sprint(entry))
	}
	return c.Unknown("claims") || !slices.Equal(claimNames(old), claimNames(args.Claims))
}

// Check validates the inputs that are known.
func (r *Snapshot) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[SnapshotArgs], error) {
	args, failures, err := infer.DefaultCheck[SnapshotArgs](ctx, req.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[SnapshotArgs]{Inputs: args, Failures: failures}, err
	}
	call := protocol.CallOf(ctx)
	problems := append(args.problems(call), claimProblems(call, args.Claims)...)
	path, err := args.path()
	if err == nil {
		var first resource.URN
		if first, err = r.Config.Run().ClaimFile(ctx, path, call.URN); err == nil && first != call.URN {
			err = fmt.Errorf("is also that of the Snapshot %q; give each its own", first.Name())
		}
	}
	if err != nil && !call.Unknown("path") {
		problems = append(problems, options.Problem{Property: "path", Reason: err.Error()})
	}
	return infer.CheckResponse[SnapshotArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, problems)}, nil
}

// Create writes the file, unless another has.
func (r *Snapshot) Create(ctx context.Context, req infer.CreateRequest[SnapshotArgs]) (resp infer.CreateResponse[SnapshotState], err error) {
	path, _ := req.Inputs.path()
	site, ref, err := resolve(ctx, r.Config, req.Inputs.AttachmentArgs, Attachment{})
	if err != nil {
		return resp, err
	}
	job := saving{run: r.Config.Run(), site: site, ref: ref, path: path, claims: claimNames(req.Inputs.Claims), writes: snapshot.Vacant(path)}
	if !job.writes && !protocol.CallOf(ctx).Unknown("clusterName", "clusterId") {
		c, err := site.LocateNodes(ctx, ref)
		if err == nil && !req.DryRun {
			err = c.RequirePresent()
		}
		if err != nil {
			return resp, err
		}
		job.state.Attachment = attachedTo(c)
		job.writes = inspect(path, func(file *snapshot.File) bool {
			return file.Writer == snapshot.Writer(c, string(protocol.CallOf(ctx).URN))
		})
	}
	if req.DryRun {
		return resp, job.preview(ctx)
	}
	resp.ID = strings.ToLower(rand.Text())
	resp.Output, err = job.do(ctx, resp.ID)
	return resp, err
}

// Update writes it again for new triggers or claims, or when it is gone. Otherwise it takes the file as it now is.
func (r *Snapshot) Update(ctx context.Context, req infer.UpdateRequest[SnapshotArgs, SnapshotState]) (resp infer.UpdateResponse[SnapshotState], err error) {
	path, _ := req.Inputs.path()
	due := triggered(protocol.CallOf(ctx)) || req.Inputs.otherClaims(protocol.CallOf(ctx))
	job := saving{run: r.Config.Run(), path: path, claims: claimNames(req.Inputs.Claims), state: req.State, writes: due && path == req.State.Path || snapshot.Vacant(path)}
	if job.writes {
		if job.site, job.ref, err = resolve(ctx, r.Config, req.Inputs.AttachmentArgs, req.State.Attachment); err != nil {
			return resp, err
		}
	}
	if req.DryRun {
		return resp, job.preview(ctx)
	}
	resp.Output, err = job.do(ctx, req.ID)
	return resp, err
}

// Diff also looks at the file, so that a plain `pulumi up` writes a lost one again. Only a refresh reads all of it.
// It leaves the cluster out: a new one may be empty, and the file its predecessor's only backup.
func (*Snapshot) Diff(ctx context.Context, req infer.DiffRequest[SnapshotArgs, SnapshotState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	switch path, _ := req.Inputs.path(); {
	case path != req.State.Path || call.Unknown("path"):
		// A replacement removes the old file, which must not happen to the backup of another cluster.
		name, id := req.Inputs.moves(call, req.State.Attachment)
		changes.Input(call, "path", !name && !id && !call.Unknown("path"))
	case triggered(call):
		changes.Input(call, "triggers", false)
	case req.Inputs.otherClaims(call):
		changes.Input(call, "claims", false)
	case !inspect(path, func(file *snapshot.File) bool { return float64(file.Size) == req.State.SizeBytes }):
		changes.Drift("digest", false)
	}
	return changes.Response(), nil
}

// triggered takes no triggers and an empty list for the same.
func triggered(c *protocol.Call) bool {
	triggersIn := func(inputs property.Map) []any {
		triggers, _ := protocol.Plain(inputs.Get("triggers")).([]any)
		return append([]any{}, triggers...)
	}
	return c.Unknown("triggers") || !reflect.DeepEqual(triggersIn(c.OldInputs), triggersIn(c.Inputs))
}

// inspect reports whether the path has a snapshot that fits.
func inspect(path string, fits func(*snapshot.File) bool) bool {
	file, err := snapshot.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return fits(file)
}

// Read checks all of the file, which outlives its cluster. The next `up` deals with one that is gone or damaged.
func (*Snapshot) Read(ctx context.Context, req infer.ReadRequest[SnapshotArgs, SnapshotState]) (resp infer.ReadResponse[SnapshotArgs, SnapshotState], err error) {
	if req.State.ClusterID == "" {
		return resp, errors.New("a Snapshot can't be imported or read by ID; give its path as a Cluster's fromSnapshot")
	}
	found, _ := snapshot.Check(ctx, req.State.Path)
	req.State.Digest, req.State.SizeBytes = found.Digest, float64(found.Size)
	return infer.ReadResponse[SnapshotArgs, SnapshotState](req), ctx.Err()
}

// Delete removes the file if this resource wrote it, and no Snapshot of the program has it now.
func (*Snapshot) Delete(_ context.Context, req infer.DeleteRequest[SnapshotState]) (resp infer.DeleteResponse, err error) {
	if home.InUse(instance.FileLock(req.State.Path)) || !inspect(req.State.Path, func(file *snapshot.File) bool { return file.Token == req.ID }) {
		return resp, nil
	}
	return resp, os.Remove(req.State.Path)
}
