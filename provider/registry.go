package provider

import (
	"cmp"
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/registry"
)

// Registry is the minikube:index:Registry resource. Its ID is its name.
type Registry struct{ config *Config }

// RegistryState holds a registry's outputs.
type RegistryState struct {
	Name        string `pulumi:"name"`
	Port        int    `pulumi:"port"`
	Address     string `pulumi:"address"`
	RegistryID  string `pulumi:"registryId"`
	Volume      string `pulumi:"volume"`
	DriverInUse string `pulumi:"driverInUse"`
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
		Name: r.Name, Port: port, Address: home.Wiring{HostPort: port}.HostName(), RegistryID: r.ID, Volume: r.Volume, DriverInUse: r.Engine.Program,
	}
}

// resource returns the registry that has that state, which is empty but for the name before a create.
func (r *Registry) resource(ctx context.Context, state RegistryState) (registry.Resource, *cluster.Manager, error) {
	manager, err := r.config.manager("")
	if err != nil {
		return registry.Resource{}, nil, err
	}
	return registry.Resource{
		Engine: manager.RegistryEngine(state.DriverInUse), Name: state.Name, ID: state.RegistryID, Volume: state.Volume,
		Owner: home.Digest(string(callOf(ctx).urn)), Home: manager.Home, Holder: manager.Holder(string(callOf(ctx).urn)),
	}, manager, nil
}

// Create starts the registry.
func (r *Registry) Create(ctx context.Context, req infer.CreateRequest[RegistryArgs]) (resp infer.CreateResponse[RegistryState], err error) {
	wanted, _ := req.Inputs.settings(callOf(ctx))
	resource, manager, err := r.resource(ctx, RegistryState{Name: wanted.Name})
	switch {
	case err != nil:
		return resp, err
	case oci.IsExternalDaemonHost(resource.Engine.Program):
		return resp, fmt.Errorf("a Registry needs %s to run on this machine, since it listens on the loopback of the engine's host", resource.Engine.Program)
	case req.DryRun:
		return resp, previewRegistry(ctx, registryState(resource, wanted.Port), 0, "registryId", "volume")
	}
	port, err := resource.Create(ctx, wanted, manager.ReservedAddresses(wanted.Name))
	resp.ID, resp.Output = wanted.Name, registryState(resource, port)
	if err == nil {
		r.config.run.note(callOf(ctx).urn, func(seen *observation) { seen.nextVolume = resource.Volume })
	}
	return resp, err
}

func previewRegistry(ctx context.Context, state RegistryState, heldPort int, unknown ...string) error {
	call := callOf(ctx)
	if call.unknown("name") {
		unknown = append(unknown, "name")
	}
	if state.Port == 0 || call.unknown("port") {
		unknown = append(unknown, "port", "address")
	} else if state.Port != heldPort {
		warnOfBusyPort(ctx, "port", state.Port)
	}
	return call.previewAs(state, unknown...)
}

// warnOfBusyPort is no error, since the resource that this one replaces may be what holds it.
func warnOfBusyPort(ctx context.Context, input string, port int) {
	if err := container.CheckLoopbackPort(port); err != nil {
		p.GetLogger(ctx).Warningf("%s: %v", input, err)
	}
}

// Update changes or heals the registry, and keeps its images.
func (r *Registry) Update(ctx context.Context, req infer.UpdateRequest[RegistryArgs, RegistryState]) (resp infer.UpdateResponse[RegistryState], err error) {
	wanted, _ := req.Inputs.settings(callOf(ctx))
	wanted.Port = cmp.Or(wanted.Port, req.State.Port)
	resource, manager, err := r.resource(ctx, req.State)
	if err != nil {
		return resp, err
	}
	if req.DryRun {
		return resp, previewRegistry(ctx, registryState(resource, wanted.Port), req.State.Port)
	}
	err = resource.Update(ctx, wanted, manager.ReservedAddresses(wanted.Name))
	resp.Output = registryState(resource, wanted.Port)
	return resp, err
}

// Diff compares the inputs with the container, so that a plain `pulumi up` heals it.
func (r *Registry) Diff(ctx context.Context, req infer.DiffRequest[RegistryArgs, RegistryState]) (p.DiffResponse, error) {
	call, changes := callOf(ctx), changeSet{}
	wanted, _ := req.Inputs.settings(call)
	if call.unknown("name") || wanted.Name != req.State.Name {
		changes.input(call, "name", true)
		p.GetLogger(ctx).Warning("The change of name makes a new registry, and this one's images go")
		r.config.run.note(call.urn, func(seen *observation) { seen.replaced = true })
		// Two can't have one port.
		resp := changes.response()
		resp.DeleteBeforeReplace = wanted.Port == req.State.Port
		return resp, nil
	}
	resource, _, err := r.resource(ctx, req.State)
	if err != nil {
		return p.DiffResponse{}, err
	}
	found, err := resource.Own(ctx)
	if err != nil {
		return p.DiffResponse{}, err
	}
	_ = resource.Hold() // failing that, a forced replacement copies the images or is refused
	wanted.Port = cmp.Or(wanted.Port, req.State.Port)
	if whole := found != nil && found.Container.Runs() && found.Same(wanted); whole && !call.unknown("port", "image", "proxy") {
		return changes.response(), nil
	}
	for _, name := range []string{"port", "image", "proxy"} {
		if call.unknown(name) || !call.inputs.Get(name).Equals(call.oldInputs.Get(name)) {
			changes.input(call, name, false)
		}
	}
	if len(changes) == 0 {
		p.GetLogger(ctx).Info("The registry needs an update: its container is gone, stopped or changed")
		changes.drift("address", false)
	}
	return changes.response(), nil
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
	resource, _, err := r.resource(ctx, RegistryState{Name: name})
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
	resource, _, err := r.resource(ctx, req.State)
	// Only now does a forced replacement show which registry it was for.
	if seen := r.config.run.of(callOf(ctx).urn); err == nil && seen.nextVolume != "" && !seen.replaced {
		err = resource.HandOver(ctx, cmp.Or(oldText(callOf(ctx), "image"), registry.DefaultImage), seen.nextVolume)
	}
	if err == nil {
		err = resource.Delete(ctx)
	}
	return infer.DeleteResponse{}, err
}
