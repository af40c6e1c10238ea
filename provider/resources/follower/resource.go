package follower

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// idLength keeps an ID short, since it becomes part of the names of containers and Kubernetes objects.
const idLength = 12

// Resource implements Pulumi's methods for one Kind.
type Resource[Args Inputs, State Outputs] struct {
	config *instance.Config
	kind   Kind[Args, State]
}

// New returns the methods for a Kind.
func New[Args Inputs, State Outputs](config *instance.Config, kind Kind[Args, State]) Resource[Args, State] {
	return Resource[Args, State]{config: config, kind: kind}
}

// Check validates the inputs that are known.
func (r *Resource[Args, State]) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[Args], error) {
	call := protocol.CallOf(ctx)
	return protocol.Check(ctx, req, func(args *Args) ([]options.Problem, error) {
		problems := protocol.NewProblems(call)
		(*args).ClusterTarget().Validate(call, problems)
		r.kind.Validate(call, *args, problems)
		return problems.List(), nil
	})
}

// Diff compares the inputs. If none has changed, it observes the cluster, so that a plain `pulumi up` repairs the
// resource.
func (r *Resource[Args, State]) Diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	call := protocol.CallOf(ctx)
	desired := r.kind.Declare(call, req.ID, req.Inputs, req.State)
	present := req.State.placement().Attachment

	changes := protocol.ChangeSet{}
	for _, input := range req.Inputs.ClusterTarget().ChangedInputs(call, present) {
		changes.AddInput(call, input, protocol.InPlace)
	}
	for input, edited := range desired.Edits(call) {
		if edited || call.Unknown(input) {
			changes.AddInput(call, input, protocol.InPlace)
		}
	}
	if len(changes) > 0 {
		return changes.Response(), nil
	}

	drift, err := r.findDrift(ctx, desired, present)
	if err != nil {
		return p.DiffResponse{}, err
	}
	if drift != "" {
		protocol.Log(ctx).Info("The " + r.kind.Noun + " needs an update: " + drift)
		changes.AddDrift(r.kind.DriftOutput, protocol.InPlace)
	}
	return changes.Response(), nil
}

// findDrift says why the resource needs an update, or returns "".
func (r *Resource[Args, State]) findDrift(
	ctx context.Context, desired Desired[State], present attachment.Attachment,
) (string, error) {
	site, err := r.config.Site(present.MinikubeHome)
	if err != nil {
		return "", err
	}
	cluster, err := present.Find(ctx, site.SharedObserve)
	if err != nil {
		return "", err
	}

	if cluster == nil {
		return "its cluster has been replaced, or is gone", nil
	}
	return desired.Drift(ctx, cluster)
}

// Create gives the resource its ID, and makes it.
func (r *Resource[Args, State]) Create(
	ctx context.Context, req infer.CreateRequest[Args],
) (infer.CreateResponse[State], error) {
	id := strings.ToLower(rand.Text()[:idLength])
	var none State
	if req.DryRun {
		return infer.CreateResponse[State]{}, r.preview(ctx, id, req.Inputs, none)
	}

	state, err := r.apply(ctx, id, req.Inputs, none)
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	return infer.CreateResponse[State]{ID: id, Output: state}, nil
}

// Update changes or repairs the resource, or moves it to another cluster.
func (r *Resource[Args, State]) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	if req.DryRun {
		return infer.UpdateResponse[State]{}, r.preview(ctx, req.ID, req.Inputs, req.State)
	}

	state, err := r.apply(ctx, req.ID, req.Inputs, req.State)
	if err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	return infer.UpdateResponse[State]{Output: state}, nil
}

// apply does a create or an update.
func (r *Resource[Args, State]) apply(ctx context.Context, id string, args Args, prior State) (State, error) {
	desired := r.kind.Declare(protocol.CallOf(ctx), id, args, prior)
	present := prior.placement().Attachment
	destination, err := args.ClusterTarget().Resolve(ctx, r.config, present)
	if err != nil {
		return prior, err
	}

	movesToOtherName := present.ClusterName != "" && destination.Ref.Name != present.ClusterName
	if movesToOtherName {
		if err := r.remove(ctx, id, prior); err != nil {
			return prior, err
		}
	}

	work := func(h *operation.Handle) error {
		return desired.Apply(ctx, h)
	}
	request := protocol.OperationRequest(ctx)
	cluster, err := operation.Run(ctx, destination.Site, r.kind.Operation, destination.Ref, request, work)
	if err != nil {
		return prior, err
	}
	return desired.State(placementOn(cluster)), nil
}

// preview refuses a cluster that can't have the resource, and sets the outputs that are known.
func (r *Resource[Args, State]) preview(ctx context.Context, id string, args Args, prior State) error {
	call := protocol.CallOf(ctx)
	desired := r.kind.Declare(call, id, args, prior)
	target := args.ClusterTarget()
	destination, err := target.Resolve(ctx, r.config, prior.placement().Attachment)
	if err != nil {
		return err
	}

	existing, driver, err := r.checkCluster(ctx, destination)
	if err != nil {
		return err
	}
	// Where no driver is named, minikube prefers Docker.
	engine := destination.Site.Engine(cmp.Or(driver, oci.Docker))
	unknown, err := desired.Preview(ctx, destination, engine)
	if err != nil {
		return err
	}

	var placement Placement
	if existing != nil {
		placement = placementOn(existing)
	} else {
		unknown = append(unknown, "clusterId", "minikubeHome", "driverInUse")
	}
	placement.ClusterName = destination.Ref.Name
	if !target.NameIsKnown(call) {
		unknown = append(unknown, "clusterName")
	}
	return call.PreviewAs(desired.State(placement), unknown...)
}

// checkCluster runs the Kind's check in a preview. It returns the cluster if that exists already, and its driver if
// that is known.
func (r *Resource[Args, State]) checkCluster(
	ctx context.Context, destination attachment.Destination,
) (existing *observe.Cluster, driver string, err error) {
	err = destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			driver = destination.Site.Library.Known(inputs, options.Driver).String()
			hasKubernetes := !inputs.Values[options.NoKubernetes].Bool()
			return r.kind.CheckCluster(driver, hasKubernetes)
		},
		Existing: func(cluster *observe.Cluster) error {
			existing = cluster
			driver = cluster.Driver
			return r.kind.CheckCluster(cluster.Driver, cluster.HasKubernetes())
		},
		Observer: destination.Site.LocateNodes,
	})
	return existing, driver, err
}

// Read keeps the resource in the state even when its cluster is gone. The resource thus keeps what was chosen for it,
// and a destroy still finds its containers.
func (r *Resource[Args, State]) Read(
	_ context.Context, req infer.ReadRequest[Args, State],
) (infer.ReadResponse[Args, State], error) {
	isImport := req.State.placement().ClusterID == ""
	if isImport {
		err := fmt.Errorf("the %s can't be imported or read by ID; declare it in the program", r.kind.Noun)
		return infer.ReadResponse[Args, State]{}, err
	}
	return infer.ReadResponse[Args, State](req), nil
}

// Delete removes the resource, whatever has become of its cluster.
func (r *Resource[Args, State]) Delete(
	ctx context.Context, req infer.DeleteRequest[State],
) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, r.remove(ctx, req.ID, req.State)
}

func (r *Resource[Args, State]) remove(ctx context.Context, id string, state State) error {
	placement := state.placement()
	site, err := r.config.Site(placement.MinikubeHome)
	if err != nil {
		return err
	}

	// The reference has no ID, so that the operation also runs when another cluster has taken the name.
	ref := observe.Ref{Name: placement.ClusterName, Driver: placement.DriverInUse}
	work := func(h *operation.Handle) error {
		return r.kind.Delete(ctx, h, id, state)
	}
	_, err = operation.Run(ctx, site, r.kind.Operation+"-delete", ref, protocol.OperationRequest(ctx), work)
	return err
}
