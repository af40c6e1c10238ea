// Package snapshot is the Snapshot resource, which saves a cluster, or the data of some of its claims, to a file.
package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:Snapshot"

// Snapshot is the resource. Its ID is a random token, which it also writes into its file. It removes only a file that
// has its token.
type Snapshot struct {
	config       *instance.Config
	notes        instance.Notes[note]
	declarations declarations
}

// note is what the calls of this run have learnt of one Snapshot. In a replacement, Diff tells Create the cause, and
// Create tells Delete whether the old file may go.
type note struct {
	// replaced is set when Diff has asked for a replacement, because the path has changed.
	replaced bool
	// saveDue is set when Diff has found that the triggers or the claims have changed.
	saveDue bool
	// oldPassphrase is the passphrase in the old inputs, which Diff gets and Create does not.
	oldPassphrase string
	// savedCluster is the ID of the cluster that Create has saved, unless that save is only a substitute. The new file
	// can take the place of an old one of the same cluster.
	savedCluster string
}

var _ protocol.Lifecycle[Args, State] = (*Snapshot)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	definition := protocol.Define(Token, &Snapshot{config: config})
	definition.Credentials = backup.Credentials
	return definition
}

// Annotate describes the resource.
func (r *Snapshot) Annotate(a infer.Annotator) {
	a.Describe(&r, "A cluster's objects, volumes and images in one file, from which `fromSnapshot` creates another. "+
		"The file holds the cluster's Secrets, and `passphrase` encrypts it. Pods stop while it is written, so let it "+
		"depend on all that it is to hold. With `claims` it holds only their data, for a `Restore`.")
}

// State holds a snapshot's outputs.
type State struct {
	attachment.Attachment
	Path   string `pulumi:"path" from:"path"`
	Digest string `pulumi:"digest" from:"-"`
	// SizeBytes is a float64, because an integer in a schema has only 32 bits.
	SizeBytes float64 `pulumi:"sizeBytes" from:"-"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.Path, "The file's absolute path.")
	a.Describe(&s.Digest, "`sha256:` and the file's SHA-256.")
	a.Describe(&s.SizeBytes, "The file's size.")
}

// Create saves the cluster if the path has no file. Otherwise it takes the existing file as its result.
func (r *Snapshot) Create(ctx context.Context, req infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	job, err := r.planCreate(ctx, req)
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	if req.DryRun {
		return infer.CreateResponse[State]{}, job.preview(ctx)
	}

	state, err := job.run(ctx)

	// A partial failure can have written the file too. A substitute has later data than the old file, which must stay.
	wroteFile := job.writes && state.Digest != ""
	if wroteFile && !job.origin.Substitute {
		r.notes.Update(protocol.CallOf(ctx).URN, func(n *note) { n.savedCluster = state.ClusterID })
	}
	return infer.CreateResponse[State]{ID: job.origin.Token, Output: state}, err
}

// planCreate decides whether a create writes the file, and which token the resource gets.
func (r *Snapshot) planCreate(ctx context.Context, req infer.CreateRequest[Args]) (saveJob, error) {
	call := protocol.CallOf(ctx)
	destination, err := req.Inputs.Resolve(ctx, r.config, attachment.Attachment{})
	if err != nil {
		return saveJob{}, err
	}

	seen := r.notes.Of(call.URN) // empty, unless this create is part of a replacement
	job := r.newSaveJob(req.Inputs, seen.oldPassphrase)
	job.destination = destination
	job.writes = feature.IsVacant(job.file.Path)
	job.origin = feature.Origin{Token: strings.ToLower(rand.Text()), Substitute: seen.replaced && !seen.saveDue}
	if job.writes {
		return job, nil
	}
	if attachment.IsUnknown(call) {
		job.fileIsForeign = true // The cluster is yet to be created.
		return job, nil
	}

	cluster, err := destination.Site.LocateNodes(ctx, destination.Ref)
	if err != nil {
		return saveJob{}, err
	}
	if !req.DryRun {
		if err := cluster.RequirePresent(); err != nil {
			return saveJob{}, err
		}
	}
	job.attachment = attachment.To(cluster)

	// If this resource has saved the file from this cluster, the file stays its own. That happens after the user has
	// moved the file, and after a create that was killed.
	existing := manifestAt(job.file)
	if existing.Writer == feature.WriterDigest(cluster, string(call.URN)) {
		job.origin.Token = existing.Token
		job.writes = seen.saveDue
		return job, nil
	}
	job.fileIsForeign = true
	return job, nil
}

// Update saves over the file if the triggers or the claims have changed, and saves again if the file is gone. Otherwise
// it takes the file at the path as its result.
func (r *Snapshot) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	job, err := r.planUpdate(ctx, req)
	if err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	if req.DryRun {
		return infer.UpdateResponse[State]{}, job.preview(ctx)
	}

	state, err := job.run(ctx)
	return infer.UpdateResponse[State]{Output: state}, err
}

// planUpdate decides whether an update writes the file.
func (r *Snapshot) planUpdate(ctx context.Context, req infer.UpdateRequest[Args, State]) (saveJob, error) {
	call := protocol.CallOf(ctx)
	job := r.newSaveJob(req.Inputs, backup.OldPassphrase(call))
	job.attachment = req.State.Attachment

	// At a new path, only a file that this resource has saved may be overwritten.
	saveDue := req.Inputs.saveDue(call)
	job.fileIsForeign = req.Inputs.pathChanged(call) && manifestAt(job.file).Token != req.ID
	mayOverwrite := saveDue && !job.fileIsForeign
	job.writes = mayOverwrite || feature.IsVacant(job.file.Path)
	if !job.writes {
		return job, nil
	}

	destination, err := req.Inputs.Resolve(ctx, r.config, req.State.Attachment)
	if err != nil {
		return saveJob{}, err
	}
	job.destination = destination

	// A save that nobody asked for has later data than the lost file had, and is marked as a substitute. A cluster that
	// this run creates has no later data, except in folders of the host.
	clusterIsNew := call.Unknown("clusterId") || destination.Run.IsNew(destination.Ref)
	job.origin = feature.Origin{Token: req.ID, Substitute: !saveDue && !clusterIsNew, Unasked: !saveDue}
	return job, nil
}

// Diff compares the inputs and checks the file's size, so that a plain `pulumi up` writes a lost file again. Only a
// refresh reads the whole file. A change of cluster is no change here: the new cluster may be empty, and the file may
// be the only backup of the old one.
func (r *Snapshot) Diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	call := protocol.CallOf(ctx)
	changes := protocol.ChangeSet{}
	if backup.TriggersChanged(call) {
		changes.AddInput(call, "triggers", protocol.InPlace)
	}
	if req.Inputs.claimsChanged(call) {
		changes.AddInput(call, "claims", protocol.InPlace)
	}
	if req.Inputs.passphraseChanged(call) {
		changes.AddInput(call, "passphrase", protocol.InPlace)
	}

	file := req.Inputs.fileRef("")
	switch {
	case req.Inputs.pathChanged(call):
		// A replacement removes the old file, which must not happen to the backup of another cluster.
		sameCluster := !req.Inputs.MayMove(call, req.State.Attachment)
		changes.AddInput(call, "path", protocol.ReplaceIf(sameCluster && !call.Unknown("path")))
	case len(changes) > 0:
		// An update is due already, and deals with whatever has become of the file.
	case file.Path != req.State.Path:
		changes.AddDrift("path", protocol.InPlace) // the project's folder has moved
	case !hasSize(file, req.State.SizeBytes):
		changes.AddDrift("digest", protocol.InPlace)
	}

	r.notes.Update(call.URN, func(n *note) {
		n.replaced = changes.Replaces()
		n.saveDue = req.Inputs.saveDue(call)
		n.oldPassphrase = backup.OldPassphrase(call)
	})
	return changes.Response(), nil
}

// Read checks the whole file, and ignores the cluster, which the file outlives.
func (*Snapshot) Read(
	ctx context.Context, req infer.ReadRequest[Args, State],
) (infer.ReadResponse[Args, State], error) {
	if req.State.ClusterID == "" {
		err := errors.New("a Snapshot can't be imported or read by ID; give its path as a Cluster's fromSnapshot")
		return infer.ReadResponse[Args, State]{}, err
	}

	// A file that is gone, is damaged or has another passphrase gets no digest and no size, and the next `pulumi up`
	// deals with it.
	file := feature.Ref{Path: req.State.Path, Passphrase: backup.Passphrase(req.Inputs.Passphrase)}
	found, _ := feature.VerifyFile(ctx, file)
	if err := ctx.Err(); err != nil {
		return infer.ReadResponse[Args, State]{}, err
	}
	req.State.Digest = found.Digest
	req.State.SizeBytes = float64(found.Size)
	return infer.ReadResponse[Args, State](req), nil
}

// Delete removes the file if this resource saved it, and no Snapshot of the program has its path now. In a replacement,
// it removes the file only once the new resource has saved one of its own.
func (r *Snapshot) Delete(ctx context.Context, req infer.DeleteRequest[State]) (infer.DeleteResponse, error) {
	call := protocol.CallOf(ctx)
	path := ownFile(ctx, req)
	if path == "" || fileIsDeclared(path) {
		return infer.DeleteResponse{}, nil
	}

	isReplacement := resourceIsDeclared(call.URN)
	superseded := r.notes.Of(call.URN).savedCluster == req.State.ClusterID
	if isReplacement && !superseded {
		protocol.Log(ctx).Warningf("The old file %s stays as it is, since the new path has no save that can take its "+
			"place. Remove it when you no longer need it", path)
		return infer.DeleteResponse{}, nil
	}

	if err := feature.RemoveInterruptedReencryption(path); err != nil {
		return infer.DeleteResponse{}, err
	}
	return infer.DeleteResponse{}, os.Remove(path)
}

// ownFile returns the path of the file that the resource has saved, or "" if there is none. It warns of a file that the
// resource's passphrase does not open, since nobody can tell whose that is.
func ownFile(ctx context.Context, req infer.DeleteRequest[State]) string {
	call := protocol.CallOf(ctx)

	// The two paths differ if the project's folder has moved since the save.
	for _, path := range slices.Compact([]string{req.State.Path, backup.Path(call.OldText("path"))}) {
		file, err := feature.Open(feature.Ref{Path: path, Passphrase: backup.OldPassphrase(call)})
		if feature.IsPassphraseError(err) && !fileIsDeclared(path) {
			protocol.Log(ctx).Warningf("The file %s %v, so it stays", path, err)
		}
		if err != nil {
			continue
		}
		_ = file.Close() // It was only read.
		if file.Token == req.ID {
			return path
		}
	}
	return ""
}
