package provider

import (
	"context"
	"encoding/json"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/describe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources"
)

type schemaFunc = func(context.Context, p.GetSchemaRequest) (p.GetSchemaResponse, error)

// withOptionTypes adds what infer can't express: unions, open enums and the table's descriptions.
func withOptionTypes(next schemaFunc) schemaFunc {
	return func(ctx context.Context, req p.GetSchemaRequest) (p.GetSchemaResponse, error) {
		resp, err := next(ctx, req)
		if err != nil {
			return resp, err
		}
		var spec schema.PackageSpec
		if err := json.Unmarshal([]byte(resp.Schema), &spec); err != nil {
			return resp, err
		}
		describeOptions(&spec)
		describeEchoes(&spec)
		requireLists(&spec)
		encoded, err := json.Marshal(spec)
		return p.GetSchemaResponse{Schema: string(encoded)}, err
	}
}

// EchoDescription describes each output that only repeats an input.
const EchoDescription = "The input of that name, as given."

func describeEchoes(spec *schema.PackageSpec) {
	for _, r := range allResources(nil) {
		resource := spec.Resources[string(r.token)]
		for _, name := range r.shape.Echoed() {
			output := resource.InputProperties[name]
			output.Description = EchoDescription
			resource.Properties[name] = output
		}
	}
}

// requireLists tells the SDKs that list outputs are always there. They are optional to infer, which
// could otherwise not decode a state that has lost an empty one.
func requireLists(spec *schema.PackageSpec) {
	for token, list := range map[string]string{clusterToken: "nodeList", nodePoolToken: "nodeList", imageToken: "tags"} {
		resource := spec.Resources[token]
		resource.Required = append(resource.Required, list)
		spec.Resources[token] = resource
	}
	result := spec.Functions[getClusterToken].ReturnType.ObjectTypeSpec
	result.Required = append(result.Required, "nodeList")
}

func describeOptions(spec *schema.PackageSpec) {
	library := linked.Builtin()
	for _, o := range options.All {
		spec.Resources[clusterToken].InputProperties[o.Name] = schema.PropertySpec{
			TypeSpec:           optionType(o, spec.Resources[clusterToken].InputProperties[o.Name].TypeSpec),
			Description:        describe.Tooltip(&library, o),
			DeprecationMessage: o.Deprecated,
		}
	}
	for _, name := range []string{options.Cpus, options.Memory} {
		input := spec.Resources[nodePoolToken].InputProperties[name]
		input.TypeSpec = optionType(options.Named(name), input.TypeSpec)
		spec.Resources[nodePoolToken].InputProperties[name] = input
	}
	port := spec.Resources[forwardToken].InputProperties["port"]
	port.TypeSpec = numberOrText("integer")
	spec.Resources[forwardToken].InputProperties["port"] = port
	addAddonSettings(spec)
	addNodeFile(spec)
	addMount(spec)
	addEnum(spec, "Driver", "What a cluster's nodes run on.", options.Drivers)
	addEnum(spec, "ContainerRuntime", "What runs the pods inside a node.", options.Runtimes)
	addEnum(spec, "WaitComponent", "A part of a cluster that `pulumi up` can wait for.", library.WaitChoices())
	addEnum(spec, "TaintEffect", "What a taint does to pods that don't tolerate it.", resources.TaintEffects)
	taint := spec.Types["minikube:index:Taint"].Properties
	effect := taint["effect"]
	effect.TypeSpec = openEnum("TaintEffect")
	taint["effect"] = effect
}

func optionType(o *options.Option, inferred schema.TypeSpec) schema.TypeSpec {
	switch {
	case o.Syntax.Type == options.Amount:
		return numberOrText("integer")
	case o.Syntax.Type == options.Duration:
		return numberOrText("number")
	case o.Syntax.Type == options.ByAddon:
		return schema.TypeSpec{Type: "object", AdditionalProperties: &schema.TypeSpec{Ref: "#/types/" + addonSettingsToken}}
	case o.Syntax.Type == options.FileList:
		return schema.TypeSpec{Type: "array", Items: &schema.TypeSpec{Ref: "#/types/" + nodeFileToken}}
	case o.Syntax.Type == options.MountList:
		return schema.TypeSpec{Type: "array", Items: &schema.TypeSpec{Ref: "#/types/" + mountToken}}
	case o.Syntax.Enum == "":
		return inferred
	case o.Syntax.Type == options.List:
		entry := openEnum(o.Syntax.Enum)
		return schema.TypeSpec{Type: "array", Items: &entry}
	}
	return openEnum(o.Syntax.Enum)
}

func numberOrText(number string) schema.TypeSpec {
	return schema.TypeSpec{OneOf: []schema.TypeSpec{{Type: number}, {Type: "string"}}}
}

const (
	addonSettingsToken = "minikube:index:AddonSettings"
	nodeFileToken      = "minikube:index:NodeFile"
	mountToken         = "minikube:index:Mount"
)

func addNodeFile(spec *schema.PackageSpec) {
	properties := map[string]schema.PropertySpec{}
	for name, description := range map[string]string{
		"path":    "The file's absolute path on the nodes. It can't be one that minikube or the system owns, or lie in a folder of `mounts` or `mountString`.",
		"content": "Its content, byte for byte. Give this or `source`.",
		"source":  "A file of this machine to take the content from, relative to the project's folder. It must exist at preview. Give this or `content`.",
		"mode":    "Its permissions in octal digits. Default: `0644`.",
	} {
		properties[name] = schema.PropertySpec{TypeSpec: schema.TypeSpec{Type: "string"}, Description: description}
	}
	spec.Types[nodeFileToken] = schema.ComplexTypeSpec{ObjectTypeSpec: schema.ObjectTypeSpec{
		Type: "object", Description: "A file for every node, owned by root.", Properties: properties, Required: []string{"path"},
	}}
}

func addMount(spec *schema.PackageSpec) {
	text := schema.TypeSpec{Type: "string"}
	spec.Types[mountToken] = schema.ComplexTypeSpec{ObjectTypeSpec: schema.ObjectTypeSpec{
		Type: "object", Description: "A folder or a file of this machine that every node has.", Required: []string{"hostPath", "nodePath"},
		Properties: map[string]schema.PropertySpec{
			"hostPath": {TypeSpec: text, Description: "Its path here, relative to the project's folder, or from `~`. It must exist at preview."},
			"nodePath": {TypeSpec: text, Description: "Its absolute path on the nodes. That can't be inside another mount, or one that the node needs, such as `/tmp`, `/data` or `/usr/bin`."},
			"readOnly": {TypeSpec: schema.TypeSpec{Type: "boolean"}, Description: "Keep the nodes and their pods from writing to it."},
		},
	}}
}

func addAddonSettings(spec *schema.PackageSpec) {
	text := schema.TypeSpec{Type: "string"}
	byImage := schema.TypeSpec{Type: "object", AdditionalProperties: &text}
	properties := map[string]schema.PropertySpec{
		options.ImagesSetting:     {TypeSpec: byImage, Description: "Images in place of the addon's own, by the names that the addon has for them. An entry in `registries`, or else `imageRepository`, still goes before each."},
		options.RegistriesSetting: {TypeSpec: byImage, Description: "Registries to take its images from, by the same names. Each image keeps its path, tag and digest."},
	}
	for _, setting := range options.Settings {
		property := schema.PropertySpec{TypeSpec: text, Secret: setting.Secret, Description: "For `" + setting.Addon + "`. " + setting.Doc}
		if setting.List {
			property.TypeSpec = schema.TypeSpec{Type: "array", Items: &text}
		}
		properties[setting.Name] = property
	}
	spec.Types[addonSettingsToken] = schema.ComplexTypeSpec{ObjectTypeSpec: schema.ObjectTypeSpec{
		Type: "object", Description: "One addon's images, registries and own settings.", Properties: properties,
	}}
}

// openEnum offers the usual values in an editor, and still takes a string from configuration.
func openEnum(name string) schema.TypeSpec {
	return schema.TypeSpec{Type: "string", OneOf: []schema.TypeSpec{{Type: "string"}, {Ref: "#/types/minikube:index:" + name}}}
}

func addEnum(spec *schema.PackageSpec, name, description string, values []string) {
	enum := schema.ComplexTypeSpec{ObjectTypeSpec: schema.ObjectTypeSpec{Type: "string", Description: description}}
	for _, value := range values {
		var member strings.Builder
		for word := range strings.SplitSeq(value, "_") {
			member.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
		enum.Enum = append(enum.Enum, schema.EnumValueSpec{Name: member.String(), Value: value})
	}
	spec.Types["minikube:index:"+name] = enum
}
