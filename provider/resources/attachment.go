// Package resources has those on or beside a cluster: NodePool, Image, Forward, IngressController, Registry, Snapshot and Restore.
package resources

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// AttachmentArgs name the cluster that a resource is on.
type AttachmentArgs struct {
	ClusterName *string `pulumi:"clusterName,optional"`
	ClusterID   *string `pulumi:"clusterId,optional"`
}

// Attachment is the cluster that a resource is on.
type Attachment struct {
	ClusterName  string `pulumi:"clusterName" from:"clusterName"`
	ClusterID    string `pulumi:"clusterId" from:"clusterId"`
	MinikubeHome string `pulumi:"minikubeHome" from:"provider.minikubeHome"`
}

func attachedTo(c *observe.Cluster) Attachment {
	return Attachment{ClusterName: c.Name, ClusterID: c.ID, MinikubeHome: c.Site.Home.Dir}
}

func (args *AttachmentArgs) describe(a infer.Annotator) {
	a.Describe(&args.ClusterName, "The name of any minikube profile. It is needed only without `clusterId`.")
	a.Describe(&args.ClusterID, "The cluster's `clusterId` output. It ties this resource to that cluster, and has it follow a replacement.")
}

func (s *Attachment) describe(a infer.Annotator) {
	a.Describe(&s.ClusterName, "The name of the cluster.")
	a.Describe(&s.ClusterID, "The identity of the cluster.")
	a.Describe(&s.MinikubeHome, "The folder that holds the cluster's profile.")
}

func (args AttachmentArgs) ref() observe.Ref {
	return observe.Ref{Name: protocol.Text(args.ClusterName), ID: protocol.Text(args.ClusterID)}
}

func (s Attachment) ref() observe.Ref { return observe.Ref{Name: s.ClusterName, ID: s.ClusterID} }

func (args AttachmentArgs) problems(c *protocol.Call) []options.Problem {
	switch ref := args.ref(); {
	case ref.Name != "":
		if err := options.CheckName(ref.Name); err != nil {
			return []options.Problem{{Property: "clusterName", Reason: err.Error()}}
		}
	case ref.ID == "" && !c.Unknown("clusterName", "clusterId"):
		return []options.Problem{{Property: "clusterId", Reason: "give the cluster's clusterId output, or a profile's name as clusterName"}}
	}
	return nil
}

// moves reports whether the cluster's name, and its ID, may be others than those in the state.
func (args AttachmentArgs) moves(c *protocol.Call, state Attachment) (name, id bool) {
	ref := args.ref()
	return c.Unknown("clusterName") || ref.Name != "" && ref.Name != state.ClusterName, c.Unknown("clusterId") || ref.ID != "" && ref.ID != state.ClusterID
}

// resolve returns the cluster that the inputs lead to, and its home's site. prior is where the resource was before.
// Only a preview can leave the cluster without a name.
func resolve(ctx context.Context, c *instance.Config, args AttachmentArgs, prior Attachment) (*observe.Site, observe.Ref, error) {
	ref, folder := args.ref(), ""
	if name, id := args.moves(protocol.CallOf(ctx), prior); !name && !id {
		ref.Name, folder = prior.ClusterName, prior.MinikubeHome
	}
	if ref.Name == "" && !protocol.CallOf(ctx).Unknown("clusterName") {
		ref.Name = c.Run().NameOf(ref.ID)
	}
	site, err := c.Site(cmp.Or(c.Run().HomeOf(ref), folder))
	if err == nil && ref.Name == "" && ref.ID != "" {
		ref.Name, err = site.NameOf(ctx, ref.ID)
	}
	return site, ref, err
}

// previewsName reports whether a preview can tell the output clusterName.
func (args AttachmentArgs) previewsName(c *protocol.Call) bool {
	return args.ref().Name != "" || !c.Unknown("clusterName", "clusterId")
}

// replace records a change of cluster as a replacement.
func (args AttachmentArgs) replace(d protocol.ChangeSet, c *protocol.Call, state Attachment) {
	if name, id := args.moves(c, state); name {
		d.Input(c, "clusterName", true)
	} else if id {
		d.Input(c, "clusterId", true)
	}
}

// follow records a change of cluster as an update, and so too each other input that has changed.
func (args AttachmentArgs) follow(d protocol.ChangeSet, c *protocol.Call, state Attachment, others map[string]bool) {
	changed := maps.Clone(others)
	changed["clusterName"], changed["clusterId"] = args.moves(c, state)
	for name := range changed {
		if changed[name] || c.Unknown(name) {
			d.Input(c, name, false)
		}
	}
}

// checkAhead is for a preview. It checks the cluster as this run plans it, or else as it is, where that can be told.
func checkAhead(ctx context.Context, r *instance.Run, ref observe.Ref, look lookup, planned func(*options.Parsed) error, present func(*observe.Cluster) error) error {
	if inputs := r.Planned(ref.Name); inputs != nil && ref.Name != "" {
		return planned(inputs)
	}
	call := protocol.CallOf(ctx)
	if ref.Name == "" && call.Unknown("clusterId") && !call.Unknown("clusterName") {
		// The ID is that of one of several planned clusters, so only what none of them allows can be refused.
		var refusal error
		for _, inputs := range r.AllPlanned() {
			refusal = planned(inputs)
			if refusal == nil {
				break
			}
		}
		return refusal
	}
	if !call.Unknown("clusterName", "clusterId") {
		if c, unsure := look(ctx, ref); unsure == nil && c.Presence == observe.Present {
			return present(c)
		}
	}
	return nil
}

type lookup func(context.Context, observe.Ref) (*observe.Cluster, error)

// find returns the attachment's cluster, or nil when that very cluster no longer exists, or has been replaced.
func (s Attachment) find(ctx context.Context, look lookup) (*observe.Cluster, error) {
	c, err := look(ctx, s.ref())
	if errors.Is(err, observe.ErrForeign) || err == nil && (!c.HasData() || replace.Superseded(c)) {
		return nil, nil
	}
	return c, err
}
