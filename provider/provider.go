// Package provider maps Pulumi's resource protocol onto minikube clusters.
package provider

import (
	"context"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

// Name is the package's name in Pulumi.
const Name = "minikube"

const repository = "github.com/pulumi-minikube/pulumi-minikube"

const (
	clusterToken    = "minikube:index:Cluster"
	nodePoolToken   = "minikube:index:NodePool"
	imageToken      = "minikube:index:Image"
	forwardToken    = "minikube:index:Forward"
	registryToken   = "minikube:index:Registry"
	snapshotToken   = "minikube:index:Snapshot"
	getClusterToken = "minikube:index:getCluster"
)

// New returns the provider.
func New() (p.Provider, error) {
	config := &Config{run: newRun()}
	clusters := &Cluster{config: config}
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
		WithModuleMap(map[tokens.ModuleName]tokens.ModuleName{"provider": "index"}).
		WithConfig(infer.Config(config)).
		WithResources(
			infer.Resource(clusters), infer.Resource(&NodePool{config}), infer.Resource(&Image{config}),
			infer.Resource(&Forward{config}), infer.Resource(&Registry{config}), infer.Resource(&Snapshot{config}),
		).
		WithFunctions(infer.Function(&GetCluster{config}), infer.Function(&GetCapabilities{})).
		Build()
	if err != nil {
		return p.Provider{}, err
	}

	inferredCheck := plugin.Check
	plugin.Check = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		if req.Urn.Type() == clusterToken {
			return clusters.check(ctx, req)
		}
		return inferredCheck(ctx, req)
	}
	plugin.Handshake = func(context.Context, p.HandshakeRequest) (p.HandshakeResponse, error) {
		return p.HandshakeResponse{SupportsAutonamingConfiguration: true}, nil
	}
	plugin.CheckConfig = withConfigCheck(plugin.CheckConfig)
	plugin.DiffConfig = diffConfig
	plugin.GetSchema = withOptionTypes(plugin.GetSchema)
	return withCalls(plugin), nil
}
