package protocol

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Serve answers Pulumi's calls until Pulumi closes the plugin.
func Serve(ctx context.Context, name, version string, served p.Provider) error {
	return provider.MainContext(ctx, name, func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		server, err := p.RawServer(name, version, served)(host)
		if err != nil {
			return nil, err
		}
		return contextServer{server}, nil
	})
}

// AutonamingKey is the context key of the stack's pulumi:autonaming options, in a Check.
type AutonamingKey struct{}

// ProviderIDKey is the context key of the ID that the provider has in the stack's state, in a Configure.
type ProviderIDKey struct{}

// contextServer puts the fields of a request that the framework drops into the call's context.
type contextServer struct{ rpc.ResourceProviderServer }

func (s contextServer) Check(ctx context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	ctx = context.WithValue(ctx, AutonamingKey{}, req.GetAutonaming())
	return s.ResourceProviderServer.Check(ctx, req)
}

func (s contextServer) Configure(ctx context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	// A preview that would create the provider sends a placeholder for its ID.
	if id := req.GetId(); id != plugin.UnknownStringValue {
		ctx = context.WithValue(ctx, ProviderIDKey{}, id)
	}
	return s.ResourceProviderServer.Configure(ctx, req)
}
