// Package instance is one instance of the provider: its configuration, and what it has learnt in this run.
package instance

import (
	"cmp"
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Config is the provider's configuration.
type Config struct {
	KubernetesVersion string `pulumi:"kubernetesVersion,optional"`
	MinikubeHome      string `pulumi:"minikubeHome,optional"`
	KubeconfigPath    string `pulumi:"kubeconfigPath,optional"`

	run   *Run
	world observe.World
}

var _ infer.Annotated = (*Config)(nil)

// Annotate describes the configuration.
func (c *Config) Annotate(a infer.Annotator) {
	a.Describe(&c.KubernetesVersion, "The Kubernetes version of clusters that name none. It counts when a cluster is created, and never upgrades one.")
	a.Describe(&c.MinikubeHome, "The folder for profiles and downloads, in place of `MINIKUBE_HOME` or `~/.minikube`. Pointing it elsewhere replaces the clusters.")
	a.Describe(&c.KubeconfigPath, "The kubeconfig file, or list of files, that gets each cluster's context, in place of `KUBECONFIG` or `~/.kube/config`.")
}

func New(world observe.World) *Config { return &Config{run: newRun(), world: world} }

// Run returns what this instance has learnt.
func (c *Config) Run() *Run { return c.run }

// Site returns that of the home that a cluster lives in, or for "" the configured one.
func (c *Config) Site(folder string) (*observe.Site, error) {
	return observe.NewSite(cmp.Or(folder, c.MinikubeHome), c.KubeconfigPath, c.world)
}

type checkFunc = func(context.Context, p.CheckRequest) (p.CheckResponse, error)

func WithConfigCheck(next checkFunc) checkFunc {
	return func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		resp, err := next(ctx, req)
		library := linked.Builtin()
		// The supported range is checked with each cluster, which may force a version outside it.
		for _, failure := range library.Parse(map[string]any{"kubernetesVersion": protocol.Plain(req.Inputs.Get("kubernetesVersion"))}).Failures {
			resp.Failures = append(resp.Failures, p.CheckFailure(failure))
		}
		return resp, err
	}
}

// DiffConfig never replaces the provider, which would replace every cluster, creating first.
// Each cluster decides for itself what a new configuration means.
func DiffConfig(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	changes := map[string]p.PropertyDiff{}
	for _, name := range []string{"kubernetesVersion", "minikubeHome", "kubeconfigPath"} {
		if cmp.Or(protocol.Plain(req.State.Get(name)), any("")) != cmp.Or(protocol.Plain(req.Inputs.Get(name)), any("")) {
			changes[name] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
		}
	}
	return p.DiffResponse{HasChanges: len(changes) > 0, DetailedDiff: changes}, nil
}
