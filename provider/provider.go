// Package provider maps Pulumi's resource protocol onto minikube clusters.
package provider

import (
	"context"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Name is the package's name in Pulumi.
const Name = "minikube"

const repository = "github.com/pulumi-minikube/pulumi-minikube"

const (
	clusterToken    = "minikube:index:Cluster"
	nodePoolToken   = "minikube:index:NodePool"
	imageToken      = "minikube:index:Image"
	forwardToken    = "minikube:index:Forward"
	ingressToken    = "minikube:index:IngressController"
	registryToken   = "minikube:index:Registry"
	restoreToken    = "minikube:index:Restore"
	snapshotToken   = "minikube:index:Snapshot"
	getClusterToken = "minikube:index:getCluster"
)

// resourceType is one of the provider's resources.
type resourceType struct {
	token    tokens.Type
	inferred infer.InferredResource
	shape    protocol.Shape
}

func typeOf[R infer.CustomResource[Args, State], Args, State any](token tokens.Type, r R) resourceType {
	return resourceType{token: token, inferred: infer.Resource(r), shape: protocol.ShapeOf[Args, State]()}
}

func allResources(config *instance.Config) []resourceType {
	return []resourceType{
		typeOf(clusterToken, &cluster.Cluster{Config: config}),
		typeOf(nodePoolToken, &resources.NodePool{Config: config}),
		typeOf(imageToken, &resources.Image{Config: config}),
		typeOf(forwardToken, &resources.Forward{Config: config}),
		typeOf(registryToken, &resources.Registry{Config: config}),
		typeOf(snapshotToken, &resources.Snapshot{Config: config}),
		typeOf(ingressToken, &resources.IngressController{Config: config}),
		typeOf(restoreToken, &resources.Restore{Config: config}),
	}
}

// New returns the provider.
func New() (p.Provider, error) { return In(observe.RealWorld()) }

// In returns the provider of that world.
func In(world observe.World) (p.Provider, error) {
	config := instance.New(world)
	clusterResource := &cluster.Cluster{Config: config}
	var inferred []infer.InferredResource
	shapes := map[tokens.Type]protocol.Shape{
		getClusterToken: protocol.ShapeOf[cluster.GetClusterArgs, cluster.ClusterState](),
	}
	for _, r := range allResources(config) {
		inferred = append(inferred, r.inferred)
		shapes[r.token] = r.shape
	}
	plugin, err := infer.NewProviderBuilder().
		WithDisplayName("minikube").
		WithDescription("Local Kubernetes clusters with minikube, with no minikube program to install.").
		WithKeywords("pulumi", "minikube", "kubernetes", "category/infrastructure", "kind/native").
		WithLicense("Apache-2.0").
		WithPublisher("pulumi-minikube").
		WithHomepage("https://"+repository).
		WithRepository("https://"+repository).
		WithLogoURL("https://raw.githubusercontent.com/"+strings.TrimPrefix(repository, "github.com/")+"/main/docs/logo.svg").
		WithPluginDownloadURL(downloadURL).
		WithLanguageMap(map[string]any{
			"go": map[string]any{
				"importBasePath": repository + "/sdk/go/minikube", "generateResourceContainerTypes": true, "respectSchemaVersion": true,
			},
			"nodejs": map[string]any{"packageName": "pulumi-minikube", "respectSchemaVersion": true},
			"python": map[string]any{
				"packageName": "pulumi_minikube", "pyproject": map[string]any{"enabled": true}, "respectSchemaVersion": true,
			},
		}).
		WithModuleMap(map[tokens.ModuleName]tokens.ModuleName{"cluster": "index", "resources": "index"}).
		WithConfig(infer.Config(config)).
		WithResources(inferred...).
		WithFunctions(infer.Function(&cluster.GetCluster{Config: config}), infer.Function(&cluster.GetCapabilities{})).
		Build()
	if err != nil {
		return p.Provider{}, err
	}

	inferredCheck := plugin.Check
	plugin.Check = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		if req.Urn.Type() == clusterToken {
			return clusterResource.Check(ctx, req)
		}
		return inferredCheck(ctx, req)
	}
	plugin.Handshake = func(context.Context, p.HandshakeRequest) (p.HandshakeResponse, error) {
		return p.HandshakeResponse{SupportsAutonamingConfiguration: true}, nil
	}
	plugin.CheckConfig = instance.WithConfigCheck(plugin.CheckConfig)
	plugin.DiffConfig = instance.DiffConfig
	plugin.GetSchema = withOptionTypes(plugin.GetSchema)
	return protocol.WithCalls(plugin, shapes), nil
}
