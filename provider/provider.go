// Package provider puts the Pulumi provider together from the resources in the folder resources.
package provider

import (
	"context"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostservice"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/nodepool"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/restore"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/usage"
)

// Name is the package's name in Pulumi.
const Name = "minikube"

const repository = "github.com/pulumi-minikube/pulumi-minikube"

// allResources lists the provider's resources. docs/internals/extending.md says how to add one.
func allResources(config *instance.Config) []protocol.Definition {
	return []protocol.Definition{
		cluster.Define(config),
		nodepool.Define(config),
		image.Define(config),
		forward.Define(config),
		hostservice.Define(config),
		ingress.Define(config),
		registry.Define(config),
		snapshot.Define(config),
		restore.Define(config),
	}
}

// New returns the provider, working on this machine.
func New() (p.Provider, error) {
	return In(observe.RealWorld())
}

// In returns a provider that reaches the container engine, minikube and Kubernetes through world. Tests pass a fake.
func In(world observe.World) (p.Provider, error) {
	config := instance.New(world)
	resources := allResources(config)

	builder := newBuilder().WithConfig(infer.Config(config))
	if err := register(builder, resources); err != nil {
		return p.Provider{}, err
	}
	plugin, err := builder.Build()
	if err != nil {
		return p.Provider{}, err
	}

	plugin.Handshake = handshake
	plugin.CheckConfig = instance.WithConfigCheck(plugin.CheckConfig)
	plugin.Configure = config.WithProviderID(plugin.Configure)
	plugin.DiffConfig = instance.DiffConfig
	plugin.GetSchema = usage.With(withSchemaPatches(plugin.GetSchema, resources))
	return protocol.Wrap(plugin, resources), nil
}

// newBuilder returns a builder that has the package's metadata, for the Pulumi Registry and the SDKs.
func newBuilder() *infer.ProviderBuilder {
	logoURL := "https://raw.githubusercontent.com/" + strings.TrimPrefix(repository, "github.com/") +
		"/main/docs/logo.svg"
	languages := map[string]any{
		"go": map[string]any{
			"importBasePath":                 repository + "/sdk/go/minikube",
			"generateResourceContainerTypes": true,
			"respectSchemaVersion":           true,
		},
		"nodejs": map[string]any{
			"packageName":          "pulumi-minikube",
			"respectSchemaVersion": true,
		},
		"python": map[string]any{
			"packageName":          "pulumi_minikube",
			"pyproject":            map[string]any{"enabled": true},
			"pythonRequires":       ">=3.15",
			"respectSchemaVersion": true,
		},
	}

	return infer.NewProviderBuilder().
		WithDisplayName("minikube").
		WithDescription("Local Kubernetes clusters with minikube, with no minikube program to install.").
		WithKeywords("pulumi", "minikube", "kubernetes", "category/infrastructure", "kind/native").
		WithLicense("Apache-2.0").
		WithPublisher("pulumi-minikube").
		WithHomepage("https://" + repository).
		WithRepository("https://" + repository).
		WithLogoURL(logoURL).
		WithPluginDownloadURL(downloadURL).
		WithLanguageMap(languages)
}

// register adds the resources and their functions to the builder. infer would make a Pulumi module of each Go
// package, so each package is mapped to the module "index", which is the top level of an SDK.
func register(builder *infer.ProviderBuilder, resources []protocol.Definition) error {
	modules := map[tokens.ModuleName]tokens.ModuleName{}
	for _, resource := range resources {
		inferredToken, err := resource.Inferred.GetToken()
		if err != nil {
			return err
		}
		modules[inferredToken.Module().Name()] = "index"

		builder.WithResources(resource.Inferred)
		for _, function := range resource.Functions {
			builder.WithFunctions(function.Inferred)
		}
	}
	builder.WithModuleMap(modules)
	return nil
}

// handshake asks Pulumi to send the stack's pulumi:autonaming with each Check.
func handshake(context.Context, p.HandshakeRequest) (p.HandshakeResponse, error) {
	return p.HandshakeResponse{SupportsAutonamingConfiguration: true}, nil
}
