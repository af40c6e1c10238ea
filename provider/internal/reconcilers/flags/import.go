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
		if !known || !o.UsedBy(c.Driver) || stored.Equal(library.HostDefault(o)) {
			continue
		}
		declarable, _ := spec.Declarable(c, o)
		if declarable != nil && !chosenByMinikube(ctx, c, o, declarable) {
			values[o.Name] = declarable
		}
	}

	// The default runtime depends on the other inputs, so the runtime is compared once those are known.
	delete(values, options.ContainerRuntime)
	if c.Runtime() != library.Effective(values, options.ContainerRuntime).String() {
		values[options.ContainerRuntime] = options.Value{c.Runtime()}
	}

	if c.HasKubernetes() && c.Version != defaultRelease(library) {
		values[options.KubernetesVersion] = options.Value{c.Version}
	}
}

// defaultRelease returns the Kubernetes release that a new cluster gets on this machine without a kubernetesVersion.
func defaultRelease(library *options.Library) string {
	version := library.HostDefault(options.Named(options.KubernetesVersion))
	return cmp.Or(library.Release(version.String()), constants.DefaultKubernetesVersion)
}

// chosenByMinikube reports whether a stored value is one that minikube fills in by itself, although it is not the
// flag's default.
func chosenByMinikube(ctx context.Context, c *observe.Cluster, o *options.Option, stored options.Value) bool {
	switch o.Name {
	case options.BaseImage:
		return strings.Contains(stored.String(), linked.BaseImageName)
	case options.Nodes:
		return c.IsHA() && stored.Int() == options.HANodes
	case options.Memory:
		suggested, err := suggestedMemory(ctx, c)
		return err == nil && c.Site.Library.HostDefault(o) == nil && stored.String() == suggested+"mb"
	}

	// The profiles of older minikube releases lack some fields, which then read as zero.
	zeroHasMeaning := o.Zero != "" || o.Syntax.Type == options.Bool
	return o.Field != "" && c.IsZero(o) && !zeroHasMeaning
}

// suggestedMemory returns the megabytes that minikube would give each of the cluster's nodes on this machine.
func suggestedMemory(ctx context.Context, c *observe.Cluster) (string, error) {
	return container.AskLibrary(ctx, func() string {
		host, engine, _ := linked.MemoryLimits(c.Driver)
		return strconv.Itoa(linked.SuggestMemory(host, engine, len(c.OwnNodes())))
	})
}
