package cluster

import (
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/describe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// These object types have no Go struct, because the table of options parses their values.
const (
	addonSettingsType = "AddonSettings"
	nodeFileType      = "NodeFile"
	mountType         = "Mount"
)

var stringType = schema.TypeSpec{Type: "string"}

// enum is a type of the schema that lists the usual values of an input, so that an editor can offer them.
type enum struct {
	name        string
	description string
	values      []string
}

// enumsOf returns the enum of each input that has one, by the input's name.
func enumsOf(library *options.Library) map[string]enum {
	return map[string]enum{
		options.Addons:           {"Addon", "An addon of minikube.", library.Addons},
		options.Cni:              {"Cni", "A network plugin for pods.", options.NamedCNIs},
		options.ContainerRuntime: {"ContainerRuntime", "What runs the pods inside a node.", options.Runtimes},
		options.Driver:           {"Driver", "What a cluster's nodes run on.", options.Drivers},
		options.Gpus: {
			"Gpus", "The GPUs of the host that pods can use.", []string{"all", "amd", "nvidia", "nvidia.com"},
		},
		options.Wait: {"WaitComponent", "A part of a cluster that `pulumi up` can wait for.", library.WaitChoices()},
	}
}

// patchSchema gives each input the type and the description that the table of options has for it, and declares the
// types that those refer to.
func patchSchema(spec *schema.PackageSpec) {
	library := linked.Builtin()
	enums := enumsOf(&library)
	inputs := spec.Resources[Token].InputProperties
	for _, option := range options.All {
		inputs[option.Name] = schema.PropertySpec{
			TypeSpec:           typeOf(option, enums[option.Name].name, inputs[option.Name].TypeSpec),
			Description:        describe.Tooltip(&library, option),
			DeprecationMessage: option.Deprecated,
			Secret:             option.Secret,
		}
	}

	spec.Types[protocol.TypeToken(addonSettingsType)] = addonSettingsSpec()
	spec.Types[protocol.TypeToken(nodeFileType)] = nodeFileSpec()
	spec.Types[protocol.TypeToken(mountType)] = mountSpec()
	for _, enum := range enums {
		addEnum(spec, enum)
	}

	// nodeList is always present, in the resource's outputs and in getCluster's result.
	protocol.RequireList(spec, Token, "nodeList")
	result := spec.Functions[getClusterToken].ReturnType.ObjectTypeSpec
	result.Required = append(result.Required, "nodeList")
}

// wordSeparators turns the separators that minikube's names have into the one that protocol.AddEnum knows.
var wordSeparators = strings.NewReplacer("-", "_", ".", "_")

// addEnum declares the enum. The member for the value "metrics-server" is named MetricsServer.
func addEnum(spec *schema.PackageSpec, enum enum) {
	var names []string
	for _, value := range enum.values {
		names = append(names, wordSeparators.Replace(value))
	}
	protocol.AddEnum(spec, enum.name, enum.description, names)

	members := spec.Types[protocol.TypeToken(enum.name)].Enum
	for i, value := range enum.values {
		members[i].Value = value
	}
}

// typeOf returns an option's type in the schema. enumName is empty if the option has no enum. inferred is the type that
// infer has derived from the field in Args.
func typeOf(option *options.Option, enumName string, inferred schema.TypeSpec) schema.TypeSpec {
	switch option.Syntax.Type {
	case options.Amount:
		return protocol.NumberOrText("integer")
	case options.Duration:
		return protocol.NumberOrText("number")
	case options.ByAddon:
		return mapOf(protocol.TypeRef(addonSettingsType))
	case options.FileList:
		return listOf(protocol.TypeRef(nodeFileType))
	case options.MountList:
		return listOf(protocol.TypeRef(mountType))
	}

	if enumName == "" {
		return inferred
	}
	enum := protocol.OpenEnum(enumName)
	if option.Syntax.Type == options.List {
		return listOf(enum)
	}
	return enum
}

func listOf(entry schema.TypeSpec) schema.TypeSpec {
	return schema.TypeSpec{Type: "array", Items: &entry}
}

func mapOf(value schema.TypeSpec) schema.TypeSpec {
	return schema.TypeSpec{Type: "object", AdditionalProperties: &value}
}

func nodeFileSpec() schema.ComplexTypeSpec {
	return schema.ComplexTypeSpec{
		Type:        "object",
		Description: "A file for every node, owned by root.",
		Required:    []string{"path"},
		Properties: map[string]schema.PropertySpec{
			"path": {
				TypeSpec: stringType,
				Description: "The file's absolute path on the nodes. It can't be one that minikube or the system " +
					"owns, or lie in a folder of `mounts` or `mountString`.",
			},
			"content": {
				TypeSpec:    stringType,
				Description: "Its content, byte for byte. Give this or `source`.",
			},
			"source": {
				TypeSpec: stringType,
				Description: "A file of this machine to take the content from, relative to the project's folder. " +
					"It must exist at preview. Give this or `content`.",
			},
			"mode": {
				TypeSpec:    stringType,
				Description: "Its permissions in octal digits. Default: `0644`.",
			},
		},
	}
}

func mountSpec() schema.ComplexTypeSpec {
	return schema.ComplexTypeSpec{
		Type:        "object",
		Description: "A folder or a file of this machine that every node has.",
		Required:    []string{"hostPath", "nodePath"},
		Properties: map[string]schema.PropertySpec{
			"hostPath": {
				TypeSpec:    stringType,
				Description: "Its path here, relative to the project's folder, or from `~`. It must exist at preview.",
			},
			"nodePath": {
				TypeSpec: stringType,
				Description: "Its absolute path on the nodes. That can't be inside another mount, or one that the " +
					"node needs, such as `/tmp`, `/data` or `/usr/bin`.",
			},
			"readOnly": {
				TypeSpec:    schema.TypeSpec{Type: "boolean"},
				Description: "Keep the nodes and their pods from writing to it.",
			},
		},
	}
}

// addonSettingsSpec returns one type for the settings of all addons, since a schema has one type for a map's values.
func addonSettingsSpec() schema.ComplexTypeSpec {
	properties := map[string]schema.PropertySpec{
		options.ImagesSetting: {
			TypeSpec: mapOf(stringType),
			Description: "Images in place of the addon's own, by the names that the addon has for them. " +
				"Each image gets its entry in `registries` as a prefix, or else `imageRepository`.",
		},
		options.RegistriesSetting: {
			TypeSpec: mapOf(stringType),
			Description: "Registries to take its images from, by the same names. " +
				"Each image keeps its path, tag and digest.",
		},
	}
	for _, setting := range options.Settings {
		property := schema.PropertySpec{
			TypeSpec:    stringType,
			Secret:      setting.Secret,
			Description: "For `" + setting.Addon + "`. " + setting.Doc,
		}
		if setting.List {
			property.TypeSpec = listOf(stringType)
		}
		properties[setting.Name] = property
	}

	return schema.ComplexTypeSpec{
		Type:        "object",
		Description: "One addon's images, registries and own settings.",
		Properties:  properties,
	}
}
