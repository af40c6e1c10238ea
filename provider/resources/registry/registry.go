// Package registry is the Registry resource, an image registry in a container on the host.
package registry

import (
	"cmp"
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:Registry"

// Registry is the resource. Its ID is the name of its container.
type Registry struct {
	config *instance.Config
	notes  instance.Notes[note]
}

// note is what the calls of this run have learnt of one registry. Delete uses it to recognise a forced replacement.
type note struct {
	// renamed is set when Diff has asked for a replacement, because the name has changed.
	renamed bool
	// newVolume is the volume of the registry that Create has made.
	newVolume string
}

var _ protocol.Lifecycle[Args, State] = (*Registry)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	definition := protocol.Define(Token, &Registry{config: config})
	definition.Credentials = protocol.Credentials{Inputs: []string{"proxy"}, Mark: markPassword}
	return definition
}

// Annotate describes the resource.
func (r *Registry) Annotate(a infer.Annotator) {
	a.Describe(&r, "An image registry on this machine's loopback, whose images outlive clusters. List its `name` in a "+
		"cluster's `registries`, and pods pull what you push to `address` under the same name. "+
		"Import one by its container's name.")
}

// State holds a registry's outputs.
type State struct {
	Name        string `pulumi:"name" from:"name"`
	Port        int    `pulumi:"port" from:"port"`
	Address     string `pulumi:"address" from:"port"`
	RegistryID  string `pulumi:"registryId" from:"-"`
	Volume      string `pulumi:"volume" from:"name"`
	DriverInUse string `pulumi:"driverInUse" from:"-"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.Name, "The name of its container, for a cluster's `registries`.")
	a.Describe(&s.Port, "Its port on 127.0.0.1, whether given or chosen.")
	a.Describe(&s.Address, "The start of its images' names, as `localhost:PORT`.")
	a.Describe(&s.RegistryID, "New with each creation. It tells the container from another of the same name.")
	a.Describe(&s.Volume, "The volume that holds its images.")
	a.Describe(&s.DriverInUse, "The container engine that runs it.")
}

func stateOf(registry feature.Resource, port int) State {
	return State{
		Name:        registry.Name,
		Port:        port,
		Address:     home.RegistryAccess{HostPort: port}.HostName(),
		RegistryID:  registry.ID,
		Volume:      registry.Volume,
		DriverInUse: registry.Engine.Program,
	}
}

// registryOf returns the registry that a state describes. Before a create, the state has at most a name.
func (r *Registry) registryOf(ctx context.Context, state State) (feature.Resource, error) {
	site, err := r.config.Site("")
	if err != nil {
		return feature.Resource{}, err
	}

	owner := home.Digest(string(protocol.CallOf(ctx).URN))
	return feature.Resource{
		Engine: feature.Engine(site, state.DriverInUse),
		Name:   state.Name,
		ID:     state.RegistryID,
		Volume: state.Volume,
		Owner:  owner,
		Home:   site.Home,
		Holder: site.Holder(owner),

		ProviderID:  site.ProviderID,
		TunnelImage: site.Library.HostDefault(options.Named(options.BaseImage)).String(),
	}, nil
}

// rememberOwnership records in the minikube home that this resource has the registry. A failure is ignored: without the
// record, a forced replacement copies the images or is refused.
func rememberOwnership(registry feature.Resource) {
	_ = registry.Hold()
}

// Create starts the registry.
func (r *Registry) Create(ctx context.Context, req infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	call := protocol.CallOf(ctx)
	wanted := req.Inputs.settings(call)
	registry, err := r.registryOf(ctx, State{Name: wanted.Name})
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}

	if err := hostport.CheckListenAddress(ctx, registry.Engine, wanted.ListenAddress); err != nil {
		return infer.CreateResponse[State]{}, err
	}
	if req.DryRun {
		return infer.CreateResponse[State]{}, preview(ctx, stateOf(registry, wanted.Port), 0, "registryId", "volume")
	}

	port, err := registry.Create(ctx, wanted)
	if err != nil {
		return infer.CreateResponse[State]{}, err
	}
	r.notes.Update(call.URN, func(n *note) { n.newVolume = registry.Volume })
	return infer.CreateResponse[State]{ID: wanted.Name, Output: stateOf(registry, port)}, nil
}

// Update changes or repairs the registry, and keeps its images.
func (r *Registry) Update(
	ctx context.Context, req infer.UpdateRequest[Args, State],
) (infer.UpdateResponse[State], error) {
	wanted := req.Inputs.settings(protocol.CallOf(ctx))
	wanted.Port = cmp.Or(wanted.Port, req.State.Port)
	registry, err := r.registryOf(ctx, req.State)
	if err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	if err := hostport.CheckListenAddress(ctx, registry.Engine, wanted.ListenAddress); err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	if req.DryRun {
		return infer.UpdateResponse[State]{}, preview(ctx, stateOf(registry, wanted.Port), req.State.Port)
	}

	if err := registry.Update(ctx, wanted); err != nil {
		return infer.UpdateResponse[State]{}, err
	}
	return infer.UpdateResponse[State]{Output: stateOf(registry, wanted.Port)}, nil
}

// preview sets the outputs of a preview, and warns if the registry moves to a busy port. priorPort is 0 for a create.
func preview(ctx context.Context, state State, priorPort int, unknown ...string) error {
	call := protocol.CallOf(ctx)
	if call.Unknown("name") {
		unknown = append(unknown, "name")
	}

	switch {
	case hostport.IsUnknown(call, "port", state.Port):
		unknown = append(unknown, "port", "address")
	case state.Port != priorPort:
		hostport.WarnIfBusy(ctx, "port", state.Port)
	}
	return call.PreviewAs(state, unknown...)
}

// inPlaceInputs are the inputs whose change keeps the registry and its images.
var inPlaceInputs = []string{"port", "listenAddress", "image", "proxy"}

// Diff compares the inputs with the container, so that a plain `pulumi up` repairs the registry.
func (r *Registry) Diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	call := protocol.CallOf(ctx)
	changes := protocol.ChangeSet{}
	wanted := req.Inputs.settings(call)

	if call.Unknown("name") || wanted.Name != req.State.Name {
		changes.AddInput(call, "name", protocol.Replace)
		protocol.Log(ctx).Warning("The change of name replaces the registry, and its images will be erased")
		r.notes.Update(call.URN, func(n *note) { n.renamed = true })

		resp := changes.Response()
		resp.DeleteBeforeReplace = wanted.Port == req.State.Port // two registries can't listen on one port
		return resp, nil
	}

	registry, err := r.registryOf(ctx, req.State)
	if err != nil {
		return p.DiffResponse{}, err
	}
	found, err := registry.OwnContainer(ctx)
	if err != nil {
		return p.DiffResponse{}, err
	}
	rememberOwnership(registry)

	wanted.Port = cmp.Or(wanted.Port, req.State.Port)
	lacksTunnel, err := registry.Engine.LacksTunnel(ctx, registry.Name)
	if err != nil {
		return p.DiffResponse{}, err
	}
	runsAsWanted := found != nil && found.Container.IsRunning() && found.Same(wanted) && !lacksTunnel
	if runsAsWanted && !call.Unknown(inPlaceInputs...) {
		return changes.Response(), nil
	}

	for _, input := range inPlaceInputs {
		if call.Unknown(input) || call.Changed(input) {
			changes.AddInput(call, input, protocol.InPlace)
		}
	}
	if len(changes) == 0 {
		protocol.Log(ctx).Info("The registry needs an update: its container is gone, stopped, changed or out of reach")
		changes.AddDrift("address", protocol.InPlace)
	}
	return changes.Response(), nil
}

// Delete removes the registry with its images. In a forced replacement, it first hands the images to the new registry.
func (r *Registry) Delete(ctx context.Context, req infer.DeleteRequest[State]) (infer.DeleteResponse, error) {
	call := protocol.CallOf(ctx)
	registry, err := r.registryOf(ctx, req.State)
	if err != nil {
		return infer.DeleteResponse{}, err
	}

	// Pulumi does not tell a Create which registry it replaces, so the images can only be handed over now.
	seen := r.notes.Of(call.URN)
	isForcedReplacement := seen.newVolume != "" && !seen.renamed
	if isForcedReplacement {
		image := cmp.Or(call.OldText("image"), feature.DefaultImage)
		if err := registry.HandOver(ctx, image, seen.newVolume); err != nil {
			return infer.DeleteResponse{}, err
		}
	}
	return infer.DeleteResponse{}, registry.Delete(ctx)
}
