package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

type createResponse = infer.CreateResponse[State]

// Create makes the cluster.
func (r *Cluster) Create(ctx context.Context, req infer.CreateRequest[Args]) (createResponse, error) {
	site, err := r.config.Site("")
	if err != nil {
		return createResponse{}, err
	}

	parsed := site.Library.Parse(protocol.PlainMap(protocol.CallOf(ctx).Inputs))
	announceCreate(ctx, site.Library, parsed)
	if req.DryRun {
		return createResponse{}, r.previewCreate(ctx, site, parsed)
	}
	if err := parsed.Err(); err != nil {
		return createResponse{}, err
	}

	values := parsed.Values
	if version := r.defaultVersion(site.Library, parsed); version != nil {
		values[options.KubernetesVersion] = version
	}

	switch {
	case values[options.DownloadOnly].Bool():
		return createNoCluster(ctx, site, values, options.DownloadOnly, statusDownloaded)
	case values[options.DryRun].Bool():
		return createNoCluster(ctx, site, values, options.DryRun, statusValidated)
	default:
		return r.createCluster(ctx, site, values)
	}
}

// announceCreate tells the user of choices that the inputs don't show.
func announceCreate(ctx context.Context, library *options.Library, parsed *options.Parsed) {
	log := protocol.Log(ctx)
	fromSnapshot := parsed.Values[options.FromSnapshot] != nil
	switch {
	case parsed.SnapshotMissing:
		log.Info("Nothing is at fromSnapshot, so the cluster starts empty")
	case fromSnapshot:
		log.Info("The cluster starts with the data of fromSnapshot")
	}

	needDocker := library.DockerNeededBy(parsed.Values)
	runtimeIsChosen := fromSnapshot || library.IsSet(parsed.Values, options.ContainerRuntime)
	if len(needDocker) > 0 && !runtimeIsChosen {
		log.Info("The cluster gets the docker runtime, for its " + strings.Join(needDocker, ", "))
	}
}

// createNoCluster does a create with the input downloadOnly or dryRun, which leaves no cluster.
func createNoCluster(
	ctx context.Context, site *observe.Site, values options.Values, input, status string,
) (createResponse, error) {
	if err := workflow.DryRun(ctx, site, values, protocol.OperationRequest(ctx)); err != nil {
		return createResponse{}, err
	}

	name := values[options.ClusterName].String()
	state := State{
		ClusterName:  name,
		ClusterID:    status,
		Status:       status,
		MinikubeHome: site.Home.Dir,
		NodeList:     []Node{},
		Kubeconfig:   refusingKubeconfig(name, input+" is set"),
	}
	return createResponse{ID: name, Output: state}, nil
}

// createCluster makes a real cluster. If that fails and leaves one, it returns a state with a partial failure.
func (r *Cluster) createCluster(
	ctx context.Context, site *observe.Site, values options.Values,
) (createResponse, error) {
	urn := protocol.CallOf(ctx).URN
	name := values[options.ClusterName].String()
	c, failure := workflow.Create(ctx, site, r.notes.Of(urn).lineage, values, protocol.OperationRequest(ctx))
	if c == nil {
		return createResponse{}, failure
	}
	state, err := stateAfterOperation(ctx, c, State{}, values, failure)

	r.config.Run().NoteCluster(state.ref(state.ClusterName), state.MinikubeHome)
	r.config.Run().NoteCreated(c.ID)
	r.notes.Update(urn, func(n *note) {
		n.created = true
		if err != nil {
			n.lineage.Retry = c.ID
		}
	})
	return createResponse{ID: name, Output: state}, err
}

// previewCreate checks that the cluster can be made, and notes it for the previews of the resources on it.
func (r *Cluster) previewCreate(ctx context.Context, site *observe.Site, given *options.Parsed) error {
	call := protocol.CallOf(ctx)
	values := given.Values
	name := values[options.ClusterName].String()

	planned, err := workflow.PreviewCreate(ctx, site, r.notes.Of(call.URN).lineage, given)
	if err != nil {
		return err
	}
	protocol.ShowWarnings(ctx, planned.Warnings)
	r.config.Run().NotePlannedCluster(name, site.Home.Dir, planned)
	r.config.Run().NoteMounts(name, planned.Values)

	if warning := r.forcedReplacementWarning(ctx, site, values); warning != "" {
		protocol.Log(ctx).Warning(warning)
	}

	unknown := slices.Concat(accessOutputs, []string{
		"nodeList", "serverVersion", "status", "clusterId", "driverInUse", "engineId", "location",
	})
	if name == "" {
		unknown = append(unknown, options.ClusterName)
	}
	return call.PreviewAs(State{ClusterName: name, MinikubeHome: site.Home.Dir}, unknown...)
}

// forcedReplacementWarning returns a warning if a previewed create replaces a cluster, and Diff has not warned of that.
// Pulumi forces such a replacement for `--replace` or a resource option. Otherwise it returns "".
func (r *Cluster) forcedReplacementWarning(ctx context.Context, site *observe.Site, values options.Values) string {
	seen := r.notes.Of(protocol.CallOf(ctx).URN)
	if !seen.diffed {
		return ownClusterWarning(ctx, site, values)
	}
	if seen.replaced || seen.lineage.Predecessor.ID == "" {
		return ""
	}

	// The errors are dropped, because Diff has just made the same calls, and would have failed.
	oldSite, err := r.config.Site(seen.lineage.Home)
	if err != nil {
		return ""
	}
	old, err := oldSite.LocateNodes(ctx, seen.lineage.Predecessor)
	if err != nil || !old.HasData() {
		return ""
	}

	warning := dataLossWarning(old, "A resource option or a flag of Pulumi")
	if replace.GoesFirst(old, values, false) {
		warning += fmt.Sprintf(
			". The %s driver can't set a cluster aside, so without deleteBeforeReplace the create fails", old.Driver)
	}
	return warning
}

// ownClusterWarning returns a warning if the minikube home already has a cluster of this resource under the same name,
// and otherwise "". Without a call of Diff, only the home can tell that the create is a replacement.
func ownClusterWarning(ctx context.Context, site *observe.Site, values options.Values) string {
	urn := protocol.CallOf(ctx).URN
	own := replace.OwnedCluster(ctx, site, values[options.ClusterName].String(), string(urn))
	if own == nil {
		return ""
	}

	if replace.GoesFirst(own, values, false) {
		return fmt.Sprintf("This resource already has a cluster %q, which the %s driver can't set aside. "+
			"With deleteBeforeReplace its data is erased first; without, the create fails", own.Name, own.Driver)
	}
	return fmt.Sprintf("This resource already has a cluster %q. "+
		"That one is set aside first, and its data is erased if Pulumi then deletes it", own.Name)
}
