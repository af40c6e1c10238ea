// Package follower is the lifecycle of a resource that follows its cluster, such as a Forward or an IngressController.
//
// Such a resource is never replaced, so that it keeps what was chosen for it, such as a port. When its cluster is
// replaced, an update moves it to the new one. Its ID is a random token, which it puts on all that it makes.
//
// A resource embeds Resource, which has all the methods that Pulumi calls, and describes itself with a Kind.
package follower

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Kind is what one type of resource adds to the lifecycle.
type Kind[Args Inputs, State Outputs] struct {
	// Noun names the resource in messages, such as "ingress controller".
	Noun string
	// Operation names its operations in errors and in the names of logs, such as "ingress".
	Operation string
	// DriftOutput is the output that a preview shows as changed when the resource needs a repair.
	DriftOutput string

	// Validate adds what is wrong with the resource's own inputs to problems.
	Validate func(call *protocol.Call, args Args, problems *protocol.Problems)
	// CheckCluster refuses a cluster that can't have the resource. driver is "" while a preview can't tell it.
	CheckCluster func(driver string, hasKubernetes bool) error
	// Declare returns what the resource with that ID is to be. prior is its state so far, which is empty for a create.
	Declare func(call *protocol.Call, id string, args Args, prior State) Desired[State]
	// Delete removes all that the resource with that ID has made. The cluster in the state may be gone, so the handle
	// is for whichever cluster has its name now, if any.
	Delete func(ctx context.Context, h *operation.Handle, id string, state State) error
}

// Desired is one resource as its inputs declare it.
type Desired[State any] interface {
	// Edits has an entry for each of the resource's own inputs, which is true if the program has changed it.
	Edits(call *protocol.Call) map[string]bool
	// Drift says what the resource lacks on the cluster, or returns "". It changes nothing.
	Drift(ctx context.Context, cluster *observe.Cluster) (string, error)
	// Preview shows the resource's warnings, and returns the names of its own outputs that are unknown. engine is the
	// cluster's, or Docker while a preview can't tell.
	Preview(ctx context.Context, destination attachment.Destination, engine container.Client) ([]string, error)
	// Apply brings the resource from any condition to the declared one.
	Apply(ctx context.Context, h *operation.Handle) error
	// State returns the outputs. After Apply, they include the values that it chose, such as a port.
	State(placement Placement) State
}

// Inputs is any struct that embeds attachment.Target.
type Inputs interface {
	ClusterTarget() attachment.Target
}

// Outputs is any struct that embeds Placement.
type Outputs interface {
	placement() Placement
}

// Placement holds the outputs that say where a resource is. It includes the driver, so that a delete finds the right
// container engine after the cluster is gone.
type Placement struct {
	attachment.Attachment
	DriverInUse string `pulumi:"driverInUse" from:"-"`
}

func (s Placement) placement() Placement {
	return s
}

func placementOn(cluster *observe.Cluster) Placement {
	return Placement{Attachment: attachment.To(cluster), DriverInUse: cluster.Driver}
}
