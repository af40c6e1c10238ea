package provider

import (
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
	ClusterName string  `pulumi:"clusterName"`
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
	a.Describe(&args.ClusterName, "The cluster's `clusterName` output, or the name of any minikube profile.")
	a.Describe(&args.ClusterID, "The cluster's `clusterId` output. With it, the preview shows this resource following a replacement of the cluster.")
}

func (s *Attachment) describe(a infer.Annotator) {
	a.Describe(&s.ClusterName, "The name of the cluster.")
	a.Describe(&s.ClusterID, "The identity of the cluster.")
	a.Describe(&s.MinikubeHome, "The folder that holds the cluster's profile.")
}

func (args AttachmentArgs) ref() cluster.Ref {
	return cluster.Ref{Name: strings.TrimSpace(args.ClusterName), ID: text(args.ClusterID)}
}

func (s Attachment) ref() cluster.Ref { return cluster.Ref{Name: s.ClusterName, ID: s.ClusterID} }

func (args AttachmentArgs) problems(c *call) []options.Problem {
	if err := options.CheckName(args.ref().Name); err != nil && !c.unknown("clusterName") {
		return []options.Problem{{Property: "clusterName", Reason: err.Error()}}
	}
	return nil
}

// moves reports whether the cluster's name, and its ID, may be others than those in the state.
func (args AttachmentArgs) moves(c *call, state Attachment) (name, id bool) {
	ref := args.ref()
	return c.unknown("clusterName") || ref.Name != state.ClusterName, c.unknown("clusterId") || ref.ID != "" && ref.ID != state.ClusterID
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
