package attachment

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Target holds the inputs that say which cluster a resource is to be on.
type Target struct {
	ClusterName *string `pulumi:"clusterName,optional"`
	ClusterID   *string `pulumi:"clusterId,optional"`
}

// Annotate describes the inputs. infer also calls it for each struct that embeds Target.
func (t *Target) Annotate(a infer.Annotator) {
	a.Describe(&t.ClusterName, "The name of any minikube profile. It is needed only without `clusterId`.")
	a.Describe(&t.ClusterID, "The cluster's `clusterId` output. It ties this resource to that cluster, and has it "+
		"follow a replacement.")
}

// ClusterTarget returns the Target itself. Generic code calls it to reach the Target that a resource's inputs embed.
func (t Target) ClusterTarget() Target {
	return t
}

// ref returns what the inputs say. A field is "" if its input is not set, or is unknown.
func (t Target) ref() observe.Ref {
	return observe.Ref{Name: protocol.Text(t.ClusterName), ID: protocol.Text(t.ClusterID)}
}

// IsUnknown reports whether one of the call's inputs that name the cluster is unknown.
func IsUnknown(call *protocol.Call) bool {
	return call.Unknown("clusterName", "clusterId")
}

// Validate adds what is wrong with the two inputs to problems.
func (t Target) Validate(call *protocol.Call, problems *protocol.Problems) {
	ref := t.ref()
	switch {
	case ref.Name != "":
		problems.Add("clusterName", options.CheckName(ref.Name))
	case ref.ID == "" && !IsUnknown(call):
		problems.Addf("clusterId", "give the cluster's clusterId output, or a profile's name as clusterName")
	}
}

// NameIsKnown reports whether a preview can tell the output clusterName.
func (t Target) NameIsKnown(call *protocol.Call) bool {
	return t.ref().Name != "" || !IsUnknown(call)
}

// ChangedInputs returns those of the inputs clusterName and clusterId, in that order, that differ from the resource's
// present attachment or are unknown.
func (t Target) ChangedInputs(call *protocol.Call, present Attachment) []string {
	ref := t.ref()
	otherName := ref.Name != "" && ref.Name != present.ClusterName
	otherID := ref.ID != "" && ref.ID != present.ClusterID

	var changed []string
	if otherName || call.Unknown("clusterName") {
		changed = append(changed, "clusterName")
	}
	if otherID || call.Unknown("clusterId") {
		changed = append(changed, "clusterId")
	}
	return changed
}

// MayMove reports whether the inputs may lead to another cluster than the one that the resource is on.
func (t Target) MayMove(call *protocol.Call, present Attachment) bool {
	return len(t.ChangedInputs(call, present)) > 0
}

// ReplaceIfMoved records a change of cluster as a replacement of the resource.
func (t Target) ReplaceIfMoved(call *protocol.Call, present Attachment, changes protocol.ChangeSet) {
	if changed := t.ChangedInputs(call, present); len(changed) > 0 {
		changes.AddInput(call, changed[0], protocol.Replace)
	}
}

// Destination is the cluster that a resource's inputs lead to. The cluster need not exist yet.
type Destination struct {
	// Site is the site of the cluster's minikube home.
	Site *observe.Site
	// Ref has the cluster's name. Only in a preview can the name be "".
	Ref observe.Ref
	// Run has what the other resources of this run have noted about the cluster.
	Run *instance.Run
}

// Resolve works out the name and the minikube home of the cluster that the inputs lead to. present is the resource's
// attachment so far, which is empty for a create.
func (t Target) Resolve(ctx context.Context, config *instance.Config, present Attachment) (Destination, error) {
	call := protocol.CallOf(ctx)
	run := config.Run()
	ref := t.ref()
	staysPut := !t.MayMove(call, present)

	if staysPut {
		ref.Name = present.ClusterName
	}
	if ref.Name == "" && !call.Unknown("clusterName") {
		ref.Name = run.NameOf(ref.ID)
	}

	minikubeHome := run.HomeOf(ref)
	if minikubeHome == "" && staysPut {
		minikubeHome = present.MinikubeHome
	}
	site, err := config.Site(minikubeHome)
	if err != nil {
		return Destination{}, err
	}

	// This run has not seen the cluster, as when it belongs to another stack, so the home is searched for its ID.
	if ref.Name == "" && ref.ID != "" {
		ref.Name, err = site.NameOf(ctx, ref.ID)
		if err != nil {
			return Destination{}, err
		}
	}
	return Destination{Site: site, Ref: ref, Run: run}, nil
}
