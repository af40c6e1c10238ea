package protocol

import (
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// This file has the building blocks of a Definition's PatchSchema.

// TypeToken returns the token of the package's type with that name.
func TypeToken(name string) string {
	return "minikube:index:" + name
}

// TypeRef returns a reference to the package's type with that name.
func TypeRef(name string) schema.TypeSpec {
	return schema.TypeSpec{Ref: "#/types/" + TypeToken(name)}
}

// NumberOrText returns the union of string and a number type, which is "integer" or "number".
func NumberOrText(numberType string) schema.TypeSpec {
	return schema.TypeSpec{OneOf: []schema.TypeSpec{{Type: numberType}, {Type: "string"}}}
}

// OpenEnum returns the union of string and the enum with that name. An editor then offers the enum's values, and a
// program can still pass a string from its configuration.
func OpenEnum(name string) schema.TypeSpec {
	return schema.TypeSpec{Type: "string", OneOf: []schema.TypeSpec{{Type: "string"}, TypeRef(name)}}
}

// AddEnum declares an enum of strings. The member for the value "system_pods" is named SystemPods.
func AddEnum(spec *schema.PackageSpec, name, description string, values []string) {
	enum := schema.ComplexTypeSpec{Type: "string", Description: description}
	for _, value := range values {
		var member strings.Builder
		for word := range strings.SplitSeq(value, "_") {
			member.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
		enum.Enum = append(enum.Enum, schema.EnumValueSpec{Name: member.String(), Value: value})
	}
	spec.Types[TypeToken(name)] = enum
}

// SetType changes the type of one of the properties, and keeps its description.
func SetType(properties map[string]schema.PropertySpec, name string, typeSpec schema.TypeSpec) {
	property := properties[name]
	property.TypeSpec = typeSpec
	properties[name] = property
}

// RequireList tells the SDKs that a resource always has a list output. The state's struct must tag the list as
// optional, because a state can lose an empty list, and infer could then not decode it.
func RequireList(spec *schema.PackageSpec, token, output string) {
	resource := spec.Resources[token]
	resource.Required = append(resource.Required, output)
	spec.Resources[token] = resource
}
