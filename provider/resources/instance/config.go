// Package instance holds what the resources of one instance of the provider share: its configuration, and what they
// have learnt during this run of Pulumi.
package instance

import (
	"cmp"
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Config is the provider's configuration. infer fills in the exported fields when Pulumi configures the provider.
type Config struct {
	KubernetesVersion string `pulumi:"kubernetesVersion,optional"`
	MinikubeHome      string `pulumi:"minikubeHome,optional"`
	KubeconfigPath    string `pulumi:"kubeconfigPath,optional"`

	run   *Run
	world observe.World
	// providerID is the ID of this provider in the stack's state. It is "" in a preview that would create the provider.
	providerID string
}

var _ infer.Annotated = (*Config)(nil)

// Annotate describes the configuration.
func (c *Config) Annotate(a infer.Annotator) {
	a.Describe(&c.KubernetesVersion, "The Kubernetes version of clusters that name none. "+
		"It counts when a cluster is created, and never upgrades one.")
	a.Describe(&c.MinikubeHome, "The folder for profiles and downloads, in place of `MINIKUBE_HOME` or `~/.minikube`. "+
		"Pointing it elsewhere replaces the clusters.")
	a.Describe(&c.KubeconfigPath, "The kubeconfig file, or list of files, that gets each cluster's context, in place "+
		"of `KUBECONFIG` or `~/.kube/config`.")
}

// New returns an empty configuration for a provider that works in that world.
func New(world observe.World) *Config {
	return &Config{run: newRun(), world: world}
}

// Run returns what the resources have learnt during this run.
func (c *Config) Run() *Run {
	return c.run
}

// Site returns the site of a minikube home. For "", it returns the site of the configured home.
func (c *Config) Site(home string) (*observe.Site, error) {
	site, err := observe.NewSite(cmp.Or(home, c.MinikubeHome), c.KubeconfigPath, c.world)
	if err != nil {
		return nil, err
	}
	site.ProviderID = c.providerID
	return site, nil
}

type configureFunc = func(context.Context, p.ConfigureRequest) error

// WithProviderID returns a Configure method that also keeps the provider's ID.
func (c *Config) WithProviderID(inferConfigure configureFunc) configureFunc {
	return func(ctx context.Context, req p.ConfigureRequest) error {
		c.providerID, _ = ctx.Value(protocol.ProviderIDKey{}).(string)
		return inferConfigure(ctx, req)
	}
}

type checkFunc = func(context.Context, p.CheckRequest) (p.CheckResponse, error)

// WithConfigCheck returns a CheckConfig method that also checks the syntax of kubernetesVersion. The supported range is
// checked with each cluster, because a cluster may force a version outside it.
func WithConfigCheck(inferCheck checkFunc) checkFunc {
	return func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		resp, err := inferCheck(ctx, req)
		if err != nil {
			return resp, err
		}

		library := linked.Builtin()
		version := protocol.Plain(req.Inputs.Get("kubernetesVersion"))
		parsed := library.Parse(map[string]any{options.KubernetesVersion: version})
		resp.Failures = append(resp.Failures, protocol.CheckFailures(parsed.Failures)...)
		return resp, nil
	}
}

// DiffConfig reports every change of the configuration as an update. A replacement of the provider would replace every
// cluster, so each cluster decides for itself what the new configuration means.
func DiffConfig(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	changes := protocol.ChangeSet{}
	for _, name := range []string{"kubernetesVersion", "minikubeHome", "kubeconfigPath"} {
		if settingOf(req.State, name) != settingOf(req.Inputs, name) {
			changes[name] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
		}
	}
	return changes.Response(), nil
}

// settingOf returns the value of a setting. A setting that is not given counts as "".
func settingOf(settings property.Map, name string) any {
	value := protocol.Plain(settings.Get(name))
	if value == nil {
		return ""
	}
	return value
}
