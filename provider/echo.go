package provider

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Every input is also an output, as it was given. Those outputs are added and taken off around the
// typed methods, whose states hold only what the provider finds out.

// echoed lists, by resource type, the inputs that have no output of the same name.
var echoed = map[string][]string{
	clusterToken:  onlyIn[ClusterArgs, ClusterState](),
	nodePoolToken: onlyIn[NodePoolArgs, NodePoolState](),
	imageToken:    onlyIn[ImageArgs, ImageState](),
	forwardToken:  onlyIn[ForwardArgs, ForwardState](),
	registryToken: onlyIn[RegistryArgs, RegistryState](),
	snapshotToken: onlyIn[SnapshotArgs, SnapshotState](),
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

func (c *call) echoed() []string { return echoed[string(c.urn.Type())] }

// withoutEcho returns a state as the typed methods know it.
func (c *call) withoutEcho(state property.Map) property.Map { return state.Delete(c.echoed()...) }

// withEcho adds the inputs to the outputs, with their secret marks.
func (c *call) withEcho(outputs, inputs property.Map) property.Map {
	outputs = c.withoutEcho(outputs)
	if outputs.Len() == 0 {
		return outputs
	}
	for name, input := range inputs.All {
		if output, found := outputs.GetOk(name); found && input.HasSecrets() {
			outputs = outputs.Set(name, output.WithSecret(true))
		} else if slices.Contains(c.echoed(), name) && !input.IsNull() {
			outputs = outputs.Set(name, input)
		}
	}
	return outputs
}

// newlySecret returns the inputs that have become secret while the state has them in the clear.
func (c *call) newlySecret(state property.Map) []string {
	return slices.DeleteFunc(slices.Clone(c.echoed()), func(name string) bool {
		output, stored := state.GetOk(name)
		return !stored || output.HasSecrets() || !c.inputs.Get(name).HasSecrets()
	})
}

// EchoDescription describes each such output in the schema.
const EchoDescription = "The input of that name, as given."

func describeEchoes(spec *schema.PackageSpec) {
	for token, names := range echoed {
		for _, name := range names {
			output := spec.Resources[token].InputProperties[name]
			output.Description = EchoDescription
			spec.Resources[token].Properties[name] = output
		}
	}
}
