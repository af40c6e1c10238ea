package flags

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Import adds the inputs that the profile holds and that differ from this machine's defaults.
func Import(ctx context.Context, c *observe.Cluster, values options.Values) {
	library := c.Site.Library
	for _, o := range options.All {
		stored, known := c.Stored(o)
		if !known || !o.UsedBy(c.Driver) || stored.Equal(library.Unset(o)) {
			continue
		}
		if stored, _ = spec.Declarable(c, o); stored != nil && !chosenByMinikube(ctx, c, o, stored) {
			values[o.Name] = stored
		}
	}
	// The other inputs decide which runtime a new cluster would get.
	if delete(values, options.ContainerRuntime); c.Runtime() != library.Effective(values, options.ContainerRuntime).String() {
		values[options.ContainerRuntime] = options.Value{c.Runtime()}
	}
	usual := cmp.Or(library.Release(library.Unset(options.Named(options.KubernetesVersion)).String()), constants.DefaultKubernetesVersion)
	if c.HasKubernetes() && c.Version != usual {
		values[options.KubernetesVersion] = options.Value{c.Version}
	}
}

// chosenByMinikube recognises values that minikube fills in when no default says so.
func chosenByMinikube(ctx context.Context, c *observe.Cluster, o *options.Option, stored options.Value) bool {
	switch o.Name {
	case options.BaseImage:
		return strings.Contains(stored.String(), linked.BaseImageName)
	case options.Nodes:
		return c.IsHA() && stored.Int() == options.HANodes
	case options.Memory:
		suggested, err := container.AskLibrary(ctx, func() string {
			host, engine, _ := linked.MemoryLimits(c.Driver)
			return strconv.Itoa(linked.SuggestMemory(host, engine, len(c.NodesOf(""))))
		})
		return err == nil && c.Site.Library.Unset(o) == nil && stored.String() == suggested+"mb"
	}
	// Profiles of older releases lack some fields.
	return o.Field != "" && c.IsZero(o) && o.Zero == "" && o.Syntax.Type != options.Bool
}
