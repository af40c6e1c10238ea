package provider

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/pulumi-minikube/pulumi-minikube/provider/clusters"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources"
)

// echoed lists, by resource type, the inputs that have no output of the same name.
var echoed = map[tokens.Type][]string{
	clusterToken:  onlyIn[clusters.ClusterArgs, clusters.ClusterState](),
	nodePoolToken: onlyIn[resources.NodePoolArgs, resources.NodePoolState](),
	imageToken:    onlyIn[resources.ImageArgs, resources.ImageState](),
	forwardToken:  onlyIn[resources.ForwardArgs, resources.ForwardState](),
	ingressToken:  onlyIn[resources.IngressControllerArgs, resources.IngressControllerState](),
	registryToken: onlyIn[resources.RegistryArgs, resources.RegistryState](),
	restoreToken:  onlyIn[resources.RestoreArgs, resources.RestoreState](),
	snapshotToken: onlyIn[resources.SnapshotArgs, resources.SnapshotState](),
}

func onlyIn[Args, State any]() []string {
	outputs := propertyNames[State]()
	return slices.DeleteFunc(propertyNames[Args](), func(name string) bool { return slices.Contains(outputs, name) })
}

func propertyNames[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("pulumi"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// EchoDescription describes each such output in the schema.
const EchoDescription = "The input of that name, as given."

func describeEchoes(spec *schema.PackageSpec) {
	for token, names := range echoed {
		for _, name := range names {
			output := spec.Resources[string(token)].InputProperties[name]
			output.Description = EchoDescription
			spec.Resources[string(token)].Properties[name] = output
		}
	}
}
