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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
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
	a.Describe(&args.Path, "The file to write, relative to the project's folder. A snapshot that is already there is taken as the result; any other file is refused.")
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
	if err := r.Config.Run().ClaimResource(ctx, call.URN); err != nil {
		return infer.CheckResponse[SnapshotArgs]{Inputs: args}, err
	}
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

// Create saves to a path that has no file, and otherwise takes the file as it is.
func (r *Snapshot) Create(ctx context.Context, req infer.CreateRequest[SnapshotArgs]) (resp infer.CreateResponse[SnapshotState], err error) {
	call, run := protocol.CallOf(ctx), r.Config.Run()
	path, _ := req.Inputs.path()
	site, ref, err := resolve(ctx, r.Config, req.Inputs.AttachmentArgs, Attachment{})
	if err != nil {
		return resp, err
	}
	// Diff has seen the resource only if this is a replacement.
	seen := run.Of(call.URN)
	job := saving{run: run, site: site, ref: ref, path: path, claims: claimNames(req.Inputs.Claims), writes: snapshot.Vacant(path)}
	job.origin = snapshot.Origin{Token: strings.ToLower(rand.Text()), Substitute: seen.Replaced && !seen.SaveDue}
	if !job.writes && !call.Unknown("clusterName", "clusterId") {
		c, err := site.LocateNodes(ctx, ref)
		if err == nil && !req.DryRun {
			err = c.RequirePresent()
		}
		if err != nil {
			return resp, err
		}
		job.state.Attachment = attachedTo(c)
		// A file that this resource saved of this cluster stays its own, as after a move or a create that was killed.
		if token := tokenOfWriter(path, snapshot.Writer(c, string(call.URN))); token != "" {
			job.origin.Token = token
			job.writes = seen.SaveDue
		}
	}
	if req.DryRun {
		return resp, job.preview(ctx)
	}
	resp.ID = job.origin.Token
	resp.Output, err = job.do(ctx)
	// A Restore refuses a substitute, so the old file of claims would be the only one that it takes.
	servesRestores := !job.origin.Substitute || job.claims == nil
	if job.writes && servesRestores && resp.Output.Digest != "" {
		run.Note(call.URN, func(seen *instance.Observation) { seen.Superseded = true })
	}
	return resp, err
}

// Update saves over the file for new triggers or claims, and saves again when the file is gone. Otherwise it takes the
// file as it now is.
func (r *Snapshot) Update(ctx context.Context, req infer.UpdateRequest[SnapshotArgs, SnapshotState]) (resp infer.UpdateResponse[SnapshotState], err error) {
	call := protocol.CallOf(ctx)
	path, _ := req.Inputs.path()
	due := req.Inputs.saveDue(call)
	mayOverwrite := due && (!req.Inputs.otherPath(call) || holdsToken(path, req.ID))
	job := saving{run: r.Config.Run(), path: path, claims: claimNames(req.Inputs.Claims), state: req.State, writes: mayOverwrite || snapshot.Vacant(path)}
	if job.writes {
		job.site, job.ref, err = resolve(ctx, r.Config, req.Inputs.AttachmentArgs, req.State.Attachment)
		if err != nil {
			return resp, err
		}
		// A cluster that this run makes has the data that the program gives it, and nothing later.
		isNew := call.Unknown("clusterId") || job.run.IsNew(job.ref)
		job.origin = snapshot.Origin{Token: req.ID, Substitute: !due && !isNew}
	}
	if req.DryRun {
		return resp, job.preview(ctx)
	}
	resp.Output, err = job.do(ctx)
	return resp, err
}

// Diff also looks at the file, so that a plain `pulumi up` writes a lost one again. Only a refresh reads all of it.
// It leaves the cluster out: a new one may be empty, and the file its predecessor's only backup.
func (r *Snapshot) Diff(ctx context.Context, req infer.DiffRequest[SnapshotArgs, SnapshotState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	path, _ := req.Inputs.path()
	if triggered(call) {
		changes.Input(call, "triggers", false)
	}
	if req.Inputs.otherClaims(call) {
		changes.Input(call, "claims", false)
	}
	switch {
	case req.Inputs.otherPath(call):
		// A replacement removes the old file, which must not happen to the backup of another cluster.
		name, id := req.Inputs.moves(call, req.State.Attachment)
		changes.Input(call, "path", !name && !id && !call.Unknown("path"))
	case len(changes) > 0:
	case path != req.State.Path:
		changes.Drift("path", false) // the project's folder has moved
	case !inspect(path, func(file *snapshot.File) bool { return float64(file.Size) == req.State.SizeBytes }):
		changes.Drift("digest", false)
	}
	r.Config.Run().Note(call.URN, func(seen *instance.Observation) {
		seen.Replaced = changes.Replaces()
		seen.SaveDue = req.Inputs.saveDue(call)
	})
	return changes.Response(), nil
}

// saveDue reports whether the program asks for new data in the file.
func (args SnapshotArgs) saveDue(c *protocol.Call) bool { return triggered(c) || args.otherClaims(c) }

// otherPath reports whether the program names another file than before. Both paths are taken from the project's present
// folder, so moving that changes nothing.
func (args SnapshotArgs) otherPath(c *protocol.Call) bool {
	old, _ := snapshotPath(protocol.OldText(c, "path"))
	path, _ := args.path()
	return c.Unknown("path") || path != old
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

// holdsToken reports whether the path has a snapshot that the resource with that ID saved.
func holdsToken(path, id string) bool {
	return inspect(path, func(file *snapshot.File) bool { return file.Token == id })
}

// tokenOfWriter returns the token of the snapshot at the path, or "" unless it is from that writer.
func tokenOfWriter(path, writer string) string {
	file, err := snapshot.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if file.Writer != writer {
		return ""
	}
	return file.Token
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

// Delete removes the file if this resource saved it, and no Snapshot of the program has it now. In a replacement it does so
// only once the successor has saved a file of its own.
func (r *Snapshot) Delete(ctx context.Context, req infer.DeleteRequest[SnapshotState]) (resp infer.DeleteResponse, err error) {
	call, path := protocol.CallOf(ctx), req.State.Path
	if !holdsToken(path, req.ID) {
		path, _ = snapshotPath(protocol.OldText(call, "path")) // the project's folder may have moved since
	}
	if !holdsToken(path, req.ID) || instance.FileClaimed(path) {
		return resp, nil
	}
	if instance.ResourceClaimed(call.URN) && !r.Config.Run().Of(call.URN).Superseded {
		protocol.Log(ctx).Warningf("The old file %s stays, since the new path has no save that can take its place. Remove it when you no longer need it", path)
		return resp, nil
	}
	return resp, os.Remove(path)
}
