package resources

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// preview tells the user whose data the restore overwrites.
func (r *Restore) preview(ctx context.Context, args RestoreArgs, prior Attachment) error {
	call, run := protocol.CallOf(ctx), r.Config.Run()
	site, ref, err := resolve(ctx, r.Config, args.AttachmentArgs, prior)
	if err != nil {
		return err
	}
	candidates, err := args.previewClaims(call, run)
	if err != nil {
		return err
	}
	var names []string
	if len(candidates) == 1 {
		names = candidates[0]
	}
	if err := checkForClaims(ctx, run, site, ref); err != nil {
		return err
	}
	onHost, err := previewHostFolders(ctx, run, site, ref, names)
	if err != nil {
		return err
	}
	protocol.Log(ctx).Warning("The snapshot overwrites the data of the claims " + describeCandidates(candidates) + onHost)
	return call.PreviewAs(RestoreState{Claims: []string{}}, "clusterName", "clusterId", "minikubeHome", "claims", "digest")
}

// previewClaims returns the claims that the restore overwrites. While its path is not known, there is a list for each file
// that it may lead to. A nil list stands for all the claims of a whole cluster.
func (args RestoreArgs) previewClaims(call *protocol.Call, run *instance.Run) ([][]string, error) {
	path, _ := snapshotPath(args.Path)
	planned := run.PlannedSaves(path, call.Unknown("path"))
	hasOriginal := slices.ContainsFunc(planned, func(save instance.PlannedSave) bool { return !save.Substitute })
	if len(planned) > 0 && !hasOriginal {
		return nil, errSubstitute
	}
	if call.Unknown("claims") {
		return nil, nil
	}
	if len(planned) == 0 && !call.Unknown("path") {
		file, members, err := args.open()
		if err != nil {
			return nil, err
		}
		return [][]string{slices.Sorted(maps.Keys(members))}, file.Close()
	}
	if names := claimNames(args.Claims); names != nil {
		return [][]string{names}, nil
	}
	var candidates [][]string
	for _, save := range planned {
		candidates = append(candidates, save.Claims)
	}
	return candidates, nil
}

func describeCandidates(candidates [][]string) string {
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

// previewHostFolders returns a further sentence that names the host's folders which the claims lie in, or "". Where
// the claims can't be found yet, it names every folder that they could lie in.
func previewHostFolders(ctx context.Context, run *instance.Run, site *observe.Site, ref observe.Ref, names []string) (string, error) {
	mounts, planned := run.PlannedMounts(ref.Name)
	var found []claims.Claim
	err := checkAhead(ctx, run, ref, site.SharedObserve, func(*options.Parsed) error { return nil }, func(c *observe.Cluster) (err error) {
		if !planned {
			mounts = c.HostMounts()
		}
		found, err = locateClaims(ctx, run, c, names)
		return err
	})
	if err != nil {
		return "", err
	}

	var folders []string
	if len(names) > 0 && len(found) == len(names) {
		for _, claim := range found {
			if claim.HostFolder != "" {
				folders = append(folders, claim.HostFolder)
			}
		}
		return hostFoldersSentence("That overwrites these folders of the host: ", folders), nil
	}
	for _, mount := range mounts {
		if !mount.ReadOnly {
			folders = append(folders, mount.HostPath)
		}
	}
	return hostFoldersSentence("If one of them lies in a mount, that overwrites its folder on the host, inside ", folders), nil
}

func hostFoldersSentence(opening string, folders []string) string {
	if len(folders) == 0 {
		return ""
	}
	return ". " + opening + strings.Join(set.Union(folders, nil), ", ")
}
