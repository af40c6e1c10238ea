package protocol

import (
	"cmp"
	"context"
	"errors"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
)

// autonamingServer passes the stack's pulumi:autonaming on, which the framework drops.
type autonamingServer struct{ rpc.ResourceProviderServer }

type AutonamingKey struct{}

func (s autonamingServer) Check(ctx context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return s.ResourceProviderServer.Check(context.WithValue(ctx, AutonamingKey{}, req.GetAutonaming()), req)
}

// AutoName names a resource that has no name of its own. One that was generated before stays, and so
// does begun, that of an interrupted create, since Pulumi may propose another at each run.
// usual is for a stack with no pulumi:autonaming.
func AutoName(ctx context.Context, earlier property.Value, begun, usual string) (string, error) {
	wish, _ := ctx.Value(AutonamingKey{}).(*rpc.CheckRequest_AutonamingOptions)
	switch {
	case earlier.IsString():
		return earlier.AsString(), nil
	case wish == nil:
		return usual, nil
	case wish.GetMode() == rpc.CheckRequest_AutonamingOptions_DISABLE:
		return "", errors.New("is required, because pulumi:autonaming is disabled; give a name")
	case wish.GetMode() == rpc.CheckRequest_AutonamingOptions_ENFORCE:
		return wish.GetProposedName(), nil
	}
	return cmp.Or(begun, strings.Trim(options.NameFrom(wish.GetProposedName()), "-")), nil
}

// Serve answers Pulumi until it is done with the plugin.
func Serve(ctx context.Context, name, version string, plugin p.Provider) error {
	return provider.MainContext(ctx, name, func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		server, err := p.RawServer(name, version, plugin)(host)
		return autonamingServer{server}, err
	})
}
