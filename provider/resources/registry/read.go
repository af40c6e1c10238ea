package registry

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

type readResponse = infer.ReadResponse[Args, State]

// Read imports a registry by its container's name. A refresh changes nothing: the registry stays in the state even if
// its container is gone, so that it keeps its volume.
func (r *Registry) Read(ctx context.Context, req infer.ReadRequest[Args, State]) (readResponse, error) {
	isRefresh := req.State.RegistryID != ""
	if isRefresh {
		return readResponse(req), nil
	}

	name, err := options.RegistryName(req.ID)
	if err != nil {
		return readResponse{}, fmt.Errorf("the registry's name %q %w", req.ID, err)
	}
	registry, err := r.registryOf(ctx, State{Name: name})
	if err != nil {
		return readResponse{}, err
	}

	found, err := feature.Find(ctx, registry.Engine, name)
	if err != nil {
		return readResponse{}, fmt.Errorf("%q %w", name, err)
	}
	if found == nil {
		return readResponse{}, fmt.Errorf("%q is no container of %s", name, registry.Engine.Program)
	}

	registry.ID = found.ID
	registry.Volume = found.Volume
	rememberOwnership(registry)
	return readResponse{ID: name, Inputs: argsOf(found.Settings), State: stateOf(registry, found.Port)}, nil
}

// argsOf returns the inputs that describe an existing registry.
func argsOf(found feature.Settings) Args {
	args := Args{Name: &found.Name, Port: &found.Port}
	if feature.FullName(found.Image) != feature.FullName(feature.DefaultImage) {
		args.Image = &found.Image
	}
	if found.ListenAddress != "" {
		args.ListenAddress = &found.ListenAddress
	}
	if found.Remote == "" {
		return args
	}

	args.Proxy = &RegistryProxy{RemoteURL: found.Remote}
	if found.Username != "" {
		args.Proxy.Username = &found.Username
		args.Proxy.Password = &found.Password
	}
	return args
}
