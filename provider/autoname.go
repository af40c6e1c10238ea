package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Serve answers Pulumi until it is done with the plugin.
func Serve(ctx context.Context, plugin p.Provider) error {
	return provider.MainContext(ctx, Name, func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		server, err := p.RawServer(Name, Version, plugin)(host)
		return autonamingServer{server}, err
	})
}

// autonamingServer passes the stack's pulumi:autonaming on, which the framework drops.
type autonamingServer struct{ rpc.ResourceProviderServer }

type autonamingKey struct{}

func (s autonamingServer) Check(ctx context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return s.ResourceProviderServer.Check(context.WithValue(ctx, autonamingKey{}, req.GetAutonaming()), req)
}

// autoName names a resource that has no name of its own. One that was generated before stays, and so
// does begun, that of an interrupted create, since Pulumi may propose another at each run.
// usual is for a stack with no pulumi:autonaming.
func autoName(ctx context.Context, earlier property.Value, begun, usual string) (string, error) {
	wish, _ := ctx.Value(autonamingKey{}).(*rpc.CheckRequest_AutonamingOptions)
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

func (r *Cluster) autoName(ctx context.Context, manager *cluster.Manager, parsed *options.Parsed, earlier property.Value) (string, error) {
	if manager.Library.Effective(parsed.Values, options.Driver).String() == "none" {
		held, _ := plain(earlier).(string)
		return cmp.Or(held, "minikube"), nil // the only name that this driver takes
	}
	urn := callOf(ctx).urn
	if earlier.IsString() {
		next, _ := autoName(ctx, property.Value{}, "", "")
		r.config.run.note(urn, func(seen *observation) { seen.renames = next != earlier.AsString() })
		return earlier.AsString(), nil
	}
	name, err := autoName(ctx, earlier, manager.Begun(string(urn)), manager.NameFor(urn.Name(), string(urn), r.config.run.of(urn).lineage().Predecessor.Name))
	if err != nil {
		return "", err
	}
	if err := options.CheckName(name); err != nil {
		return "", fmt.Errorf("%q, from pulumi:autonaming, %w", name, err)
	}
	return name, nil
}
