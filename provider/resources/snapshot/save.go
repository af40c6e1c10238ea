package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

const (
	keptMessage = "Nothing is saved, since a snapshot exists at its path. To save over that file, change triggers"

	encryptingWarning = "The file at its path is encrypted with the new passphrase, and keeps its data. " +
		"Whatever reads that file needs this passphrase from now on"

	decryptingWarning = "The passphrase is removed, so the file at its path is decrypted. " +
		"Anyone who gets that file can then read its data"

	substituteWarning = "The earlier save is not at its path, so the cluster's present data is saved there. " +
		"A Restore refuses that file until this Snapshot's triggers change"
)

// saveJob is one create or update of a Snapshot. It either writes the file, or keeps the data that the path has.
type saveJob struct {
	config *instance.Config
	file   feature.Ref
	// claims is nil for a whole cluster.
	claims []string
	writes bool
	// fileIsForeign is set when the path is new to the resource, and any file there is not one that it has saved.
	fileIsForeign bool

	// destination is the cluster to save, and origin goes into the file's manifest. Only a job that writes needs them.
	destination attachment.Destination
	origin      feature.Origin
	// attachment goes into the outputs of a job that keeps the file.
	attachment attachment.Attachment
}

func (r *Snapshot) newSaveJob(args Args, oldPassphrase string) saveJob {
	return saveJob{config: r.config, file: args.fileRef(oldPassphrase), claims: backup.ClaimNames(args.Claims)}
}

// preview checks that the job can be done, and says what it would do.
func (j saveJob) preview(ctx context.Context) error {
	call := protocol.CallOf(ctx)
	if j.writes {
		if err := j.checkCluster(ctx); err != nil {
			return err
		}
	}
	if !call.Unknown("path") {
		if err := j.previewFile(ctx); err != nil {
			return err
		}
	}

	// The output path is unknown too. A cluster that is created from it would otherwise look for a file that is yet to
	// be written.
	return call.PreviewAs(State{}, "clusterName", "clusterId", "minikubeHome", "path", "digest", "sizeBytes")
}

// checkCluster refuses, in a preview, a cluster that can't be saved.
func (j saveJob) checkCluster(ctx context.Context) error {
	savesClaims := j.claims != nil || protocol.CallOf(ctx).Unknown("claims")
	if savesClaims {
		return backup.CheckClaimsInPreview(ctx, j.destination, j.claims)
	}

	// The same run may add nodes, through the Cluster's own inputs or through a NodePool.
	if j.destination.Run.Grows(j.destination.Ref.Name) {
		return errors.New("a snapshot needs a cluster of one node, and this one gets more")
	}
	return j.destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			driver := j.destination.Site.Library.Known(inputs, options.Driver).String()
			hasKubernetes := !inputs.Values[options.NoKubernetes].Bool()
			return feature.CheckCluster(driver, inputs.Values.NodeCount(), hasKubernetes)
		},
		Existing: func(cluster *observe.Cluster) error {
			// Both checks run, so that the user sees all problems at once.
			clusterErr := feature.CheckCluster(cluster.Driver, len(cluster.Nodes), cluster.HasKubernetes())
			hostPathsErr := hostpaths.Check(ctx, cluster, machines.InSnapshot)
			return errors.Join(clusterErr, hostPathsErr)
		},
		Observer: j.destination.Site.Observe,
	})
}

// previewFile checks the path, and says what would happen to the file there.
func (j saveJob) previewFile(ctx context.Context) error {
	log := protocol.Log(ctx)
	if !j.writes {
		return j.previewKeep(ctx)
	}

	j.noteForRestores(instance.PlannedSave{Claims: j.claims, Substitute: j.origin.Substitute})
	if err := feature.CheckWritable(j.file); err != nil && !awaitsPassphrase(ctx, err) {
		return err
	}
	if !feature.IsVacant(j.file.Path) {
		log.Warning("Saving again overwrites the snapshot that its path has")
	}
	if j.origin.Substitute {
		log.Warning(substituteWarning)
	}
	return nil
}

// previewKeep checks the file that the path has, and says what would happen to it.
func (j saveJob) previewKeep(ctx context.Context) error {
	passphraseMatches, err := j.checkExistingFile(ctx)
	if err != nil && !awaitsPassphrase(ctx, err) {
		return err
	}

	if passphraseMatches || protocol.CallOf(ctx).Unknown("passphrase") {
		protocol.Log(ctx).Info(keptMessage)
		return nil
	}
	j.warnOfNewPassphrase(ctx)
	return feature.CheckWritable(j.file)
}

// awaitsPassphrase reports whether the error may only mean that a preview does not know the passphrase yet.
func awaitsPassphrase(ctx context.Context, err error) bool {
	return feature.IsPassphraseError(err) && protocol.CallOf(ctx).Unknown("passphrase")
}

func (j saveJob) warnOfNewPassphrase(ctx context.Context) {
	if j.file.Passphrase == "" {
		protocol.Log(ctx).Warning(decryptingWarning)
	} else {
		protocol.Log(ctx).Warning(encryptingWarning)
	}
}

// noteForRestores tells the preview of each Restore what the file will hold.
func (j saveJob) noteForRestores(save instance.PlannedSave) {
	save.Passphrase = j.file.Passphrase
	j.config.Run().NoteSave(backup.RealPath(j.file.Path), save)
}

// checkExistingFile fails unless the path has a snapshot of what the inputs ask for. It reads only the manifest. It
// also reports whether the file is encrypted as the inputs ask.
func (j saveJob) checkExistingFile(ctx context.Context) (passphraseMatches bool, err error) {
	file, err := feature.Open(j.file)
	if err != nil {
		return false, feature.OverwriteRefusal(j.file.Path, err)
	}
	defer file.Close()
	j.noteForRestores(instance.PlannedSave{Claims: slices.Sorted(maps.Keys(file.Claims)), Substitute: file.Substitute})

	if !protocol.CallOf(ctx).Unknown("claims") {
		if err := file.CheckContents(j.claims); err != nil {
			return false, feature.OverwriteRefusal(j.file.Path, err)
		}
	}

	// A foreign file is never encrypted anew, since a test stack's throwaway passphrase would lock its owner out.
	passphraseMatches = file.HasPassphrase(j.file.Passphrase)
	if j.fileIsForeign && !passphraseMatches && !protocol.CallOf(ctx).Unknown("passphrase") {
		return false, fmt.Errorf("passphrase: %s was not saved by this Snapshot, so it is not rewritten with "+
			"another passphrase. Choose another path, or run `pulumi up` with the file's own passphrase, or none, "+
			"and then change it", j.file.Path)
	}
	return passphraseMatches, nil
}

// run does the job, and returns the resource's outputs.
func (j saveJob) run(ctx context.Context) (State, error) {
	if j.writes {
		return j.write(ctx)
	}
	return j.keep(ctx)
}

// keep checks the whole of the existing file, and takes it as the result. It gives the file the passphrase in the
// inputs, if it has another or none.
func (j saveJob) keep(ctx context.Context) (State, error) {
	passphraseMatches, err := j.checkExistingFile(ctx)
	if err != nil {
		return State{}, err
	}
	file, err := feature.VerifyFile(ctx, j.file)
	if err != nil {
		return State{}, feature.OverwriteRefusal(j.file.Path, err)
	}
	if passphraseMatches {
		protocol.Log(ctx).Info(keptMessage)
		return j.stateOf(j.attachment, file), nil
	}

	file, err = feature.Reencrypt(ctx, j.file)
	if err != nil {
		return State{}, fmt.Errorf("passphrase: %s could not be rewritten, and is unchanged: %w", j.file.Path, err)
	}
	j.warnOfNewPassphrase(ctx)
	return j.stateOf(j.attachment, file), nil
}

// write saves to the file. If it fails after the file is complete, it returns a state with a partial failure.
func (j saveJob) write(ctx context.Context) (State, error) {
	var file feature.Written
	work := func(h *operation.Handle) error {
		var err error
		if j.claims != nil {
			file, err = feature.SaveClaims(ctx, h, j.file, j.origin, j.claims)
		} else {
			file, err = feature.Save(ctx, h, j.file, j.origin)
		}
		return err
	}
	request := protocol.OperationRequest(ctx)
	cluster, err := operation.Run(ctx, j.destination.Site, "snapshot", j.destination.Ref, request, work)
	if file.Digest == "" {
		return State{}, err
	}

	if manifestAt(j.file).Substitute {
		protocol.Log(ctx).Warning(substituteWarning)
	}
	return j.stateOf(attachment.To(cluster), file), protocol.Partial(err)
}

func (j saveJob) stateOf(attached attachment.Attachment, file feature.Written) State {
	return State{Attachment: attached, Path: j.file.Path, Digest: file.Digest, SizeBytes: float64(file.Size)}
}
