package protocol

import (
	"cmp"
	"context"
	"errors"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Serve answers Pulumi's calls until Pulumi closes the plugin.
func Serve(ctx context.Context, name, version string, plugin p.Provider) error {
	return provider.MainContext(ctx, name, func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		server, err := p.RawServer(name, version, plugin)(host)
		if err != nil {
			return nil, err
		}
		return autonamingServer{server}, nil
	})
}

// AutonamingKey is the context key of the stack's pulumi:autonaming options.
type AutonamingKey struct{}

// autonamingServer puts the stack's pulumi:autonaming into the context of a Check, because the framework drops it.
type autonamingServer struct{ rpc.ResourceProviderServer }

func (s autonamingServer) Check(ctx context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	ctx = context.WithValue(ctx, AutonamingKey{}, req.GetAutonaming())
	return s.ResourceProviderServer.Check(ctx, req)
}

// NameCandidates are the names among which AutoName chooses, besides the one that Pulumi proposes.
type NameCandidates struct {
	// Earlier is the name in the old inputs, if they have one. A resource keeps that name.
	Earlier property.Value
	// Interrupted is the name that an interrupted create used, or "". It wins over Pulumi's proposal, which may differ
	// in each run.
	Interrupted string
	// Default is the name for a stack that does not set pulumi:autonaming.
	Default string
}

// AutoName returns the name for a resource whose program gives it none. The error continues a sentence that begins
// with the input's name.
func AutoName(ctx context.Context, candidates NameCandidates) (string, error) {
	if candidates.Earlier.IsString() {
		return candidates.Earlier.AsString(), nil
	}
	autonaming, _ := ctx.Value(AutonamingKey{}).(*rpc.CheckRequest_AutonamingOptions)
	if autonaming == nil {
		return candidates.Default, nil
	}

	switch autonaming.GetMode() {
	case rpc.CheckRequest_AutonamingOptions_DISABLE:
		return "", errors.New("is required, because pulumi:autonaming is disabled; give a name")
	case rpc.CheckRequest_AutonamingOptions_ENFORCE:
		return autonaming.GetProposedName(), nil
	default:
		proposed := strings.Trim(options.NameFrom(autonaming.GetProposedName()), "-")
		return cmp.Or(candidates.Interrupted, proposed), nil
	}
}
