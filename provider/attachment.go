package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// AttachmentArgs name the cluster that a resource is on.
type AttachmentArgs struct {
	ClusterName *string `pulumi:"clusterName,optional"`
	ClusterID   *string `pulumi:"clusterId,optional"`
}

// Attachment is the cluster that a resource is on.
type Attachment struct {
	ClusterName  string `pulumi:"clusterName"`
	ClusterID    string `pulumi:"clusterId"`
	MinikubeHome string `pulumi:"minikubeHome"`
}

func attachedTo(manager *cluster.Manager, c *cluster.Cluster) Attachment {
	return Attachment{ClusterName: c.Name, ClusterID: c.ID, MinikubeHome: manager.Home.Dir}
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

func (args AttachmentArgs) ref() cluster.Ref {
	return cluster.Ref{Name: text(args.ClusterName), ID: text(args.ClusterID)}
}

func (s Attachment) ref() cluster.Ref { return cluster.Ref{Name: s.ClusterName, ID: s.ClusterID} }

func (args AttachmentArgs) problems(c *call) []options.Problem {
	switch ref := args.ref(); {
	case ref.Name != "":
		if err := options.CheckName(ref.Name); err != nil {
			return []options.Problem{{Property: "clusterName", Reason: err.Error()}}
		}
	case ref.ID == "" && !c.unknown("clusterName", "clusterId"):
		return []options.Problem{{Property: "clusterId", Reason: "give the cluster's clusterId output, or a profile's name as clusterName"}}
	}
	return nil
}

// moves reports whether the cluster's name, and its ID, may be others than those in the state.
func (args AttachmentArgs) moves(c *call, state Attachment) (name, id bool) {
	ref := args.ref()
	return c.unknown("clusterName") || ref.Name != "" && ref.Name != state.ClusterName, c.unknown("clusterId") || ref.ID != "" && ref.ID != state.ClusterID
}

// resolve returns the cluster that the inputs lead to, and its home's manager. prior is where the resource was before.
// Only a preview can leave the cluster without a name.
func (c *Config) resolve(ctx context.Context, args AttachmentArgs, prior Attachment) (*cluster.Manager, cluster.Ref, error) {
	ref, folder := args.ref(), ""
	if name, id := args.moves(callOf(ctx), prior); !name && !id {
		ref.Name, folder = prior.ClusterName, prior.MinikubeHome
	}
	if ref.Name == "" && !callOf(ctx).unknown("clusterName") {
		ref.Name = c.run.nameOf(ref.ID)
	}
	manager, err := c.manager(cmp.Or(c.run.homeOf(ref), folder))
	if err == nil && ref.Name == "" && ref.ID != "" {
		ref.Name, err = manager.NameOf(ctx, ref.ID)
	}
	return manager, ref, err
}

// previewsName reports whether a preview can tell the output clusterName.
func (args AttachmentArgs) previewsName(c *call) bool {
	return args.ref().Name != "" || !c.unknown("clusterName", "clusterId")
}

// attachment records a change of cluster as a replacement.
func (d changeSet) attachment(c *call, args AttachmentArgs, state Attachment) {
	if name, id := args.moves(c, state); name {
		d.input(c, "clusterName", true)
	} else if id {
		d.input(c, "clusterId", true)
	}
}

// follow records a change of cluster as an update, and so too each other input that has changed.
func (d changeSet) follow(c *call, args AttachmentArgs, state Attachment, others map[string]bool) {
	changed := maps.Clone(others)
	changed["clusterName"], changed["clusterId"] = args.moves(c, state)
	for name := range changed {
		if changed[name] || c.unknown(name) {
			d.input(c, name, false)
		}
	}
}

// checkAhead is for a preview. It checks the cluster as this run plans it, or else as it is, where that can be told.
func (r *run) checkAhead(ctx context.Context, ref cluster.Ref, look lookup, planned func(*options.Parsed) error, present func(*cluster.Cluster) error) error {
	if inputs := r.planned(ref.Name); inputs != nil && ref.Name != "" {
		return planned(inputs)
	}
	if !callOf(ctx).unknown("clusterName", "clusterId") {
		if c, unsure := look(ctx, ref); unsure == nil && c.Presence == cluster.Present {
			return present(c)
		}
	}
	return nil
}

type lookup func(context.Context, cluster.Ref) (*cluster.Cluster, error)

// find returns the attachment's cluster, or nil when that very cluster no longer exists, or has been replaced.
func (s Attachment) find(ctx context.Context, look lookup) (*cluster.Cluster, error) {
	c, err := look(ctx, s.ref())
	if errors.Is(err, cluster.ErrForeign) || err == nil && (!c.Whole() || c.Superseded()) {
		return nil, nil
	}
	return c, err
}

// unlessForeign drops the error of a delete whose cluster has been succeeded by another.
func unlessForeign(err error) error {
	if errors.Is(err, cluster.ErrForeign) {
		return nil
	}
	return err
}

func text(optional *string) string {
	if optional == nil {
		return ""
	}
	return strings.TrimSpace(*optional)
}
