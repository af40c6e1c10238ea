package resources

import (
	"cmp"
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Registry is the minikube:index:Registry resource. Its ID is its name.
type Registry struct{ Config *instance.Config }

// RegistryState holds a registry's outputs.
type RegistryState struct {
	Name        string `pulumi:"name" from:"name"`
	Port        int    `pulumi:"port" from:"port"`
	Address     string `pulumi:"address" from:"port"`
	RegistryID  string `pulumi:"registryId" from:"-"`
	Volume      string `pulumi:"volume" from:"name"`
	DriverInUse string `pulumi:"driverInUse" from:"-"`
}

var (
	_ infer.CustomResource[RegistryArgs, RegistryState] = (*Registry)(nil)
	_ infer.CustomCheck[RegistryArgs]                   = (*Registry)(nil)
	_ infer.CustomDiff[RegistryArgs, RegistryState]     = (*Registry)(nil)
	_ infer.CustomRead[RegistryArgs, RegistryState]     = (*Registry)(nil)
	_ infer.CustomUpdate[RegistryArgs, RegistryState]   = (*Registry)(nil)
	_ infer.CustomDelete[RegistryState]                 = (*Registry)(nil)
)

// Annotate describes the resource.
func (r *Registry) Annotate(a infer.Annotator) {
	a.Describe(&r, "An image registry on this machine's loopback, whose images outlive clusters. List its `name` in a cluster's `registries`, "+
		"and pods pull what you push to `address` under the same name. Import one by its container's name.")
}

// Annotate describes the outputs.
func (s *RegistryState) Annotate(a infer.Annotator) {
	a.Describe(&s.Name, "The name of its container, for a cluster's `registries`.")
	a.Describe(&s.Port, "Its port on 127.0.0.1, whether given or chosen.")
	a.Describe(&s.Address, "The start of its images' names, as `localhost:PORT`.")
	a.Describe(&s.RegistryID, "New with each creation. It tells the container from another of the same name.")
	a.Describe(&s.Volume, "The volume that holds its images.")
	a.Describe(&s.DriverInUse, "The container engine that runs it.")
}

func registryState(r registry.Resource, port int) RegistryState {
	return RegistryState{
		Name: r.Name, Port: port, Address: home.RegistryAccess{HostPort: port}.HostName(), RegistryID: r.ID, Volume: r.Volume, DriverInUse: r.Engine.Program,
	}
}

// resource returns the registry that has that state, which is empty but for the name before a create.
func (r *Registry) resource(ctx context.Context, state RegistryState) (registry.Resource, error) {
	site, err := r.Config.Site("")
	if err != nil {
		return registry.Resource{}, err
	}
	return registry.Resource{
		Engine: registry.Engine(site, state.DriverInUse), Name: state.Name, ID: state.RegistryID, Volume: state.Volume,
		Owner: home.Digest(string(protocol.CallOf(ctx).URN)), Home: site.Home, Holder: site.Holder(home.Digest(string(protocol.CallOf(ctx).URN))),
	}, nil
}

// Create starts the registry.
func (r *Registry) Create(ctx context.Context, req infer.CreateRequest[RegistryArgs]) (resp infer.CreateResponse[RegistryState], err error) {
	wanted, _ := req.Inputs.settings(protocol.CallOf(ctx))
	resource, err := r.resource(ctx, RegistryState{Name: wanted.Name})
	switch {
	case err != nil:
		return resp, err
	case oci.IsExternalDaemonHost(resource.Engine.Program):
		return resp, fmt.Errorf("a Registry needs %s to run on this machine, since it listens on the loopback of the engine's host", resource.Engine.Program)
	case req.DryRun:
		return resp, previewRegistry(ctx, registryState(resource, wanted.Port), 0, "registryId", "volume")
	}
	port, err := resource.Create(ctx, wanted)
	resp.ID, resp.Output = wanted.Name, registryState(resource, port)
	if err == nil {
		r.Config.Run().Note(protocol.CallOf(ctx).URN, func(seen *instance.Observation) { seen.NextVolume = resource.Volume })
	}
	return resp, err
}

func previewRegistry(ctx context.Context, state RegistryState, heldPort int, unknown ...string) error {
	call := protocol.CallOf(ctx)
	if call.Unknown("name") {
		unknown = append(unknown, "name")
	}
	if state.Port == 0 || call.Unknown("port") {
		unknown = append(unknown, "port", "address")
	} else if state.Port != heldPort {
		warnOfBusyPort(ctx, "port", state.Port)
	}
	return call.PreviewAs(state, unknown...)
}

// warnOfBusyPort is no error, since the resource that this one replaces may be what holds it.
func warnOfBusyPort(ctx context.Context, input string, port int) {
	if err := container.CheckLoopbackPort(port); err != nil {
		protocol.Log(ctx).Warningf("%s: %v", input, err)
	}
}

// Update changes or heals the registry, and keeps its images.
func (r *Registry) Update(ctx context.Context, req infer.UpdateRequest[RegistryArgs, RegistryState]) (resp infer.UpdateResponse[RegistryState], err error) {
	wanted, _ := req.Inputs.settings(protocol.CallOf(ctx))
	wanted.Port = cmp.Or(wanted.Port, req.State.Port)
	resource, err := r.resource(ctx, req.State)
	if err != nil {
		return resp, err
	}
	if req.DryRun {
		return resp, previewRegistry(ctx, registryState(resource, wanted.Port), req.State.Port)
	}
	err = resource.Update(ctx, wanted)
	resp.Output = registryState(resource, wanted.Port)
	return resp, err
}

// Diff compares the inputs with the container, so that a plain `pulumi up` heals it.
func (r *Registry) Diff(ctx context.Context, req infer.DiffRequest[RegistryArgs, RegistryState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	wanted, _ := req.Inputs.settings(call)
	if call.Unknown("name") || wanted.Name != req.State.Name {
		changes.Input(call, "name", true)
		protocol.Log(ctx).Warning("The change of name makes a new registry, and this one's images go")
		r.Config.Run().Note(call.URN, func(seen *instance.Observation) { seen.Replaced = true })
		// Two can't have one port.
		resp := changes.Response()
		resp.DeleteBeforeReplace = wanted.Port == req.State.Port
		return resp, nil
	}
	resource, err := r.resource(ctx, req.State)
	if err != nil {
		return p.DiffResponse{}, err
	}
	found, err := resource.Own(ctx)
	if err != nil {
		return p.DiffResponse{}, err
	}
	_ = resource.Hold() // failing that, a forced replacement copies the images or is refused
	wanted.Port = cmp.Or(wanted.Port, req.State.Port)
	if whole := found != nil && found.Container.Runs() && found.Same(wanted); whole && !call.Unknown("port", "image", "proxy") {
		return changes.Response(), nil
	}
	for _, name := range []string{"port", "image", "proxy"} {
		if call.Unknown(name) || !call.Inputs.Get(name).Equals(call.OldInputs.Get(name)) {
			changes.Input(call, name, false)
		}
	}
	if len(changes) == 0 {
		protocol.Log(ctx).Info("The registry needs an update: its container is gone, stopped or changed")
		changes.Drift("address", false)
	}
	return changes.Response(), nil
}

// Read adopts a registry by its container's name. One that the stack holds stays there, so that it keeps its volume.
func (r *Registry) Read(ctx context.Context, req infer.ReadRequest[RegistryArgs, RegistryState]) (resp infer.ReadResponse[RegistryArgs, RegistryState], err error) {
	if req.State.RegistryID != "" {
		return infer.ReadResponse[RegistryArgs, RegistryState](req), nil
	}
	name, err := options.RegistryName(req.ID)
	if err != nil {
		return resp, fmt.Errorf("the registry's name %q %w", req.ID, err)
	}
	resource, err := r.resource(ctx, RegistryState{Name: name})
	if err != nil {
		return resp, err
	}
	found, err := registry.Find(ctx, resource.Engine, name)
	if found == nil {
		return resp, fmt.Errorf("%q %w", name, cmp.Or(err, fmt.Errorf("is no container of %s", resource.Engine.Program)))
	}
	resource.ID, resource.Volume = found.ID, found.Volume
	_ = resource.Hold() // failing that, a forced replacement copies the images or is refused
	resp.ID, resp.Inputs, resp.State = name, argsOfRegistry(found.Settings), registryState(resource, found.Port)
	return resp, nil
}

// Delete removes the registry with its images.
func (r *Registry) Delete(ctx context.Context, req infer.DeleteRequest[RegistryState]) (infer.DeleteResponse, error) {
	resource, err := r.resource(ctx, req.State)
	// Only now does a forced replacement show which registry it was for.
	if seen := r.Config.Run().Of(protocol.CallOf(ctx).URN); err == nil && seen.NextVolume != "" && !seen.Replaced {
		err = resource.HandOver(ctx, cmp.Or(protocol.OldText(protocol.CallOf(ctx), "image"), registry.DefaultImage), seen.NextVolume)
	}
	if err == nil {
		err = resource.Delete(ctx)
	}
	return infer.DeleteResponse{}, err
}
