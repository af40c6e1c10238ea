package protocol

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Plain converts a Pulumi value to the Go types that encoding/json uses. It drops secret marks, and an unknown value
// becomes options.Unknown.
func Plain(value property.Value) any {
	switch {
	case value.IsComputed():
		return options.Unknown{}
	case value.IsNull():
		return nil
	case value.IsBool():
		return value.AsBool()
	case value.IsNumber():
		return value.AsNumber()
	case value.IsString():
		return value.AsString()
	case value.IsArray():
		entries := make([]any, value.AsArray().Len())
		for i, entry := range value.AsArray().All {
			entries[i] = Plain(entry)
		}
		return entries
	case value.IsMap():
		return PlainMap(value.AsMap())
	default:
		return value
	}
}

// PlainMap converts each value of a map with Plain.
func PlainMap(values property.Map) map[string]any {
	fields := make(map[string]any, values.Len())
	for name, value := range values.All {
		fields[name] = Plain(value)
	}
	return fields
}

// FromPlain converts a Go value to a Pulumi value.
func FromPlain(value any) property.Value {
	return resource.FromResourcePropertyValue(resource.NewPropertyValue(value))
}

// Text returns an optional input without the spaces around it, or "" if it is not set.
func Text(optional *string) string {
	if optional == nil {
		return ""
	}
	return strings.TrimSpace(*optional)
}
