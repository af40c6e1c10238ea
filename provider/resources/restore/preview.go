package restore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/backup"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// preview checks the file and the cluster, and warns the user of the data that the restore would overwrite.
func (r *Restore) preview(ctx context.Context, args Args, present attachment.Attachment) error {
	call := protocol.CallOf(ctx)
	destination, err := args.Resolve(ctx, r.config, present)
	if err != nil {
		return err
	}
	if err := args.checkPassphrase(call, destination.Run); err != nil {
		return err
	}
	candidates, err := args.candidateClaims(call, destination.Run)
	if err != nil {
		return err
	}
	if err := backup.CheckClaimsInPreview(ctx, destination, nil); err != nil {
		return err
	}

	var certainNames []string
	if len(candidates) == 1 {
		certainNames = candidates[0]
	}
	onHost, err := describeHostFolders(ctx, destination, certainNames)
	if err != nil {
		return err
	}
	protocol.Log(ctx).Warning("The snapshot overwrites the data of the claims " + describeClaims(candidates) + onHost)

	return call.PreviewAs(State{Claims: []string{}}, "clusterName", "clusterId", "minikubeHome", "claims", "digest")
}

// previewIdle previews a create that overwrites nothing. It refuses a passphrase or a cluster with which no later
// restore could work.
func previewIdle(ctx context.Context, args Args, destination attachment.Destination) error {
	call := protocol.CallOf(ctx)
	if err := args.checkPassphrase(call, destination.Run); err != nil {
		return err
	}
	if err := backup.CheckClaimsInPreview(ctx, destination, nil); err != nil {
		return err
	}
	return call.PreviewAs(State{Claims: []string{}}, "clusterName", "clusterId", "minikubeHome")
}

// checkPassphrase refuses a passphrase that opens neither a file that this run would save nor, without such a save,
// the file at the path. It ignores all other problems of the file.
func (args Args) checkPassphrase(call *protocol.Call, run *instance.Run) error {
	if call.Unknown("passphrase") {
		return nil
	}
	ref := args.ref()

	if saves := args.plannedSaves(call, run); len(saves) > 0 {
		opens := func(save instance.PlannedSave) bool {
			return save.Passphrase == "" || save.Passphrase == ref.Passphrase
		}
		if !slices.ContainsFunc(saves, opens) {
			return errors.New("passphrase: the Snapshot encrypts its file, so give this Restore the same passphrase")
		}
		return nil
	}

	file, err := snapshot.Open(ref)
	if snapshot.IsPassphraseError(err) {
		return badFileError(ref.Path, err)
	}
	if err == nil {
		_ = file.Close() // It was only read.
	}
	return nil
}

// candidateClaims returns the lists of claims that the restore may overwrite. That is usually one list. While the path
// is unknown, there is one for each file that this run would save. A nil list stands for all claims of a whole cluster.
func (args Args) candidateClaims(call *protocol.Call, run *instance.Run) ([][]string, error) {
	saves := args.plannedSaves(call, run)
	hasOriginal := slices.ContainsFunc(saves, func(save instance.PlannedSave) bool { return !save.Substitute })
	if len(saves) > 0 && !hasOriginal {
		return nil, errSubstitute
	}
	if call.Unknown("claims") {
		return nil, nil
	}

	fileIsFinal := len(saves) == 0 && !call.Unknown("path", "passphrase")
	if fileIsFinal {
		file, folders, err := args.openFile()
		if err != nil {
			return nil, err
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
		return [][]string{slices.Sorted(maps.Keys(folders))}, nil
	}

	if names := backup.ClaimNames(args.Claims); names != nil {
		return [][]string{names}, nil
	}
	var candidates [][]string
	for _, save := range saves {
		candidates = append(candidates, save.Claims)
	}
	return candidates, nil
}

// plannedSaves returns the saves of this run that the path may lead to. An unknown path may lead to any of them.
func (args Args) plannedSaves(call *protocol.Call, run *instance.Run) []instance.PlannedSave {
	if call.Unknown("path") {
		return run.PlannedSaves()
	}
	if save, planned := run.PlannedSave(backup.RealPath(backup.Path(args.Path))); planned {
		return []instance.PlannedSave{save}
	}
	return nil
}

// describeClaims returns the words that follow "the claims" in the warning.
func describeClaims(candidates [][]string) string {
	if len(candidates) == 0 {
		return "that the inputs lead to, which are not known yet"
	}

	var described []string
	for _, names := range candidates {
		described = append(described, cmp.Or(strings.Join(names, ", "), "of a whole cluster"))
	}
	slices.Sort(described)
	return strings.Join(described, "; or else ")
}

// describeHostFolders returns a further sentence for the warning, or "". The sentence names the folders of the host
// that hold the claims' data. If the claims can't be found yet, it names every mount that could hold them.
func describeHostFolders(ctx context.Context, destination attachment.Destination, names []string) (string, error) {
	mounts, mountsArePlanned := destination.Run.PlannedMounts(destination.Ref.Name)
	var found []claims.Claim
	err := destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(*options.Parsed) error {
			return nil // a new cluster has no claims to find
		},
		Existing: func(cluster *observe.Cluster) error {
			if !mountsArePlanned {
				mounts = cluster.HostMounts()
			}
			var err error
			found, err = backup.LocateClaimsInPreview(ctx, destination.Run, cluster, names)
			return err
		},
		Observer: destination.Site.SharedObserve,
	})
	if err != nil {
		return "", err
	}

	var folders []string
	foundAll := len(names) > 0 && len(found) == len(names)
	if foundAll {
		for _, claim := range found {
			if claim.HostFolder != "" {
				folders = append(folders, claim.HostFolder)
			}
		}
		return sentenceWith("That overwrites these folders of the host: ", folders), nil
	}

	for _, mount := range mounts {
		if !mount.ReadOnly {
			folders = append(folders, mount.HostPath)
		}
	}
	return sentenceWith("If one of them lies in a mount, that overwrites its folder on the host, inside ", folders), nil
}

// sentenceWith returns a full stop and a sentence that lists the folders, or "" if there are none.
func sentenceWith(opening string, folders []string) string {
	if len(folders) == 0 {
		return ""
	}
	return ". " + opening + strings.Join(set.Union(folders, nil), ", ")
}
